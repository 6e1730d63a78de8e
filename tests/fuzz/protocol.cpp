// Any bytes are frames or a ProtocolError, and a message is the same after it is sent on.

#include "exec/protocol.hpp"

#include "harness.hpp"

namespace chronofleet::detail::fuzz {
namespace {

std::string frame_of(const Message& message) {
  std::string frame;
  append_frame(frame, message);
  return frame;
}

std::optional<Message> next_sound_message(std::string_view& bytes) {
  try {
    return take_frame(bytes);
  } catch (const ProtocolError&) {
    return std::nullopt;
  }
}

}  // namespace

void try_input(std::string_view bytes) {
  while (const auto message = next_sound_message(bytes)) {
    const std::string frame = frame_of(*message);
    std::string_view part = std::string_view(frame).substr(0, frame.size() - 1);
    require(!take_frame(part) && part.size() == frame.size() - 1, "part of a frame was taken");
    std::string_view whole = frame;
    require(frame_of(take_frame(whole).value()) == frame && whole.empty(), "a message changed");
  }
}

}  // namespace chronofleet::detail::fuzz
