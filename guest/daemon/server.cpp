#include "guest/daemon/server.hpp"

#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <span>
#include <utility>

#include "guest/daemon/child.hpp"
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

Server::OpenCall::OpenCall(Server& server, uint64_t serial, uint32_t stream, Answer answer)
    : stream(stream),
      answer(std::move(answer)),
      overdue(this->answer.wait == 0ms),
      listener(this->answer.bell, [&server, serial] { server.queue(serial); }),
      due([this, &server, serial] {
        overdue = true;
        server.queue(serial);
      }) {
  if (!overdue) due.set(this->answer.wait);
}

Server::Server() : signals_(open_signals(), [this](uint32_t /*events*/) { signalled_ = true; }), port_(Port::open()) {
  signals_.want(EPOLLIN);
}

void Server::run() {
  while (true) {
    port_->watch();
    turn_loop();
    // After the port's turn, so that a hang-up never hides the SIGIO that follows it.
    if (std::exchange(signalled_, false)) take_signals();
    while (const std::optional<Message> message = port_->incoming().next()) {
      if (message->kind == Kind::kHello) greet(*message);
      if (message->kind == Kind::kCall) open_call(*message);
    }
    answer_calls();
  }
}

void Server::take_signals() {
  std::array<signalfd_siginfo, 4> signals{};
  const ssize_t size = read(signals_.fd().get(), signals.data(), sizeof signals);
  if (size <= 0) return;
  for (const signalfd_siginfo& signal : std::span(signals).first(size / sizeof(signalfd_siginfo))) {
    if (signal.ssi_signo == SIGIO) port_->on_sigio();
    if (signal.ssi_signo == SIGCHLD) Child::reap();
  }
}

void Server::greet(const Message& message) {
  const std::optional<Hello> hello = decode<Hello>(message.body);
  if (!hello) return;
  calls_.clear();
  queued_.clear();
  port_->outgoing().restart();
  port_->outgoing().add(Kind::kHello, 0, encode(Hello{.nonce = hello->nonce, .operations = operations_.names()}));
}

void Server::open_call(const Message& message) {
  try {
    const std::optional<Call> call = decode<Call>(message.body);
    if (!call) throw Error("bad_request", "the call is malformed");
    if (calls_.size() >= kMaxOpenCalls + kExtraShortCalls) {
      throw Error("busy", "too many calls are waiting for the sandbox");
    }
    Answer answer = operations_.begin(*call);
    const bool has_turn = queued_.empty() && !congested();
    if (has_turn && try_to_answer(message.stream, answer, answer.wait == 0ms)) return;
    const uint64_t serial = ++last_serial_;
    calls_.try_emplace(serial, *this, serial, message.stream, std::move(answer));
    if (!has_turn) queue(serial);
  } catch (const std::exception& error) {
    refuse(message.stream, error);
  }
}

void Server::queue(uint64_t serial) {
  if (!std::exchange(calls_.at(serial).queued, true)) queued_.push_back(serial);
}

// In the order in which they were queued, so that a busy stream, whose next call joins the end, starves no other.
void Server::answer_calls() {
  do {
    while (!queued_.empty() && !congested()) {
      const auto call = calls_.find(queued_.front());
      queued_.pop_front();
      if (try_to_answer(call->second.stream, call->second.answer, call->second.overdue)) {
        calls_.erase(call);
      } else {
        call->second.queued = false;
      }
    }
    port_->flush();
  } while (!queued_.empty() && !congested());
}

bool Server::try_to_answer(uint32_t stream, const Answer& answer, bool overdue) {
  try {
    const std::optional<std::string> reply = answer.attempt(overdue);
    if (reply) port_->outgoing().add(Kind::kReply, stream, *reply);
    return reply.has_value();
  } catch (const std::exception& error) {
    refuse(stream, error);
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
