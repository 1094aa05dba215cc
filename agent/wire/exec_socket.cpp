#include "agent/wire/exec_socket.hpp"

#include "support/base/error.hpp"

namespace space::wire {
namespace {

constexpr Duration kPatience = 2min;
constexpr Duration kReleaseLimit = 5s;

[[noreturn]] void throw_reset() { throw Error("connection_reset", "the program in the sandbox reset the connection"); }

}  // namespace

GuestSocket::GuestSocket(CallDaemon call, uint16_t port, const std::stop_token& stop)
    : close_on_stop_(stop, [this] { closed_.request_stop(); }), connection_(std::move(call), port, within(kPatience)) {}

GuestSocket::~GuestSocket() { connection_.release(kReleaseLimit); }

size_t GuestSocket::read_some(std::span<char> buffer) {
  while (taken_ == output_.out.size() && !output_.exit) {
    output_ = connection_.read(within(kPatience));
    taken_ = 0;
  }
  if (taken_ == output_.out.size() && output_.exit->code != 0) throw_reset();
  const size_t count = output_.out.copy(buffer.data(), buffer.size(), taken_);
  taken_ += count;
  return count;
}

void GuestSocket::write(std::string_view bytes) {
  // A program may leave its input unread for as long as it likes.
  if (!connection_.write(bytes, within(std::chrono::years(1)))) throw_reset();
}

void GuestSocket::end_writing() { connection_.end_input(within(kPatience)); }

}  // namespace space::wire
