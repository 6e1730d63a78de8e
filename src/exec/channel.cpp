#include "exec/channel.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace chronofleet::detail {

void Channel::send(const Message& message) {
  append_frame(outgoing_, message);
  flush();
}

void Channel::flush() {
  while (has_unsent()) {
    const ssize_t count =
        ::send(descriptor(), &outgoing_[sent_], outgoing_.size() - sent_, MSG_NOSIGNAL);
    if (count >= 0) {
      sent_ += static_cast<std::size_t>(count);
    } else if (errno == EAGAIN) {
      return;
    } else if (errno != EINTR) {
      break;  // The other end has gone, which the next read reports.
    }
  }
  outgoing_.clear();
  sent_ = 0;
}

bool Channel::fill() {
  incoming_.erase(0, std::exchange(taken_, 0));
  std::array<char, 1U << 16U> chunk;
  ssize_t count = 0;
  do {
    count = ::recv(descriptor(), chunk.data(), chunk.size(), 0);
  } while (count < 0 && errno == EINTR);
  if (count > 0) {
    incoming_.append(chunk.data(), static_cast<std::size_t>(count));
  } else if (count == 0 || errno != EAGAIN) {
    open_ = false;
  }
  return count > 0;
}

std::optional<Message> Channel::next() {
  std::string_view rest = unread();
  auto message = take_frame(rest);
  taken_ = incoming_.size() - rest.size();
  return message;
}

std::optional<Message> Channel::receive() {
  do {
    if (auto message = next()) return message;
  } while (fill());
  return std::nullopt;
}

}  // namespace chronofleet::detail
