#include <fmt/core.h>

#include <csignal>

#include "tests/e2e/network/stand_in.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

bool is_served(const StandIn& guest) { return guest.curl("http://good.test/") == "site serves good.test/\n"; }
bool has_listeners(const StandIn& guest) { return !guest.on_link("ss -Hltun").empty(); }

Conversation websocket_to(const StandIn& guest, const std::string& host) {
  Conversation socket = guest.connect(80);
  socket.say(get(host, "/switch", "Connection: Upgrade\r\nUpgrade: websocket\r\n"));
  REQUIRE_THAT(socket.hear("\r\n\r\n"), contains(" 101 "));
  return socket;
}

bool echoes(Conversation& socket) {
  socket.say("hello\n");
  return socket.hear("\n") == "echo hello\n";
}

TEST_CASE("policies change in place, from none and to none, and end only the connections that they forbid") {
  Node node;
  const StandIn guest("vm-one");
  node.networks->enforce(guest.with({}));
  CHECK_FALSE(is_served(guest));

  node.networks->enforce(guest.with(allowing({rule("good.test"), rule("other.test"), rule("x.good.test")})));
  const pid_t pid = node.gateway()->pid();
  Conversation kept = websocket_to(guest, "good.test");
  Conversation forbidden = websocket_to(guest, "other.test");
  Conversation moved = websocket_to(guest, "x.good.test");

  node.networks->enforce(guest.with(allowing({rule("good.test"), rule("x.good.test", {80}, "127.0.0.1:80")})));
  CHECK(forbidden.hear_all() == "<reset>");
  CHECK(moved.hear_all() == "<reset>");
  CHECK(echoes(kept));
  CHECK(node.gateway()->pid() == pid);
  CHECK_THAT(node.gateway_log(), contains("ended: now not allowed by egress.web"));

  node.networks->enforce(guest.with({}));
  CHECK(kept.hear_all() == "<reset>");
  CHECK_FALSE(has_listeners(guest));
  CHECK_FALSE(node.gateway());

  std::vector<policy::Rule> many{rule("good.test")};
  while (many.size() < 10000) many.push_back(rule(fmt::format("host-{}.test", many.size())));
  node.networks->enforce(guest.with(allowing(many)));
  CHECK(is_served(guest));
}

TEST_CASE("clients that leave at any byte, while policies change, leave nothing open in the gateway") {
  Node node;
  const StandIn guest("vm-one");
  const std::array policies{allowing({rule("good.test")}), allowing({rule("other.test")})};
  node.networks->enforce(guest.with(policies[0]));
  const Process gateway = node.gateway().value();
  const auto open_descriptors = [&] { return list_folder(fmt::format("/proc/{}/fd", gateway.pid())).size(); };
  const size_t at_rest = open_descriptors();

  const std::string bytes = get("good.test", "/", "Transfer-Encoding: chunked\r\n") + "1\r\nx\r\n0\r\n\r\n" +
                            get("good.test", "/switch", "Upgrade: websocket\r\n") + "hello\n";
  for (size_t size = 0; size <= bytes.size(); ++size) {
    guest.connect(80).say(bytes.substr(0, size));
    Conversation reader = guest.connect(80);
    reader.say(get("good.test", "/large"));
    if (size % 2 == 0) reader.hear("HTTP");
    if (size % 5 == 0) node.networks->enforce(guest.with(policies[1]));
    node.networks->enforce(guest.with(policies[0]));
  }
  // Sooner than the gateway's own time limits would close them.
  wait_until("the gateway to close them all", [&] { return open_descriptors() == at_rest; }, 50s);
  CHECK(gateway.alive());
  CHECK_THAT(node.gateway_log(), !contains(" error "));
}

TEST_CASE("each fleet has one gateway, with no privileges, which ends with its last VM") {
  Node node;
  const StandIn first("vm-one");
  const StandIn second("vm-two");
  const StandIn foreign("vm-three", "another");
  for (const StandIn* guest : {&first, &second, &foreign}) {
    node.networks->enforce(guest->with(allowing({rule("good.test")})));
  }
  const Process gateway = node.gateway().value();
  const auto status_of = [](const Process& process) {
    return read_file(fmt::format("/proc/{}/status", process.pid()));
  };
  const auto user_of = [&](const Process& process) {
    const std::string status = status_of(process);
    return std::stoll(status.substr(status.find("Uid:") + 4));
  };
  CHECK_THAT(status_of(gateway), contains("CapPrm:\t0000000000000000") && contains("CapBnd:\t0000000000000000") &&
                                     contains("NoNewPrivs:\t1") && contains("Seccomp:\t2"));
  CHECK(user_of(gateway) > 65535);
  CHECK(user_of(gateway) != user_of(*node.gateway("another")));

  node.networks->release("test", "vm-unknown");
  node.networks->release("test", "vm-one");
  CHECK_FALSE(has_listeners(first));
  CHECK(is_served(second));

  const StandIn rebooted("vm-two");
  node.networks->enforce(rebooted.with(allowing({rule("good.test")})));
  CHECK_FALSE(has_listeners(second));
  CHECK(is_served(rebooted));

  node.networks->release("test", "vm-two");
  CHECK_FALSE(gateway.alive());
  CHECK(is_served(foreign));
}

TEST_CASE("with its gateway killed a guest has no network, until it is revived or enforced again") {
  Node node;
  const StandIn first("vm-one");
  const StandIn second("vm-two");
  const Policies policies = allowing({rule("good.test")});
  node.networks->enforce(first.with(policies));
  node.networks->enforce(second.with(policies));
  CHECK(node.faults(first.with(allowing({rule("other.test")}))) == "gateway_stale");
  CHECK(node.faults(first.with({})) == "gateway_stale");

  for (const bool by_revive : {true, false}) {
    node.gateway()->kill();
    CHECK_FALSE(has_listeners(first));
    CHECK(node.faults(first.with(policies)) == "gateway_dead");
    if (by_revive) {
      node.networks->revive();
    } else {
      node.networks->enforce(first.with(policies));
    }
    CHECK(node.faults(first.with(policies)).empty());
    CHECK(is_served(first));
    CHECK(is_served(second));
  }
}

TEST_CASE("a gateway outlives its agent, and the next one adopts it and takes away the VMs that are gone") {
  Node node;
  const StandIn kept("vm-one");
  const StandIn gone("vm-two");
  const Policies policies = allowing({rule("good.test")});
  node.networks->enforce(kept.with(policies));
  node.networks->enforce(gone.with(policies));
  const Process gateway = node.gateway().value();
  Conversation socket = websocket_to(kept, "good.test");

  node.networks.reset();
  CHECK(is_served(gone));

  node.restart_agent();
  node.networks->adopt(kept.with(policies));
  node.networks->revive();
  CHECK(node.faults(kept.with(policies)).empty());
  CHECK(echoes(socket));
  CHECK_FALSE(has_listeners(gone));
  CHECK(node.faults(gone.with(policies)) == "gateway_stale");

  node.restart_agent();
  node.networks->revive();
  CHECK_FALSE(gateway.alive());
}

TEST_CASE("a gateway of the last release is replaced when it is adopted") {
  constexpr std::string_view kLastRelease = R"(#!/usr/bin/python3
import socket
listener = socket.socket(fileno=3)
listener.setblocking(True)
while True:
    agent, _ = listener.accept()
    for _ in agent.makefile():
        agent.sendall(b'{"count":0,"error":"it speaks version 1, not 2","served":{}}\n')
)";
  Node node;
  const StandIn guest("vm-one");
  const agent::Attachment attachment = guest.with(allowing({rule("good.test")}));
  write_file(node.world.folder() / "last-release", kLastRelease, 0755);
  node.networks.emplace(node.folder(), nullptr, node.world.folder() / "last-release");
  CHECK_THAT(error_of([&] { node.networks->enforce(attachment); }).cause(), contains("version 1"));
  const Process earlier = node.gateway().value();

  node.restart_agent();
  node.networks->adopt(attachment);
  node.networks->revive();
  CHECK_FALSE(earlier.alive());
  CHECK(node.faults(attachment).empty());
  CHECK(guest.curl("https://good.test/") == "site serves good.test/\n");
}

TEST_CASE("a gateway's stamp changes with a credential's value, and its folder holds no secret") {
  Node node;
  const StandIn guest("vm-one");
  const Policies policies = allowing({rule("good.test")});
  node.networks->enforce(guest.with(policies, {grant("credential.api", "the-first-value")}));
  CHECK(node.faults(guest.with(policies, {grant("credential.api", "the-first-value")})).empty());
  CHECK(node.faults(guest.with(policies, {grant("credential.api", "the-second-value")})) == "gateway_stale");
  CHECK(run({.argv = {"grep", "-rE", "the-first-value|PRIVATE KEY", node.folder()}}, 60s).exit_code == 1);
}

TEST_CASE("a gateway's record from a newer release is refused") {
  const TemporaryFolder folder;
  make_folders(folder.path() / "test");
  write_file(folder.path() / "test/gateway.json", R"({"version": 2})");
  CHECK(error_of([&] { const agent::Networks networks(folder.path(), nullptr); }).code() == "newer_format");
}

TEST_CASE("slow: a gateway that stops answering is replaced, so that a tighter policy holds") {
  Node node;
  const StandIn guest("vm-one");
  node.networks->enforce(guest.with(allowing({rule("good.test")})));
  const Process stuck = node.gateway().value();
  stuck.signal(SIGSTOP);

  node.networks->enforce(guest.with(allowing({rule("other.test")})));
  CHECK_FALSE(stuck.alive());
  CHECK_THAT(guest.ask(get("good.test")), contains(" 403 "));
}

TEST_CASE("slow: a connection that never finishes its request or its hello is closed") {
  Node node;
  const StandIn guest("vm-one");
  node.networks->enforce(guest.with(allowing({rule("good.test")})));
  Conversation unlisted = guest.connect(22);
  Conversation silent = guest.connect(80);
  Conversation request = guest.connect(80);
  Conversation hello = guest.connect(443);
  request.say("GET / HTTP/1.1\r\n");
  hello.say("\x16\x03\x01");
  for (Conversation* stalled : {&unlisted, &silent, &request, &hello}) CHECK(stalled->hear_all().empty());
}

}  // namespace
}  // namespace space::test
