#include "harness/program.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "support/strings.hpp"

namespace gemmcheck::test {

std::vector<std::string> ProcessResult::get_lines() const {
  std::vector<std::string> output_lines;
  std::istringstream stream(out);
  for (std::string line; std::getline(stream, line);) {
    output_lines.push_back(line);
  }
  return output_lines;
}

std::string ProcessResult::get_last_line() const {
  return out.empty() ? "" : get_lines().back();
}

std::ostream& operator<<(std::ostream& stream, const ProcessResult& output) {
  return stream << "status " << output.status << "\n--- out\n"
                << output.out << "--- err\n"
                << output.err;
}

void TemporaryDirectory::write_text_file(const std::string& name,
                                         const std::string& content) const {
  std::ofstream(get_path() / name, std::ios::binary) << content;
}

std::string TemporaryDirectory::read_text_file(const std::string& name) const {
  std::ostringstream content;
  content << std::ifstream(get_path() / name, std::ios::binary).rdbuf();
  return content.str();
}

ProcessResult TemporaryDirectory::run_shell_command(const std::string& command) const {
  const std::string line = fmt::format(
      "cd {0} && PATH={1}/bin:$PATH LIB={1}/lib SOURCE={2} bash -c {3} </dev/null >.out 2>.err",
      quote_for_shell(get_path().string()), quote_for_shell(GEMMCHECK_BUILD_DIR),
      quote_for_shell(GEMMCHECK_SOURCE_DIR), quote_for_shell(command));
  // NOLINTNEXTLINE(bugprone-command-processor): tests are written as shell commands
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_text_file(".out"),
          read_text_file(".err")};
}

ProcessResult run_program(const std::string& command) {
  return TemporaryDirectory().run_shell_command(command);
}

}  // namespace gemmcheck::test
