#include "guest/daemon/server.hpp"

#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "support/base/error.hpp"

namespace space::guest {
namespace {

constexpr size_t kMaxCauseLength = 4096;

Fd open_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGCHLD, SIGIO, SIGPIPE}) sigaddset(&signals, number);
  check_errno(sigprocmask(SIG_BLOCK, &signals, nullptr), "block signals");
  return Fd(check_errno(signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC), "watch signals"));
}

}  // namespace

Server::Server() : signals_(open_signals()), operations_(identity_, processes_), port_(Port::open()) {}

void Server::run() {
  while (true) {
    wait();
    while (const std::optional<Message> message = port_->incoming().next()) {
      if (message->kind == Kind::kHello) greet(*message);
      if (message->kind == Kind::kCall) open_call(*message);
    }
    processes_.tidy();
    answer_calls();
  }
}

void Server::wait() {
  Watches watches;
  // The port comes before the signals, so that a hang-up never hides the SIGIO that follows it.
  port_->watch(watches);
  watches.add(signals_, POLLIN, [this](short) { take_signals(); });
  processes_.watch(watches);
  if (!congested()) {
    for (const OpenCall& call : calls_) watches.wake_at(call.due);
  }
  watches.wait();
}

void Server::take_signals() {
  std::array<signalfd_siginfo, 4> signals{};
  const ssize_t size = read(signals_.get(), signals.data(), sizeof signals);
  if (size <= 0) return;
  for (const signalfd_siginfo& signal : std::span(signals).first(size / sizeof(signalfd_siginfo))) {
    if (signal.ssi_signo == SIGIO) port_->on_sigio();
    if (signal.ssi_signo == SIGCHLD) processes_.reap();
  }
}

void Server::greet(const Message& message) {
  const std::optional<Hello> hello = decode<Hello>(message.body);
  if (!hello) return;
  calls_.clear();
  port_->outgoing().restart();
  port_->outgoing().add(Kind::kHello, 0, encode(Hello{.nonce = hello->nonce, .operations = operations_.names()}));
}

void Server::open_call(const Message& message) {
  try {
    const std::optional<Call> call = decode<Call>(message.body);
    if (!call) throw Error("bad_request", "the call is malformed");
    if (calls_.size() >= kMaxOpenCalls) throw Error("busy", "too many calls are waiting for the sandbox");
    Answer answer = operations_.begin(*call);
    const Duration wait(std::min(answer.wait_ms, kMaxWaitMs));
    calls_.push_back({message.stream, std::move(answer), Clock::now() + wait});
  } catch (const std::exception& error) {
    refuse(message.stream, error);
  }
}

// Oldest first, so that a busy stream, whose next call joins the end, starves no other.
void Server::answer_calls() {
  port_->flush();
  for (auto call = calls_.begin(); call != calls_.end() && !congested();) {
    if (try_to_answer(*call)) {
      call = calls_.erase(call);
      port_->flush();
    } else {
      ++call;
    }
  }
}

bool Server::try_to_answer(const OpenCall& call) {
  try {
    const std::optional<std::string> reply = call.answer.attempt(Clock::now() >= call.due);
    if (reply) port_->outgoing().add(Kind::kReply, call.stream, *reply);
    return reply.has_value();
  } catch (const std::exception& error) {
    refuse(call.stream, error);
    return true;
  }
}

void Server::refuse(uint32_t stream, const std::exception& error) {
  const auto* known = dynamic_cast<const Error*>(&error);
  const Failure failure{known != nullptr ? known->code() : "system",
                        std::string(error.what()).substr(0, kMaxCauseLength)};
  port_->outgoing().add(Kind::kFailure, stream, encode(failure));
}

bool Server::congested() { return port_->outgoing().unsent().size() >= kChunkSize; }

}  // namespace space::guest
