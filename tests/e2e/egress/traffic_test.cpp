#include <fmt/core.h>

#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"
#include "tests/e2e/network/stand_in.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/memory.hpp"

namespace space::test {
namespace {

constexpr std::string_view kClose = "Connection: close\r\n";

TEST_CASE("the gateway carries HTTP and TLS to allowed hosts and ports, and says why it refuses others") {
  Node node;
  const StandIn guest("vm-one");
  node.networks->enforce(
      guest.with(allowing({rule("good.test"), rule("*.good.test", {443, 8080}),
                           rule("mirror.test", {81}, "127.0.0.1:8080"), rule("named.test", {80}, "loopback.test:80")},
                          {rule("ads.good.test", {443, 8080})})));

  CHECK(guest.curl("http://good.test/a") == "site serves good.test/a\n");
  CHECK(guest.curl("http://GOOD.test./a") == "site serves good.test/a\n");
  CHECK(guest.curl("https://good.test/a") == "site serves good.test/a\n");
  CHECK(guest.curl("https://x.good.test/a") == "site serves x.good.test/a\n");
  CHECK(guest.curl("http://y.x.good.test:8080/") == "site serves y.x.good.test:8080/\n");
  CHECK(guest.curl("http://mirror.test:81/") == "node serves mirror.test:81/\n");
  CHECK(guest.curl("http://named.test/") == "node serves named.test/\n");
  CHECK(guest.curl("--resolve good.test:80:11.0.0.1 http://good.test/") == "site serves good.test/\n");

  const std::string seen = node.world.site_log() + node.world.node_log();
  const std::string refusal = guest.ask(get("other.test"));
  CHECK(refusal.starts_with("HTTP/1.1 403 "));
  CHECK(refusal.ends_with("other.test:80/ is not allowed by egress.web\n"));
  CHECK_THAT(guest.ask(get("ads.good.test"), 8080), contains("is denied by egress.web (ads.good.test)"));
  CHECK_THAT(guest.ask(get("good.test"), 8080), contains("good.test:8080/ is not allowed"));
  CHECK_THAT(guest.curl("http://11.0.0.2/"), contains("is not a host name"));
  CHECK_THAT(guest.curl("--resolve other.test:443:11.0.0.2 https://other.test/"), contains("is not allowed"));
  CHECK_THAT(guest.curl("https://11.0.0.2/"), contains("access denied"));
  CHECK_THAT(guest.ask("SSH-2.0-client\r\n", 443), contains("neither HTTP/1 nor TLS"));
  CHECK(node.world.site_log() + node.world.node_log() == seen);
  CHECK_THAT(node.world.dns_log(), !contains("other.test from") && !contains("ads.good.test"));

  CHECK_THAT(node.gateway_log(), contains("vm-one https x.good.test:443 allowed by egress.web (*.good.test)\n") &&
                                     contains("vm-one http other.test:80 refused: not allowed by egress.web\n") &&
                                     contains("vm-one tls -:443 refused: the TLS hello names no server\n"));
}

TEST_CASE("the gateway answers DNS itself, whichever server is asked, and no query leaves") {
  Node node;
  const StandIn guest("vm-one");
  node.networks->enforce(guest.with(allowing({rule("*.good.test")})));

  CHECK_THAT(guest.shell("getent ahosts secret.good.test"), contains("198.19."));
  CHECK_THAT(guest.shell("RES_OPTIONS=use-vc getent ahosts secret.good.test"), contains("198.19."));
  CHECK_THAT(guest.shell("busybox nslookup -type=a secret.good.test 11.0.0.1"), contains("Address: 198.19."));
  CHECK_THAT(guest.shell("busybox nslookup -type=txt secret.good.test"), !contains("NXDOMAIN") && !contains("text"));
  CHECK_THAT(guest.shell("busybox nslookup other.test 11.0.0.1"), contains("NXDOMAIN"));
  CHECK(guest.shell("RES_OPTIONS=use-vc getent ahosts good.test").empty());
  CHECK_THAT(node.world.dns_log(), !contains("query["));
  CHECK_THAT(node.gateway_log(), contains("vm-one dns other.test refused: not allowed by egress.web\n"));

  CHECK_THAT(guest.ask(get("used.good.test", "/", kClose)), contains("site serves"));
  CHECK_THAT(node.world.dns_log(), contains("query[A] used.good.test"));
}

TEST_CASE("an allowed name cannot lead to the node, and its other addresses are tried") {
  Node node;
  const StandIn guest("vm-one");
  node.networks->enforce(guest.with(allowing({rule("*.test", {80, 81})})));

  CHECK_THAT(guest.ask(get("loopback.test")), contains(" 403 ") && contains("resolves to a loopback address"));
  CHECK_THAT(guest.ask(get("alias.test")), contains("resolves to a loopback address"));
  CHECK_THAT(guest.ask(get("node.test")), contains("resolves to an address of this node"));
  // The DNS server changes the order of the addresses with each answer.
  for (int round = 0; round < 4; ++round) {
    CHECK_THAT(guest.ask(get("mixed.test", "/", kClose)), contains("site serves"));
    CHECK_THAT(guest.ask(get("twice.test", "/", kClose)), contains("site serves"));
  }
  CHECK(node.world.node_log() == "ready\n");

  CHECK_THAT(guest.ask(get("good.test"), 81), contains(" 502 ") && contains("Connection refused"));
  CHECK_THAT(guest.ask(get("short.test")), contains(" 502 ") && contains("cannot be resolved"));
  CHECK_THAT(node.world.dns_log(), !contains("short.test.search.test from"));
}

TEST_CASE("every request of a connection is checked, and only an accepted WebSocket passes unread") {
  Node node;
  const StandIn guest("vm-one");
  node.networks->enforce(guest.with(allowing({rule("good.test"), rule("*.good.test")})));
  const std::string forbidden = get("other.test");
  const auto served = contains("site serves good.test/");
  const auto refused = contains("other.test:80/ is not allowed");

  Conversation kept = guest.connect(80);
  kept.say(get("good.test", "/first"));
  CHECK_THAT(kept.hear("/first\n"), contains(" 200 "));
  kept.say("HEAD /second HTTP/1.1\r\nHost: good.test\r\n\r\n" + get("good.test", "/third") + forbidden);
  CHECK_THAT(kept.hear_all(), served && refused);
  CHECK(node.world.site_log() ==
        "ready\nconnection\nGET good.test /first\nHEAD good.test /second\nGET good.test /third\n");

  const std::string offer = "Connection: Upgrade\r\nUpgrade: websocket\r\n";
  CHECK_THAT(guest.ask(get("good.test", "/", offer) + forbidden), served && refused);
  CHECK_THAT(guest.ask(get("good.test", "/switch", "Upgrade: h2c\r\n") + forbidden), contains(" 502 "));
  CHECK_THAT(guest.ask(get("good.test") + get("x.good.test")), contains(" 421 "));
  CHECK_THAT(guest.ask(get("good.test", "/", "Host: other.test\r\n")), contains(" 400 "));
  CHECK_THAT(guest.ask(get("good.test", "http://other.test/")), contains(" 403 "));
  CHECK_THAT(guest.ask(get("good.test", "/", "Transfer-Encoding: chunked\r\n") + forbidden), contains(" 400 "));
  CHECK_THAT(guest.ask(get("good.test", "/", "X: " + std::string(100000, 'a') + "\r\n")), contains(" 431 "));
  CHECK_THAT(node.world.site_log(), !contains("other.test"));

  Conversation socket = guest.connect(80);
  socket.say(get("good.test", "/switch", offer) + "early\n");
  CHECK_THAT(socket.hear("echo early\n"), contains(" 101 "));
  socket.say("late\n");
  CHECK(socket.hear("\n") == "echo late\n");
}

TEST_CASE("bodies are streamed whole in both directions, in bounded memory") {
  Node node;
  const StandIn guest("vm-one");
  node.networks->enforce(guest.with(allowing({rule("good.test")})));
  const std::string body = random_bytes(3 << 20);
  const fs::path file = node.world.folder() / "body";
  write_file(file, body);

  for (const char* how : {"http://good.test/digest", "-H 'Transfer-Encoding: chunked' http://good.test/digest",
                          "https://good.test/digest"}) {
    CHECK(guest.curl(fmt::format("-H 'Expect: 100-continue' --data-binary @{} {}", file.string(), how)) ==
          crypto::digest_of(body));
  }
  CHECK(guest.curl("http://good.test/chunked http://good.test/chunked") == "onetwoonetwo");
  CHECK(guest.curl("--http1.0 https://good.test/chunked") == "onetwo");
  CHECK(guest.curl("--http2 http://good.test/") == "site serves good.test/\n");

  const MemoryWatch memory(node.gateway()->pid());
  Conversation stalled = guest.connect(80);
  stalled.say(get("good.test", "/large"));
  CHECK(guest.curl("http://good.test/large | wc -c") == "268435456\n");
  memory.check_growth_below(Bytes::mib(16));
}

TEST_CASE("a guest that floods the gateway meets its limits, and another is served and logged") {
  Node node;
  const StandIn greedy("vm-greedy");
  const StandIn modest("vm-modest");
  node.networks->enforce(greedy.with(allowing({rule("good.test")})));
  node.networks->enforce(modest.with(allowing({rule("other.test")})));

  std::vector<Conversation> held;
  while (held.size() < 512) held.push_back(greedy.connect(80));
  CHECK_THAT(greedy.ask(get("good.test")), !contains("HTTP"));
  CHECK_THAT(node.gateway_log(), contains("vm-greedy tcp -:80 refused: 512 connections are open"));
  CHECK_THAT(modest.ask(get("other.test", "/", kClose)), contains("site serves"));
  CHECK_THAT(modest.ask(get("good.test")), contains(" 403 "));
  held.clear();
  wait_until("room for a connection", [&] { return greedy.ask(get("good.test", "/", kClose)).starts_with("HTTP"); });

  using namespace std::string_literals;
  Conversation flood = greedy.connect(53);
  std::string queries;
  for (int count = 0; count < 1000; ++count) queries += "\0\x13id\1\0\0\1\0\0\0\0\0\0\1x\0\0\1\0\1"s;
  wait_until("the log to leave decisions out", [&] {
    flood.say(queries + "\0\x13id\1\0\0\1\0\0\0\0\0\0\1y\0\0\1\0\1"s);
    flood.hear("y");
    return node.gateway_log().find("came too fast to log") != std::string::npos;
  });
  CHECK_THAT(modest.ask(get("after.test")), contains(" 403 "));
  CHECK_THAT(node.gateway_log(), contains("vm-modest http after.test:80 refused"));
}

}  // namespace
}  // namespace space::test
