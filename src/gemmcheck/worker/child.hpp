// A forked child process, and a channel for messages to and from it. The child never outlives this
// object or its parent, and its stdout and stderr are captured.
//
// OpenCL is not fork-safe, so the parent must not have used OpenCL.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "support/channel.hpp"
#include "worker/timeout.hpp"

namespace gemmcheck {

// A worker's output, in bounded memory: its head, and its tail, which contains the message of a
// failed assertion.
class BoundedOutputBuffer {
 public:
  // The text around the first `marker` is retained instead of the head.
  explicit BoundedOutputBuffer(std::string_view marker) : marker_(marker) {}

  void append_text(std::string_view text);

  // Returns and clears the text retained since the last call.
  std::string drain_text();

 private:
  std::string_view marker_;
  std::string head_;
  bool head_has_marker_ = false;
  std::string tail_;
};

// Called several times per second while waiting for a child, with its get_job_seconds().
using WaitCallback = std::function<void(double)>;

class ChildProcess {
 public:
  explicit ChildProcess(const std::function<void(const IpcChannel&)>& body,
                        WaitCallback wait_callback = nullptr);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { terminate_process(); }

  bool is_running() const { return pid_ != 0; }

  // Also resets get_job_seconds().
  void send_request(const SerializedMessage& message);

  // Waits until one of the children has a message or has exited, and returns its index. Returns
  // nullopt after `timeout_seconds`. Throws Interrupted.
  static std::optional<std::size_t> wait_for_any_child(std::span<ChildProcess* const> children,
                                                       double timeout_seconds);

  // Call this after wait_for_any() has selected this child. Returns nullopt if it has exited.
  std::optional<SerializedMessage> receive_reply();

  // The time spent waiting for the child, excluding time during which the run was suspended or the
  // output was not being read.
  double get_job_seconds() const { return job_seconds_; }

  // Returns the child's output since the last call.
  std::string drain_output();

  const ProcessActivity& get_activity() const { return activity_; }

  // Whether the child was terminated by a SIGKILL from another process.
  bool was_killed();

  // Closes the channel, waits a few seconds for the child to exit, and then terminates it.
  void shut_down_process();

  // Kills the child's process group. Returns the child's exit status, such as "SIGSEGV
  // (Segmentation fault)".
  std::string terminate_process();

 private:
  // Returns nullopt while the child is running.
  std::optional<siginfo_t> poll_exit_status() const;
  void wait_for_exit();
  void read_output();

  // The pipe for the child's output. The parent keeps the write end open; otherwise poll() would
  // always return immediately once the child had closed it.
  FileDescriptor output_read_end_;
  FileDescriptor output_write_end_;
  BoundedOutputBuffer output_;
  WaitCallback wait_callback_;
  double job_seconds_ = 0;
  ProcessActivity activity_;
  IpcChannel channel_;
  pid_t pid_ = 0;
};

}  // namespace gemmcheck
