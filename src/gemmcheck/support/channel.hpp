// Length-prefixed messages between two processes, over a socket.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace gemmcheck {

using SerializedMessage = std::vector<std::uint8_t>;

// Owns a file descriptor.
class FileDescriptor {
 public:
  explicit FileDescriptor(int descriptor = -1) : descriptor_(descriptor) {}
  FileDescriptor(FileDescriptor&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~FileDescriptor();

  int get() const { return descriptor_; }

 private:
  int descriptor_;
};

class IpcChannel {
 public:
  IpcChannel() = default;
  explicit IpcChannel(FileDescriptor socket) : socket_(std::move(socket)) {}

  // A disconnected peer is reported by the next receive().
  void send_message(const SerializedMessage& message) const;

  // Returns nullopt if the peer has disconnected.
  std::optional<SerializedMessage> receive_message() const;

  int get_descriptor() const { return socket_.get(); }

 private:
  FileDescriptor socket_;
};

}  // namespace gemmcheck
