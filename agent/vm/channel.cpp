#include "agent/vm/channel.hpp"

#include <sys/eventfd.h>

#include <algorithm>
#include <array>

#include "agent/wire/exec.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"

namespace space::agent {
namespace {

constexpr std::string_view kDoing = "waiting for the sandbox's daemon";
// So that a hello that got no answer is sent again.
constexpr Duration kLongestPoll = 1s;
constexpr Duration kPauseAfterBreak = 20ms;

// Callers act on codes, so a guest may not choose one such as "unreachable".
constexpr std::array<std::string_view, 10> kDaemonCodes{"bad_offset",    "bad_request",        "busy",
                                                        "freeze_failed", "no_space",           "no_such_process",
                                                        "port_closed",   "too_many_processes", "too_many_connections",
                                                        "unsupported"};

[[noreturn]] void throw_failure(std::string_view body) {
  const std::optional<guest::Failure> failure = guest::decode<guest::Failure>(body);
  if (!failure) wire::throw_bad_guest("sent a malformed failure");
  const bool known = std::ranges::find(kDaemonCodes, failure->code) != kDaemonCodes.end();
  throw Error(known ? failure->code : "guest_failed", printable(failure->cause));
}

}  // namespace

Channel::Channel(std::function<Fd()> dial)
    : dial_(std::move(dial)), wake_poller_(check_errno(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an eventfd")) {}

std::string Channel::call(const std::function<guest::Call()>& make_call, const Deadline& deadline) {
  while (true) {
    deadline.check(kDoing);
    if (std::optional<guest::Message> answer = try_call(make_call, deadline)) {
      if (answer->kind == guest::Kind::kFailure) throw_failure(answer->body);
      return std::move(answer->body);
    }
    deadline.pause(kPauseAfterBreak);
  }
}

void Channel::disconnect() {
  const Lock lock(mutex_);
  if (connection_) connection_->close(Error("disconnected", "the connection to the sandbox was closed"));
  connection_.reset();
  wake_all();
}

void Channel::Waiter::wake() {
  woken = true;
  bell.notify_one();
}

std::shared_ptr<ChannelConnection> Channel::connect(Lock& lock, const Deadline& deadline) {
  if (!dialled_.wait_until(lock, deadline.stop(), deadline.end(), [this] { return !dialling_; })) {
    deadline.check(kDoing);
  }
  if (connection_ && !connection_->closed()) return connection_;

  connection_.reset();
  Fd socket;
  {
    dialling_ = true;
    lock.unlock();
    const Undo relock([&] {
      lock.lock();
      dialling_ = false;
      dialled_.notify_all();
    });
    socket = dial_();
  }
  connection_ = std::make_shared<ChannelConnection>(std::move(socket));
  return connection_;
}

std::optional<guest::Message> Channel::try_call(const std::function<guest::Call()>& make_call,
                                                const Deadline& deadline) {
  Lock lock(mutex_);
  const std::shared_ptr<ChannelConnection> connection = connect(lock, deadline);
  Waiter waiter;
  const Undo hand_over([&] {
    if (connection->closed()) wake_all();
    if (!polling_ && !sleepers_.empty()) (*sleepers_.begin())->wake();
  });
  while (!connection->greeted() && !connection->closed()) {
    deadline.check(kDoing);
    wait(lock, waiter, *connection, deadline);
  }

  if (!connection->closed()) {
    const uint32_t stream = connection->open(make_call(), [&waiter] { waiter.wake(); });
    if (polling_ && (connection->interest().events & POLLOUT) != 0) eventfd_write(wake_poller_.get(), 1);
    while (!connection->closed() && !deadline.expired()) {
      wait(lock, waiter, *connection, deadline);
      if (std::optional<guest::Message> answer = connection->take_answer(stream)) return answer;
    }
    connection->abandon(stream);
    // The daemon may have lost its place, which only a new greeting mends. The other calls are made again.
    if (!deadline.stop().stop_requested() && !connection->has_passed(stream)) connection->close();
  }
  if (connection->fault()) throw Error(*connection->fault());
  return std::nullopt;
}

void Channel::wait(Lock& lock, Waiter& waiter, ChannelConnection& connection, const Deadline& deadline) {
  if (!polling_) return poll_for_all(lock, connection, deadline);
  waiter.woken = false;
  sleepers_.insert(&waiter);
  waiter.bell.wait_until(lock, deadline.stop(), deadline.end(), [&] { return waiter.woken; });
  sleepers_.erase(&waiter);
}

void Channel::poll_for_all(Lock& lock, ChannelConnection& connection, const Deadline& deadline) {
  std::array<pollfd, 2> watched{connection.interest(), {.fd = wake_poller_.get(), .events = POLLIN}};
  polling_ = true;
  lock.unlock();
  {
    const std::stop_callback on_stop(deadline.stop(), [this] { eventfd_write(wake_poller_.get(), 1); });
    poll(watched.data(), watched.size(), static_cast<int>(std::min(deadline.remaining(), kLongestPoll).count()));
  }
  eventfd_t ignored = 0;
  if (watched[1].revents != 0) eventfd_read(wake_poller_.get(), &ignored);
  lock.lock();
  polling_ = false;
  const bool was_greeted = connection.greeted();
  connection.exchange();
  if (connection.greeted() != was_greeted) wake_all();
}

void Channel::wake_all() {
  for (Waiter* sleeper : sleepers_) sleeper->wake();
}

}  // namespace space::agent
