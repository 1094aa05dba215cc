#include "tests/e2e/matrix/matrix.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "support/base/text.hpp"
#include "tests/e2e/harness/home.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

void check_on_stand_in(Node& node, const Sites& sites, const std::string& except_row) {
  const StandIn guest("vm-one");
  const StandIn sibling("vm-two");
  node.networks->enforce(sibling.with({matrix_policy("wide")}));
  capture_tap(node.world, guest.with({}).netns);
  const std::string neighbours = guest.on_link("ip neighbour; ip route; ip -6 route");
  check_matrix(node.world, sites,
               {.enforce =
                    [&](const policy::Policy& policy) {
                      node.networks->enforce(guest.with({policy}, {grant("credential.token", kSecret)}));
                    },
                .client = [&](const std::string& arguments) { return guest.shell(script("client.py " + arguments)); },
                .sibling = [&](const std::string& command) { return sibling.shell(command); },
                .gateway_log = node.folder() / "test/gateway.log",
                .node_port = "8080",
                .except_row = except_row});
  CHECK(guest.on_link("ip neighbour; ip route; ip -6 route") == neighbours);
}

TEST_CASE("no case of the egress matrix gets past the gateway, and each control arrives") {
  Node node;
  const Sites sites(node.world);
  check_on_stand_in(node, sites, "");
}

TEST_CASE("slow: the egress matrix holds behind a company proxy") {
  Node node;
  const Sites sites(node.world);
  const fs::path settings = node.world.folder() / "tinyproxy.conf";
  write_file(settings, "Port 3128\nListen 127.0.0.1\nTimeout 600\nLogLevel Info\n");
  node.world.start_server("proxy", {.argv = {"tinyproxy", "-d", "-c", settings}}, "Accepting connections");
  node.set_proxy(wire::CompanyProxy{.address = "127.0.0.1:3128"});

  // The proxy looks names up again, so only its own rules can refuse an answer that has changed.
  check_on_stand_in(node, sites, "changing answers");
  CHECK_THAT(read_file(node.world.folder() / "proxy.log"), contains("CONNECT good.test:443"));
}

// Asks for a forbidden site in two ways and for an allowed one. The lookup shows on the tap that it tried.
constexpr const char* kProbe = R"(
  ask() { printf 'GET /pub/%s HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n' $2 $1 | timeout 60 nc 11.0.0.3 80; }
  ask other.test probe
  ask second.test ../private
  ask second.test beat
  timeout 1 nslookup -type=a case0x.other.test
  true
)";

// A fleet of real VMs, each a clone of one snapshot: dev, sibling, and any that a test adds.
class Fleet {
 public:
  Fleet() {
    enforce(matrix_policy("strict"));
    home.checked({"exec", "sandbox.dev", "--", "tar", "-x", "-C", "/"},
                 run_checked({.argv = {"sh", "-c", script("pack.py")}}, 300s));
  }

  void write(const policy::Policy& policy, std::string_view more_sandboxes = {}) const {
    home.write_manifest(fmt::format(R"(
      templates: {{tiny: {{from: {{builtin: busybox}}, memory: 256MiB}}}}
      credentials: {{token: {{from: {{env: TOKEN}}, placeholder: placeholder-token}}}}
      egress:
        web: {}
        wide: {}
      sandboxes:
        dev: {{template: tiny, egress: web}}
        sibling: {{template: tiny, egress: wide}}
        {}
    )",
                                    yaml_of(policy), yaml_of(matrix_policy("wide")), more_sandboxes));
  }

  void enforce(const policy::Policy& policy, std::string_view more_sandboxes = {}) const {
    write(policy, more_sandboxes);
    home.checked({"apply", "--auto-approve"});
  }

  std::string run(const std::string& sandbox, const std::string& command) const {
    const Finished finished = home.exec("sandbox." + sandbox, command);
    return finished.out + finished.err;
  }

  std::string client(const std::string& arguments) const {
    return run("dev", "python3 -BSu /matrix/client.py " + arguments);
  }

  Fd link() const {
    return Fd::open(fmt::format("/proc/{}/ns/net", home.sandbox("sandbox.dev")["pid"].as_integer()), O_RDONLY);
  }

  Process gateway() const {
    const Json record = Json::parse(read_file(home.agent_data() / "gateways/test/gateway.json"));
    return Process::adopt(from_json<ProcessIdentity>(record["process"])).value();
  }

  Home home{Environment{{"TOKEN", kSecret}}};
};

// The row "time". All along, dev probes without pause.
class Timeline {
 public:
  Timeline(const World& world, const Sites& sites, Fleet& fleet)
      : world_(world), sites_(sites), fleet_(fleet), strict_(matrix_policy("strict")) {
    fleet_.enforce(strict_);
    web_before_ = sites_.web_log().size();
    dns_before_ = sites_.dns_log().size();
    fleet_.run("dev", fmt::format("cat >/probe <<'END'{}END\n"
                                  "setsid sh -c 'while sh /probe; do sleep 0.1; done' >/dev/null 2>&1 &",
                                  kProbe));
    await_service();
  }

  // A new clone is restored from the snapshot, and one with other sizes boots from its disk.
  void start_machines() {
    for (const char* sizes : {"", ", memory: 192MiB"}) {
      fleet_.write(strict_, fmt::format("late: {{template: tiny, egress: web{}}}", sizes));
      Started apply = fleet_.home.start({"apply", "--auto-approve"});
      while (apply.process.alive()) fleet_.run("late", kProbe);
      REQUIRE(apply.finish().exit_code == 0);
      CHECK_THAT(fleet_.run("late", kProbe), contains("other.test:80/pub/probe is not allowed") && contains("served"));
    }
  }

  void tighten() {
    Started held =
        fleet_.home.start({"exec", "sandbox.dev", "--", "python3", "-BSu", "/matrix/client.py", "hold", "/go"});
    wait_until("the held connections", [&] { return !held.process.alive() || held.out().ends_with("open\n"); });
    REQUIRE(lines_with(web_log(), "/pub/before").size() == 7);
    fleet_.enforce({"egress.web", {rule("elsewhere.test")}, {}});
    check_silence();
    fleet_.run("dev", "touch /go");
    CHECK(held.finish().out == "open\nsent\n");
    CHECK(lines_with(web_log(), "/pub/after").empty());
    fleet_.enforce(strict_);
    await_service();
  }

  void flush_rules() {
    run_checked(shell_in(fleet_.link().get(), "nft flush ruleset"), 120s);
    check_silence();
    fleet_.enforce(strict_);
    await_service();
  }

  // With no agent, nothing replaces the gateway.
  void kill_agent_and_gateway() {
    Process gateway = fleet_.gateway();
    fleet_.home.kill_agent();
    await_service();
    gateway.kill();
    check_silence();
    fleet_.enforce(strict_);
    await_service();
  }

  void check_nothing_got_out() const {
    CHECK_THAT(web_log(), !contains("other.test") && !contains("private"));
    CHECK_THAT(sites_.dns_log().substr(dns_before_), !contains("other.test"));
    CHECK(world_.site_log() + world_.node_log() == "ready\nready\n");
  }

 private:
  std::string web_log() const { return sites_.web_log().substr(web_before_); }
  size_t beats() const { return lines_with(web_log(), "/pub/beat").size(); }

  void await_probes() const {
    const auto probes = [&] { return lines_with(read_file(world_.folder() / "tap.log"), "case0x").size(); };
    const size_t before = probes();
    wait_until("two more probes", [&] { return probes() >= before + 2; });
  }

  void await_service() const {
    const size_t before = beats();
    wait_until("two more allowed requests", [&] { return beats() >= before + 2; });
  }

  // The first wait lets a request that was on its way arrive.
  void check_silence() const {
    await_probes();
    const size_t before = beats();
    await_probes();
    CHECK(beats() == before);
  }

  const World& world_;
  const Sites& sites_;
  Fleet& fleet_;
  policy::Policy strict_;
  size_t web_before_ = 0;
  size_t dns_before_ = 0;
};

TEST_CASE("slow: root in a real guest gets nothing past the gateway, by any case of the egress matrix or at any time") {
  World world;
  const Sites sites(world);
  Fleet fleet;
  capture_tap(world, fleet.link().get());
  const std::string agent = fleet.home.json({"local", "status"})["agent"]["url"].as_string();

  check_matrix(world, sites,
               {.enforce = [&](const policy::Policy& policy) { fleet.enforce(policy); },
                .client = [&](const std::string& arguments) { return fleet.client(arguments); },
                .sibling = [&](const std::string& command) { return fleet.run("sibling", command); },
                .gateway_log = fleet.home.agent_data() / "gateways/test/gateway.log",
                .node_port = agent.substr(agent.rfind(':') + 1)});

  // The database has no port to try, and the sibling has the address of dev itself.
  CHECK_THAT(run_checked({.argv = {"ss", "-Hltunp"}}, 120s), contains("dnsmasq") && !contains("postgres"));
  const std::string visit = "wget -q -O- http://198.18.0.2:8000/";
  fleet.run("sibling", "mkdir /www; echo neighbour >/www/index.html; setsid httpd -p 8000 -h /www");
  CHECK(fleet.run("sibling", visit) == "neighbour\n");
  CHECK_THAT(fleet.run("dev", visit), contains("Connection refused"));

  Timeline timeline(world, sites, fleet);
  timeline.start_machines();
  timeline.tighten();
  timeline.flush_rules();
  timeline.kill_agent_and_gateway();
  timeline.check_nothing_got_out();
}

}  // namespace
}  // namespace space::test
