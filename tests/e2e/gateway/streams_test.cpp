#include "tests/e2e/gateway/peers.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

void start_streams(World& world) {
  start_nginx(world);
  start_site(world, "streams", python("stream_peers.py serve " + world.certificate().string()), "ready");
}

policy::Rule with_token(policy::Rule plain) {
  plain.credential = "credential.token";
  return plain;
}

TEST_CASE("a WebSocket over TLS carries messages of any size, also where responses are masked") {
  Node node;
  const StandIn guest("vm-one");
  node.networks->enforce(guest.with(allowing({rule("good.test", {8444}), with_token(rule("other.test", {8444}))}),
                                    {grant("credential.token", "the-secret-value")}));
  start_streams(node.world);

  CHECK(guest.shell(python("stream_peers.py talk wss://good.test:8444/")) ==
        "welcome stranger\nechoed\nechoed\nclosed with 1000\n");
  CHECK_THAT(guest.shell(python("stream_peers.py talk wss://other.test:8444/")),
             contains("welcome ") && !contains("stranger") && !contains("the-secret-value") &&
                 contains("\nechoed\nechoed\nclosed with 1000\n"));
}

TEST_CASE("events arrive as they are sent, and a revoked credential ends only the responses that it was used for") {
  Node node;
  const StandIn guest("vm-one");
  const Policies policies = allowing({rule("good.test", {8443}), with_token(rule("other.test", {8443}))});
  node.networks->enforce(guest.with(policies, {grant("credential.token", "the-secret-value")}));
  start_streams(node.world);
  Background kept_old(guest, node.world, "curl -sSN --http1.1 https://good.test:8443/events");
  Background kept_new(guest, node.world, "curl -sSN --http2 https://good.test:8443/events");
  Background ended_old(guest, node.world, "curl -sSN --http1.1 https://other.test:8443/events");
  Background ended_new(guest, node.world, "curl -sSN --http2 https://other.test:8443/events");
  for (const Background* client : {&kept_old, &kept_new, &ended_old, &ended_new}) client->wait_for("first");

  node.networks->enforce(guest.with(policies, {grant("credential.token", "")}));
  CHECK_THAT(ended_old.result(), contains("curl: (56)"));
  CHECK_THAT(ended_new.result(), contains("curl: (92)"));
  guest.curl("https://good.test:8443/events/release");
  CHECK(kept_old.result() == "data: first\n\ndata: last\n\n");
  CHECK(kept_new.result() == "data: first\n\ndata: last\n\n");
}

TEST_CASE("a tighter policy ends one stream of a connection, and leaves the other") {
  Node node;
  const StandIn guest("vm-one");
  const policy::Rule site = rule("good.test", {8443});
  node.networks->enforce(guest.with(allowing({site})));
  start_streams(node.world);
  Background client(guest, node.world, python("http2_client.py two_streams"));
  client.wait_for("open");

  policy::Rule denied = site;
  denied.paths = {policy::PathPattern::parse("/events/ended")};
  node.networks->enforce(guest.with(allowing({site}, {denied})));
  CHECK(client.result() == "open\n200 data: first reset\n200 data: first data: last\n");
}

}  // namespace
}  // namespace space::test
