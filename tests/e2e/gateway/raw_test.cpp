#include <fmt/core.h>

#include "support/base/text.hpp"
#include "tests/e2e/gateway/peers.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

policy::Rule raw(std::string_view host, uint16_t port, std::string upstream = {}) {
  policy::Rule made = rule(host, {port}, std::move(upstream));
  made.protocol = policy::Protocol::kTcp;
  return made;
}

// Returns the start of a command that logs in to it, with a key made for this world.
std::string start_sshd(World& world) {
  const std::string key = world.folder() / "key";
  run_checked({.argv = {"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key}}, 120s);
  make_folders("/run/sshd");
  start_site(world, "sshd",
             fmt::format("/usr/sbin/sshd -De -f /dev/null -h {0} -o ListenAddress=11.0.0.2 -o StrictModes=no "
                         "-o AuthorizedKeysFile={0}.pub -o PidFile=none",
                         key),
             "listening");
  return fmt::format(
      "ssh -q -F /dev/null -i {} -o IdentitiesOnly=yes -o BatchMode=yes -o StrictHostKeyChecking=no "
      "-o UserKnownHostsFile=/dev/null ",
      key);
}

// Says nothing, as the clients of many protocols do until the server has spoken.
std::string greeting(const StandIn& guest, const std::string& host) {
  return guest.shell(fmt::format("bash -c 'head -c 7 </dev/tcp/{}/22'", host));
}

TEST_CASE("raw TCP reaches a named host by its stand-in address, also after the gateway has started again") {
  Node node;
  const StandIn guest("vm-one");
  const std::string ssh = start_sshd(node.world);
  node.networks->enforce(guest.with(allowing({raw("good.test", 22), rule("good.test"), raw("*.good.test", 22),
                                              raw("moved.test", 22, "11.0.0.2:22"), rule("other.test")})));

  CHECK_THAT(guest.shell("head -c 3000000 /dev/zero | " + ssh + "good.test wc -c"), contains("3000000\n"));
  for (const char* host : {"good.test", "x.good.test", "moved.test"}) CHECK(greeting(guest, host) == "SSH-2.0");
  CHECK(guest.curl("https://good.test/") == "site serves good.test/\n");

  CHECK(guest.shell(ssh + "other.test true; echo $?") == "255\n");
  CHECK(guest.shell(ssh + "11.0.0.2 true; echo $?") == "255\n");
  CHECK_THAT(node.gateway_log(), contains("tcp other.test:22 refused: not allowed by egress.web") &&
                                     contains("tcp 11.0.0.2:22 refused: not allowed by egress.web"));

  const std::string address(trim(guest.shell("getent ahostsv4 good.test | head -1 | cut -d' ' -f1")));
  node.gateway()->kill();
  node.networks->revive();
  CHECK(greeting(guest, address) == "SSH-2.0");
}

TEST_CASE("a range is reached by address until the policy takes it away") {
  Node node;
  const StandIn guest("vm-one");
  const policy::Rule range{
      .ports = {80}, .protocol = policy::Protocol::kTcp, .range = policy::AddressRange::parse("11.0.0.0/24")};
  node.networks->enforce(guest.with(allowing({range})));

  Conversation open = guest.connect(80);
  open.say(get("anything.test", "/raw"));
  CHECK_THAT(open.hear("/raw\n"), contains("site serves anything.test"));
  CHECK_THAT(guest.curl("http://11.0.0.2:8080/"), contains("space gateway"));
  CHECK_THAT(guest.curl("http://11.0.0.1/"), contains("space gateway"));
  CHECK(node.world.node_log() == "ready\n");

  node.networks->enforce(guest.with(allowing({rule("good.test")})));
  CHECK(open.hear_all() == "<reset>");
}

TEST_CASE("a denied range holds for the address and the port of an upstream") {
  Node node;
  const StandIn guest("vm-one");
  Policies policies = allowing({rule("moved.test", {81}, "good.test:80"), rule("zero.test", {81}, "0.0.0.0:80")});
  const auto deny = [&](uint16_t port) {
    policies.resize(1);
    policies.push_back({.name = "the operator",
                        .deny = {{.ports = {port}, .range = policy::AddressRange::parse("11.0.0.0/24")},
                                 {.ports = {}, .range = policy::AddressRange::parse("127.0.0.0/8")}}});
    node.networks->enforce(guest.with(policies));
  };

  deny(22);
  CHECK_THAT(guest.curl("http://moved.test:81/"), contains("site serves"));
  CHECK_THAT(guest.curl("http://zero.test:81/"), contains("an address that the operator denies (127.0.0.0/8)"));
  deny(80);
  CHECK_THAT(guest.curl("http://moved.test:81/"), contains("an address that the operator denies (11.0.0.0/24)"));
}

TEST_CASE("open access reaches every public host but those denied, and never the node") {
  Node node;
  const StandIn guest("vm-one");
  node.networks->enforce(guest.with(allowing({rule("*")}, {rule("ads.good.test")})));

  CHECK(guest.curl("https://good.test/ http://other.test/") == "site serves good.test/\nsite serves other.test/\n");
  CHECK_THAT(guest.ask(get("ads.good.test")), contains("denied by egress.web"));
  CHECK_THAT(guest.curl("-i https://node.test/"), contains(" 403 ") && contains("an address of this node"));
  CHECK_THAT(guest.curl("-i https://loopback.test/"), contains(" 403 ") && contains("a loopback address"));
  CHECK(node.world.node_log() == "ready\n");
}

}  // namespace
}  // namespace space::test
