// A Python interpreter that runs server.py as a child of this process. It is in the worker's
// process group and shares its output, so the worker's timeouts and output capture cover it.
#pragma once

#include <sys/types.h>

#include <string>

#include "support/channel.hpp"

namespace gemmcheck {

class PythonProcess {
 public:
  // Starts $GEMMCHECK_PYTHON, or else the python3 on PATH. Throws a SetupError.
  PythonProcess(const std::string& file, const std::string& function_name);
  PythonProcess(const PythonProcess&) = delete;
  PythonProcess& operator=(const PythonProcess&) = delete;
  ~PythonProcess();

  void send_message(const SerializedMessage& message) const { channel_.send_message(message); }

  // If the interpreter has ended, ends this process with the same signal or exit status.
  SerializedMessage receive_message() const;

 private:
  IpcChannel channel_;
  pid_t pid_ = 0;
};

}  // namespace gemmcheck
