#include "impl/python/process.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

constexpr char kServerSource[] =
#include "python_server.inc"
    ;

}  // namespace

PythonProcess::PythonProcess(const std::string& file, const std::string& function_name) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw SetupError(fmt::format("cannot create a socket for Python: {}", std::strerror(errno)));
  }
  channel_ = IpcChannel(FileDescriptor(ends[0]));
  const FileDescriptor child_end(ends[1]);
  const std::string descriptor = std::to_string(child_end.get());
  const char* const variable = std::getenv("GEMMCHECK_PYTHON");
  const char* const interpreter = variable == nullptr || *variable == '\0' ? "python3" : variable;
  const auto argv =
      std::to_array<const char*>({interpreter, "-u", "-c", kServerSource, descriptor.c_str(),
                                  file.c_str(), function_name.c_str(), nullptr});
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // Duplicating a descriptor onto itself clears its FD_CLOEXEC.
  posix_spawn_file_actions_adddup2(&actions, child_end.get(), child_end.get());
  const int error =
      posix_spawnp(&pid_, interpreter, &actions, nullptr, const_cast<char**>(argv.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw SetupError(
        fmt::format("cannot run {}: {}", quote_text(interpreter), std::strerror(error)));
  }
}

PythonProcess::~PythonProcess() {
  shutdown(channel_.get_descriptor(), SHUT_RDWR);
  waitpid(pid_, nullptr, 0);
}

SerializedMessage PythonProcess::receive_message() const {
  if (std::optional<SerializedMessage> message = channel_.receive_message()) {
    return std::move(*message);
  }
  int status = 0;
  waitpid(pid_, &status, 0);
  if (WIFSIGNALED(status)) {
    std::signal(WTERMSIG(status), SIG_DFL);
    std::raise(WTERMSIG(status));
  }
  std::exit(WEXITSTATUS(status));
}

}  // namespace gemmcheck
