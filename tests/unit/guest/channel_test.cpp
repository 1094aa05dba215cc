#include <sys/socket.h>

#include <array>
#include <atomic>
#include <future>
#include <thread>

#include "agent/vm/guest.hpp"
#include "agent/wire/exec.hpp"
#include "guest/protocol/frames.hpp"
#include "tests/kit/catch.hpp"
#include "tests/unit/guest/peer.hpp"

namespace space::agent {
namespace {

using guest::Kind;
using guest::Message;
using test::contains;
using test::error_of;
using test::Peer;

using Script = std::function<void(Peer&)>;

// Plays one script for each connection. After the last, the VM is gone.
class FakeDaemon {
 public:
  FakeDaemon(std::initializer_list<Script> scripts) : scripts_(scripts) {}

  Guest* operator->() { return &guest_; }
  wire::CallDaemon caller() { return std::bind_front(&Guest::call, &guest_); }
  Error ping_error() {
    return error_of([this] { guest_.ping(60s); });
  }

 private:
  Fd dial() {
    if (threads_.size() == scripts_.size()) throw Error("vm_gone", "the VM is gone");
    std::array<int, 2> ends{};
    check_errno(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "make sockets");
    threads_.emplace_back([script = scripts_[threads_.size()], end = ends[1]] {
      try {
        Peer peer{Fd(end)};
        script(peer);
      } catch (const Error&) {
        // Ignored: a script ends when the agent hangs up.
      }
    });
    return Fd(ends[0]);
  }

  std::vector<Script> scripts_;
  std::vector<std::jthread> threads_;
  Guest guest_{[this] { return dial(); }};
};

void echo_all(Peer& peer) {
  peer.greet();
  while (true) peer.echo(peer.receive());
}

// Greets, takes one call, and does `misdeed`.
Script on_first_call(const std::function<void(Peer&, uint32_t stream)>& misdeed) {
  return [misdeed](Peer& peer) {
    peer.greet();
    misdeed(peer, peer.receive().stream);
    peer.await_hang_up();
  };
}

TEST_CASE("what an earlier connection left on the port is passed over") {
  FakeDaemon daemon{[](Peer& peer) {
    peer.send_raw("half a frame");
    peer.send_raw(guest::kMarker);
    peer.send(Kind::kHello, 0, guest::encode(guest::Hello{.nonce = "an earlier one"}));
    peer.send(Kind::kReply, 1, "stale");
    peer.send_raw("\x04\x01");
    echo_all(peer);
  }};
  CHECK(daemon->call("echo", "fresh", 60s) == "fresh");
}

TEST_CASE("a call is made again when the connection breaks, and fails once the VM is gone") {
  const Script hang_up = [](Peer& peer) {
    peer.greet();
    peer.receive();
    peer.send_raw("\x04\x01");
  };
  FakeDaemon mended{hang_up, echo_all};
  CHECK(mended->call("echo", "again", 60s) == "again");
  CHECK(FakeDaemon{hang_up}.ping_error().code() == "vm_gone");
}

TEST_CASE("calls from many threads get their own answers, in any order") {
  constexpr int kCalls = 16;
  FakeDaemon daemon{[](Peer& peer) {
    peer.greet();
    std::vector<Message> calls(kCalls);
    for (Message& call : calls) call = peer.receive();
    for (auto call = calls.rbegin(); call != calls.rend(); ++call) peer.echo(*call);
    peer.await_hang_up();
  }};
  std::array<std::future<std::string>, kCalls> answers;
  for (int index = 0; index < kCalls; ++index) {
    answers.at(index) =
        std::async(std::launch::async, [&, index] { return daemon->call("echo", std::to_string(index), 60s); });
  }
  for (int index = 0; index < kCalls; ++index) CHECK(answers.at(index).get() == std::to_string(index));
}

TEST_CASE("a daemon that breaks the rules fails the call, and the next call connects again") {
  const auto [misdeed, cause] = GENERATE(table<std::function<void(Peer&, uint32_t)>, std::string>({
      {[](Peer& peer, uint32_t) { peer.send_raw("this is no frame"); }, "malformed"},
      {[](Peer& peer, uint32_t) { peer.send_raw("\x04\x01\x01\x01\x01\xff\xff\xff\x7f"); }, "oversized"},
      {[](Peer& peer, uint32_t stream) {
         while (true) peer.send(Kind::kPart, stream, std::string(1000, 'x'));
       },
       "oversized"},
      {[](Peer& peer, uint32_t stream) { peer.send(Kind::kReply, stream, std::string(guest::kReplyCredit + 1, 'x')); },
       "credit"},
      {[](Peer& peer, uint32_t stream) { peer.send(Kind::kReply, stream + 1, ""); }, "nobody asked for"},
      {[](Peer& peer, uint32_t stream) { peer.send(Kind::kCall, stream, ""); }, "nobody asked for"},
  }));
  FakeDaemon daemon{on_first_call(misdeed), echo_all};

  const Error error = daemon.ping_error();

  CHECK(error.code() == "bad_guest");
  CHECK_THAT(error.cause(), contains(cause));
  CHECK(daemon->call("echo", "next", 60s) == "next");
}

TEST_CASE("a daemon that sends without end and never greets is refused") {
  FakeDaemon daemon{[](Peer& peer) {
    while (true) peer.send_raw(std::string(1 << 16, 'x'));
  }};
  CHECK(daemon.ping_error().code() == "bad_guest");
}

TEST_CASE("a daemon's failure has printable text, and no code of its own choice") {
  FakeDaemon daemon{on_first_call([](Peer& peer, uint32_t stream) {
    peer.send(Kind::kFailure, stream, guest::encode(guest::Failure{"unreachable", "\x1b[2Jgotcha"}));
  })};
  const Error error = daemon.ping_error();
  CHECK(error.code() == "guest_failed");
  CHECK(error.cause() == "\\x1b[2Jgotcha");
}

TEST_CASE("a silent daemon costs a call its deadline and no more") {
  FakeDaemon daemon{[](Peer& peer) { peer.await_hang_up(); }};
  CHECK(error_of([&] { daemon->ping(50ms); }).code() == "timeout");
}

TEST_CASE("a stop or a disconnect ends a call that waits, and its late answer harms no other") {
  const std::stop_source stop;
  FakeDaemon stopped{on_first_call([&](Peer& peer, uint32_t stream) {
    stop.request_stop();
    const Message next = peer.receive();
    peer.send(Kind::kReply, stream, "late");
    peer.echo(next);
  })};
  CHECK(error_of([&] { stopped->ping(Deadline(60s, stop.get_token())); }).code() == "cancelled");
  CHECK(stopped->call("echo", "next", 60s) == "next");

  FakeDaemon dropped{on_first_call([&](Peer&, uint32_t) { dropped->disconnect(); })};
  CHECK(dropped.ping_error().code() == "disconnected");
}

TEST_CASE("a newer daemon, and an operation that an older one lacks, are refused by name") {
  FakeDaemon newer{[](Peer& peer) {
    peer.greet(guest::kProtocolVersion + 1);
    peer.await_hang_up();
  }};
  CHECK_THAT(newer.ping_error().cause(), contains("speaks version 2"));

  FakeDaemon older{echo_all};
  CHECK_THAT(error_of([&] { older->set_clock(60s); }).cause(), contains("too old for clock"));
  CHECK(error_of([&] { older->assign("name", {}, 60s); }).code() == "old_daemon");
  CHECK(error_of([&] { older->freeze(1s, 60s); }).code() == "old_daemon");
  CHECK(error_of([&] { older->activity(60s); }).code() == "old_daemon");
}

TEST_CASE("readers that wait leave room for other calls, and each can be stopped") {
  std::atomic<size_t> waiting = 0;
  FakeDaemon daemon{[&](Peer& peer) {
    peer.greet();
    while (true) {
      const Message call = peer.receive();
      if (guest::decode<guest::Call>(call.body)->operation == "read") {
        ++waiting;
      } else {
        peer.echo(call);
      }
    }
  }};
  const std::stop_source stop;
  const auto read = [&]() -> std::string {
    try {
      return daemon->call("read", "", Deadline(5min, stop.get_token()));
    } catch (const Error& error) {
      return error.code();
    }
  };
  std::vector<std::future<std::string>> readers(guest::kMaxOpenCalls);
  for (auto& reader : readers) reader = std::async(std::launch::async, read);
  test::wait_until("the readers", [&] { return waiting == readers.size(); });

  CHECK(read() == "busy");
  CHECK(daemon->call("echo", "short", 60s) == "short");

  stop.request_stop();
  for (auto& reader : readers) REQUIRE(reader.get() == "cancelled");
}

TEST_CASE("a call that times out costs the others their connection only if the daemon has answered nothing since") {
  std::atomic<bool> asked = false;
  FakeDaemon daemon{on_first_call([&](Peer& peer, uint32_t) {
    asked = true;
    while (true) peer.echo(peer.receive());
  })};
  auto late = std::async(std::launch::async, [&] { daemon->ping(2s); });
  test::wait_until("the first call", [&] { return asked.load(); });
  CHECK(daemon->call("echo", "meanwhile", 60s) == "meanwhile");

  CHECK(error_of([&] { late.get(); }).code() == "timeout");
  CHECK(daemon->call("echo", "same connection", 60s) == "same connection");
}

TEST_CASE("a daemon that claims input which was never sent is refused") {
  FakeDaemon daemon{on_first_call([](Peer& peer, uint32_t stream) {
    peer.send(Kind::kReply, stream, "");
    peer.send(Kind::kReply, peer.receive().stream, guest::encode(guest::InputState{.received = 4}));
  })};
  wire::GuestProcess process(daemon.caller(), {.argv = {"cat"}}, 60s);
  CHECK(error_of([&] { process.write("abc", 60s); }).code() == "bad_guest");
}

}  // namespace
}  // namespace space::agent
