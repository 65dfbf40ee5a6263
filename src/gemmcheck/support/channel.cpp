#include "support/channel.hpp"

#include <sys/socket.h>
#include <unistd.h>
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <span>

namespace gemmcheck {
namespace {

// Repeats `transfer` until all bytes are transferred. Returns false if the peer has disconnected.
template <typename Byte, typename Transfer>
bool transfer_all_bytes(std::span<Byte> bytes, Transfer transfer) {
  while (!bytes.empty()) {
    const ssize_t count = transfer(bytes.data(), bytes.size());
    if (count == 0 || (count < 0 && errno != EINTR)) {
      return false;
    }
    bytes = bytes.subspan(std::max<ssize_t>(count, 0));
  }
  return true;
}

}  // namespace

FileDescriptor::~FileDescriptor() {
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
}

void IpcChannel::send_message(const SerializedMessage& message) const {
  const std::size_t size = message.size();
  SerializedMessage framed(sizeof size + size);
  std::memcpy(framed.data(), &size, sizeof size);
  std::ranges::copy(message, framed.begin() + sizeof size);
  transfer_all_bytes(std::span(framed), [&](const void* bytes, std::size_t count) {
    return ::send(get_descriptor(), bytes, count, MSG_NOSIGNAL);
  });
}

std::optional<SerializedMessage> IpcChannel::receive_message() const {
  const auto receive_bytes = [&](void* bytes, std::size_t count) {
    return recv(get_descriptor(), bytes, count, 0);
  };
  std::size_t size = 0;
  if (!transfer_all_bytes(std::span<std::byte>(std::as_writable_bytes(std::span(&size, 1))),
                          receive_bytes)) {
    return std::nullopt;
  }
  SerializedMessage message(size);
  return transfer_all_bytes(std::span(message), receive_bytes) ? std::optional(std::move(message))
                                                               : std::nullopt;
}

}  // namespace gemmcheck
