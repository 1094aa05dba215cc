#include <fcntl.h>
#include <fmt/core.h>

#include "tests/e2e/harness/home.hpp"
#include "tests/e2e/harness/in_guest.hpp"
#include "tests/e2e/network/world.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

constexpr std::string_view kTemplate = "templates: {tiny: {from: {builtin: busybox}, memory: 256MiB}}\n";

std::string fetch(const Home& home, const std::string& sandbox, const std::string& url) {
  return printed_in(home, sandbox, "wget -q -O- " + url);
}

// Sends a request to an address of the test's choice, whatever DNS would say.
std::string ask(const Home& home, const std::string& sandbox, const std::string& place, const std::string& host) {
  return printed_in(
      home, sandbox,
      fmt::format(R"(printf 'GET / HTTP/1.1\r\nHost: {}\r\nConnection: close\r\n\r\n' | nc {})", host, place));
}

std::string ask_over_tls(const Home& home, const std::string& sandbox, const std::string& host) {
  return printed_in(home, sandbox,
                    fmt::format(R"(
    printf 'GET /tls HTTP/1.1\r\nHost: {0}\r\nConnection: close\r\n\r\n' |
      openssl s_client -quiet -verify_return_error -servername {0} -connect 11.0.0.2:443)",
                                host));
}

std::optional<Process> gateway_of(const Home& home) {
  for (const std::string& name : list_folder(home.agent_data())) {
    const fs::path path = home.agent_data() / name / "test/gateway.json";
    if (fs::exists(path)) return Process::adopt(from_json<ProcessIdentity>(Json::parse(read_file(path))["process"]));
  }
  return std::nullopt;
}

std::string on_link_of(const Home& home, const std::string& sandbox, const std::string& script) {
  const auto pid = home.sandbox("sandbox." + sandbox)["pid"].as_integer();
  const Fd netns = Fd::open(fmt::format("/proc/{}/ns/net", pid), O_RDONLY);
  return run_checked(shell_in(netns.get(), script), 120s);
}

TEST_CASE("a sandbox reaches what its policies allow and nothing else") {
  const World world;
  const Home home;
  home.apply(std::string(kTemplate) + R"(
egress:
  web:
    allow: [good.test, "*.good.test", node.test, {host: other.test, port: 8080}]
    deny: [ads.good.test]
  mirror:
    allow: [{host: mirror.test, upstream: "127.0.0.1:8080"}]
sandboxes:
  open: {template: tiny, egress: [web, mirror]}
  closed: {template: tiny}
)");

  CHECK_THAT(fetch(home, "closed", "http://good.test/"), contains("bad address"));
  CHECK_THAT(ask(home, "closed", "11.0.0.2 80", "good.test"), contains("Connection refused"));
  CHECK_THAT(ask(home, "open", "11.0.0.2 80", "other.test"),
             contains(" 403 ") && contains("other.test:80/ is not allowed by") && contains("egress.web"));
  CHECK_THAT(ask(home, "open", "11.0.0.2 80", "ads.good.test"), contains("denied by egress.web"));
  CHECK_THAT(printed_in(home, "open", "nslookup ads.good.test"), contains("NXDOMAIN"));
  install_program(home, "sandbox.open", "openssl");
  CHECK_THAT(ask_over_tls(home, "open", "other.test"), contains(" 403 ") && contains("egress.web"));

  // Neither the node, by any of its names, nor the other sandbox, which has this one's address.
  CHECK_THAT(fetch(home, "open", "http://node.test/"), contains("403"));
  CHECK_THAT(fetch(home, "open", "http://11.0.0.1/"), contains("403"));
  CHECK_THAT(fetch(home, "open", "http://198.18.0.1:8080/"), contains("403"));
  CHECK_THAT(printed_in(home, "open", "ping -c 1 -W 1 11.0.0.1"), contains("0 packets received"));
  printed_in(home, "closed", "mkdir /www; echo neighbour >/www/index.html; setsid httpd -p 8000 -h /www");
  CHECK(fetch(home, "closed", "http://198.18.0.2:8000/") == "neighbour\n");
  CHECK_THAT(fetch(home, "open", "http://198.18.0.2:8000/"), contains("Connection refused"));
  CHECK(world.site_log() == "ready\n");
  CHECK(world.node_log() == "ready\n");

  CHECK(fetch(home, "open", "http://good.test/a") == "site serves good.test/a\n");
  CHECK(fetch(home, "open", "http://x.y.good.test/") == "site serves x.y.good.test/\n");
  CHECK(fetch(home, "open", "http://other.test:8080/") == "site serves other.test:8080/\n");
  CHECK(fetch(home, "open", "http://mirror.test/") == "node serves mirror.test/\n");
  CHECK_THAT(ask_over_tls(home, "open", "good.test"), contains("site serves good.test/tls\n"));

  CHECK_THAT(printed_in(home, "open", R"(
    ip address add 198.18.0.6/32 dev eth0
    ip route replace default via 198.18.0.1 src 198.18.0.6
    timeout 3 wget -q -O- --header 'Host: good.test' http://11.0.0.2/forged
    ip route replace default via 198.18.0.1
    wget -q -O- --header 'Host: good.test' http://11.0.0.2/honest)"),
             contains("site serves good.test/honest"));
  CHECK_THAT(world.site_log(), !contains("/forged"));
}

TEST_CASE("a sandbox's egress changes in place, and lasts through the death of its gateway and its agent") {
  const World world;
  const Home home;
  const auto apply = [&](std::string_view host, std::string_view egress) {
    home.apply(fmt::format("{}egress: {{web: {{allow: [{}]}}}}\nsandboxes: {{dev: {{template: tiny{}}}}}\n", kTemplate,
                           host, egress));
  };
  const auto reaches = [&](const std::string& host) {
    return fetch(home, "dev", "http://" + host + "/") == "site serves " + host + "/\n";
  };
  apply("good.test", "");
  const Json pid = home.sandbox("sandbox.dev")["pid"];
  CHECK_FALSE(reaches("good.test"));

  apply("good.test", ", egress: web");
  CHECK(reaches("good.test"));
  apply("other.test", ", egress: web");
  CHECK(reaches("other.test"));
  CHECK_FALSE(reaches("good.test"));

  gateway_of(home).value().kill();
  wait_until("the gateway's revival", [&] { return reaches("other.test"); });

  on_link_of(home, "dev", "nft flush ruleset");
  CHECK_FALSE(reaches("other.test"));
  const Finished drift = home.space({"drift"});
  CHECK(drift.exit_code == 2);
  CHECK_THAT(drift.out, contains("nftables rules"));
  apply("other.test", ", egress: web");
  CHECK(home.space({"drift"}).exit_code == 0);

  const Process gateway = gateway_of(home).value();
  printed_in(home, "dev",
             "setsid sh -c 'while sleep 0.5; do wget -q -O- http://other.test/beat; done' >/dev/null 2>&1 &");
  home.kill_agent();
  const size_t seen = world.site_log().size();
  wait_until("three requests with no agent",
             [&] { return std::ranges::count(world.site_log().substr(seen), '/') >= 3; });
  CHECK(home.space({"drift"}).exit_code == 0);
  CHECK(gateway.alive());

  apply("other.test", "");
  CHECK_FALSE(reaches("other.test"));
  CHECK_FALSE(gateway.alive());
  CHECK(home.sandbox("sandbox.dev")["pid"] == pid);

  apply("other.test", ", egress: web");
  const Process last = gateway_of(home).value();
  home.checked({"destroy", "--auto-approve"});
  CHECK_FALSE(last.alive());
}

TEST_CASE("a build that fails holds back what its sandbox would gain, and not what it loses") {
  const World world;
  const Home home;
  const auto fleet = [](std::string_view step, std::string_view hosts) {
    return fmt::format(
        "templates: {{tiny: {{from: {{builtin: busybox}}, memory: 256MiB, run: [{}]}}}}\n"
        "egress: {{web: {{allow: [good.test, {}]}}}}\nsandboxes: {{dev: {{template: tiny, egress: web}}}}",
        step, hosts);
  };
  const auto is_refused = [&](const std::string& host) {
    return ask(home, "dev", "11.0.0.2 80", host).find(" 403 ") != std::string::npos;
  };
  home.apply(fleet("", "old.good.test"));
  CHECK_FALSE(is_refused("old.good.test"));

  home.write_manifest(fleet("'false'", "new.good.test"));
  CHECK(home.space({"apply", "--auto-approve"}).exit_code == 1);
  CHECK(is_refused("old.good.test"));
  CHECK(is_refused("new.good.test"));
  CHECK_FALSE(is_refused("good.test"));
  CHECK_THAT(home.json({"drift"}).dump(), contains("access_pending"));

  home.apply(fleet("", "new.good.test"));
  CHECK_FALSE(is_refused("new.good.test"));
}

}  // namespace
}  // namespace space::test
