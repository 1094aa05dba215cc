#include <poll.h>
#include <sys/socket.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "tests/e2e/guest/fixtures.hpp"
#include "tests/kit/catch.hpp"
#include "tests/unit/guest/peer.hpp"
#include "tests/unit/guest/tree_stream.hpp"

namespace space::test {
namespace {

using guest::Kind;
// Answers a read of a process.
using Answer = std::function<void(Peer&, uint32_t stream)>;

Answer saying(const guest::Output& output) {
  return [output](Peer& peer, uint32_t stream) { peer.send(Kind::kReply, stream, guest::encode(output)); };
}

Answer sending_tree(std::string bytes) { return saying({.out = std::move(bytes), .exit = guest::Exit{}}); }

void send_garbage(Peer& peer, uint32_t /*stream*/) { peer.send_raw("this is no frame"); }

// Takes the place of a running sandbox's daemon, for the real agent and the real program. A command's name, or the
// path that is copied, chooses the answer. Any other gets garbage.
class FakeDaemon {
 public:
  FakeDaemon(const Home& home, std::map<std::string, Answer> answers)
      : home_(&home),
        answers_(std::move(answers)),
        listener_(listen_unix(home.agent_data() / "machines" / home.sandbox(kBox)["id"].as_string() / "channel.sock",
                              SOCK_STREAM)) {
    home.kill_agent();  // the next one dials again
  }
  FakeDaemon(const FakeDaemon&) = delete;
  FakeDaemon& operator=(const FakeDaemon&) = delete;
  // The agent's end is what ends a connection.
  ~FakeDaemon() { home_->space({"local", "down"}); }

  int reads() const { return reads_; }

 private:
  void serve(const std::stop_token& stop) {
    while (wait_for(listener_.get(), POLLIN, Deadline(1h, stop))) {
      try {
        Peer peer{Fd(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC))};
        peer.greet();
        while (true) answer(peer, peer.receive());
      } catch (const Error&) {
        // Ignored: the agent has hung up.
      }
    }
  }

  void answer(Peer& peer, const guest::Message& message) {
    const auto call = guest::decode<guest::Call>(message.body).value_or(guest::Call{});
    if (call.operation == guest::Start::kOperation) {
      const auto argv = guest::decode<guest::Start>(call.argument)->argv;
      chosen_ = !argv.empty() && answers_.contains(argv[0]) ? answers_.at(argv[0]) : send_garbage;
    }
    if (call.operation != guest::Read::kOperation) return peer.send(Kind::kReply, message.stream, "");
    ++reads_;
    chosen_(peer, message.stream);
  }

  const Home* home_;
  std::map<std::string, Answer> answers_;
  Answer chosen_ = send_garbage;
  std::atomic<int> reads_ = 0;
  Fd listener_;
  std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

std::map<std::string, Answer> broken_rules() {
  return {
      {"garbage", send_garbage},
      {"oversized", [](Peer& peer, uint32_t) { peer.send_raw("\x04\x01\x01\x01\x01\xff\xff\xff\x7f"); }},
      {"above-credit", saying({.out = std::string(2 * guest::kChunkSize, 'x')})},
      {"endless",
       [](Peer& peer, uint32_t stream) {
         while (true) peer.send(Kind::kPart, stream, std::string(1000, 'x'));
       }},
      {"malformed", [](Peer& peer, uint32_t stream) { peer.send(Kind::kReply, stream, "\xff\xff\xff\xff"); }},
      {"unasked", [](Peer& peer, uint32_t stream) { peer.send(Kind::kReply, stream + 1000, ""); }},
  };
}

std::map<std::string, Answer> escapes_to(const fs::path& outside) {
  using guest::file;
  using guest::folder;
  using guest::link;
  return {
      {"parent", sending_tree(folder("", folder("..", folder("outside", file("kept")))))},
      {"slash", sending_tree(folder("", file("../outside/kept")))},
      {"absolute", sending_tree(folder("", file(outside / "kept")))},
      {"through-link", sending_tree(folder("", link("door", outside) + folder("door", file("kept"))))},
      {"is-link", sending_tree(link("", outside))},
  };
}

TEST_CASE("a fake daemon fails its own commands and copies, and harms nothing else") {
  Home home;
  home.apply(R"(
    templates:
      tiny: {from: {builtin: busybox}, memory: 256MiB, disk: 256MiB}
    sandboxes:
      box: {template: tiny}
      bystander: {template: tiny})");
  const fs::path outside = home.scratch() / "outside";
  const fs::path target = home.scratch() / "target";
  make_folders(outside);
  write_file(outside / "kept", "untouched");
  std::map<std::string, Answer> answers = broken_rules();
  answers.merge(escapes_to(outside));
  answers["silent"] = [](Peer&, uint32_t) {};
  answers["empty"] = saying({});
  const FakeDaemon daemon(home, answers);
  home.checked({"plan"});
  const pid_t agent = home.agent_pid();

  for (const auto& entry : broken_rules()) {
    CAPTURE(entry.first);
    for (const Finished& refused :
         {home.space({"exec", kBox, "--", entry.first}), home.space({"cp", "sandbox.box:" + entry.first, target})}) {
      CHECK(refused.exit_code == 1);
      CHECK_THAT(refused.err, contains("the sandbox's daemon sent"));
    }
  }
  for (const auto& entry : escapes_to(outside)) {
    CAPTURE(entry.first);
    CHECK(home.space({"cp", "sandbox.box:" + entry.first, target}).exit_code == 1);
    CHECK(list_folder(outside) == std::vector<std::string>{"kept"});
    CHECK(read_file(outside / "kept") == "untouched");
    fs::remove_all(target);
    CHECK(list_folder(home.scratch()) == std::vector<std::string>{"outside"});
  }
  for (const Arguments& arguments : {Arguments{"exec", kBox, "--", "silent"}, {"cp", "sandbox.box:empty", target}}) {
    const int before = daemon.reads();
    Started held = home.start(arguments);
    wait_until("it waits for the daemon", [&] { return daemon.reads() > before; });
    CHECK(home.exec("sandbox.bystander", "echo fine").out == "fine\n");
    held.process.signal(SIGINT);
    CHECK(held.finish().exit_code != 0);
  }

  home.checked({"destroy", "--auto-approve"});
  CHECK(home.json({"ls"}).items().empty());
  CHECK(home.agent_pid() == agent);
}

TEST_CASE("slow: a time limit holds against a daemon that ignores it") {
  const Home home;
  apply_box(home);
  const FakeDaemon daemon(home, {{"chatter", saying({.out = "."})}});

  const Finished finished = home.space({"exec", kBox, "--timeout", "1s", "--", "chatter"});

  CHECK(finished.exit_code == guest::kExitTimedOut);
  CHECK_THAT(finished.err, contains("timed out after 1s"));
}

}  // namespace
}  // namespace space::test
