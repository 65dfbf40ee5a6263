// Runs the built programs from a shell, in a temporary directory private to the test.
#pragma once

#include <filesystem>
#include <ostream>
#include <string>
#include <vector>

#include "support/temporary_directory.hpp"

namespace gemmcheck::test {

struct ProcessResult {
  int status;
  std::string out;
  std::string err;

  std::vector<std::string> get_lines() const;  // of `out`
  std::string get_last_line() const;
};

// Prints the status and both streams: EXPECT_EQ(output.status, 0) << output;
std::ostream& operator<<(std::ostream& stream, const ProcessResult& output);

// Adds the helpers that tests need.
class TemporaryDirectory : public gemmcheck::TemporaryDirectory {
 public:
  void write_text_file(const std::string& name, const std::string& content) const;
  std::string read_text_file(const std::string& name) const;

  // Runs a bash command in the directory. The built programs are on PATH, $LIB is the directory of
  // the built libraries, and $SOURCE is the project root.
  ProcessResult run_shell_command(const std::string& command) const;
};

// Runs `command` in a new temporary directory.
ProcessResult run_program(const std::string& command);

// The --impl flag for the faulty plugin, whose fault $PLUGIN_FAULT selects; see faulty_plugin.cpp.
inline const std::string kFaultyPluginFlag = " --impl plugin:\"$LIB\"/libfaulty_plugin.so ";

// Runs `gemmcheck run` on the faulty plugin.
inline ProcessResult run_faulty_plugin(const std::string& fault_mode, const std::string& flags) {
  return run_program("PLUGIN_FAULT=" + fault_mode + " gemmcheck run" + kFaultyPluginFlag + flags);
}

}  // namespace gemmcheck::test
