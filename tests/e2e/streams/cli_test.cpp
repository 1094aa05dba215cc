#include <netinet/in.h>
#include <sys/socket.h>

#include <csignal>
#include <string>
#include <thread>

#include "support/base/text.hpp"
#include "support/base/undo.hpp"
#include "support/crypto/hash.hpp"
#include "tests/e2e/guest/fixtures.hpp"
#include "tests/e2e/streams/guest_site.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {
namespace {

// `line` is such as "127.0.0.1:4000 -> 7".
Fd connect_as_told(std::string_view line) {
  REQUIRE(line.starts_with("127.0.0.1:"));
  const auto port = static_cast<uint16_t>(parse_integer(split(split(line, ' ')[0], ':')[1]).value());
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  Fd socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  check_errno(connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "connect");
  return socket;
}

void check_port_forward(Box& box) {
  Started forward = box.home.start({"port-forward", box.id, ":7", "0:9"});
  wait_until("it listens", [&] { return forward.out().ends_with("-> 9\n") || !forward.process.alive(); });
  const std::string told = forward.out();
  INFO(forward.err());

  const Fd echo = connect_as_told(split(told, '\n').at(0));
  const std::string bytes = noise(1'000'000);
  const std::jthread writer([&] {
    write_all(echo.get(), bytes);
    shutdown(echo.get(), SHUT_WR);
  });
  CHECK(crypto::digest_of(read_all(echo.get(), bytes.size(), "the echo")) == crypto::digest_of(bytes));

  const Fd closed = connect_as_told(split(told, '\n').at(1));
  CHECK_THAT(error_of([&] { read_all(closed.get(), 1, "nothing"); }).cause(), contains("reset"));
  wait_until("it says why", [&] { return forward.err().find("port 9") != std::string::npos; });

  const Fd idle = connect_as_told(split(told, '\n').at(0));
  forward.process.signal(SIGINT);
  CHECK(forward.finish().exit_code == 0);
}

void check_commands(Box& box) {
  const Finished ran = box.home.exec(box.id, "cat; echo err >&2; exit 4", "in");
  CHECK(ran.out == "in");
  CHECK(ran.err == "err\n");
  CHECK(ran.exit_code == 4);
  CHECK(box.home.checked({"shell", box.id}, "echo $((6 * 7))") == "42\n");

  const fs::path there = box.home.scratch() / "there";
  const fs::path back = box.home.scratch() / "back";
  write_file(there, noise(600'000));
  box.home.checked({"cp", there, box.id + ":/tmp/copy"});
  box.home.checked({"cp", box.id + ":/tmp/copy", back});
  CHECK(crypto::digest_of_file(back) == crypto::digest_of_file(there));
  fs::remove(back);

  box.sh("echo on the console >/dev/console");
  wait_until("the console has it",
             [&] { return box.home.checked({"logs", box.id}).find("on the console") != std::string::npos; });
  CHECK_THAT(box.home.space({"exec", "claim-none", "--", "true"}).err, contains("claim-none"));
  check_port_forward(box);
}

// With a home that holds nothing, only the server can have answered.
Undo go_through_server(Box& box) {
  const Environment before = box.home.environment();
  box.home.environment().merge(box.api->environment());
  box.home.environment()["SPACE_HOME"] = box.home.scratch() / "no-home";
  return Undo([&box, before] { box.home.environment() = before; });
}

TEST_CASE("exec, shell, cp, logs and port-forward reach a claimed sandbox, with a server or without") {
  Box box(Box::Kind::kClaimed);
  start_guest_site(box);
  check_commands(box);
  for (const char* ports : {"80:0", "a:b", "1:2:3", "70000"}) {
    CHECK_THAT(box.home.space({"port-forward", box.id, ports}).err, contains("is not a pair of ports"));
  }

  const Undo back = go_through_server(box);
  check_commands(box);
  CHECK_FALSE(fs::exists(box.home.scratch() / "no-home"));
}

// The `sh` blocks of a manual as one script, and the `text` blocks, which are what they print.
void add_examples(const std::string& manual, std::string& script, std::string& printed) {
  std::string* block = nullptr;
  for (const std::string_view line : split(manual, '\n')) {
    if (line.starts_with("```")) {
      block = line == "```sh" ? &script : line == "```text" ? &printed : nullptr;
    } else if (block != nullptr) {
      block->append(line).append("\n");
    }
  }
}

std::string without_line_breaks(std::string text) {
  std::erase(text, '\n');
  return text;
}

TEST_CASE("the manuals' examples print what they say, and an address works through a server") {
  Box box;
  std::string script = "set -euo pipefail\n";
  std::string printed;
  for (const char* manual : {"docs/processes.md", "docs/files-and-ports.md"}) {
    add_examples(read_file(source_folder() / manual), script, printed);
  }
  Environment environment = box.api->environment();
  environment.insert({{"ID", box.id}, {"no_proxy", "*"}});

  const std::string out = run_checked({.argv = {"bash", "-c", script}, .env = environment}, 10min);

  CHECK_THAT(printed, contains("<h1>"));
  CHECK(without_line_breaks(out) == without_line_breaks(printed));

  const Undo back = go_through_server(box);
  CHECK(box.home.exec(kBox, "echo by address").out == "by address\n");
  CHECK_THAT(box.home.exec("sandbox.none", "true").err, contains("has no sandbox sandbox.none"));
}

}  // namespace
}  // namespace space::test
