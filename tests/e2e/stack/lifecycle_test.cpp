#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "support/base/text.hpp"
#include "support/crypto/certificates.hpp"
#include "support/http/client.hpp"
#include "tests/e2e/harness/leftovers.hpp"
#include "tests/e2e/stack/fixtures.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

size_t count_in(const std::string& text, const std::string& part) {
  return std::ranges::count_if(split(text, '\n'), [&](auto line) { return line.find(part) != std::string_view::npos; });
}

Process process_of(const Json& part) {
  return Process::adopt(identify_process(static_cast<pid_t>(part["pid"].as_integer())).value()).value();
}

TEST_CASE("status starts nothing, plan starts the database, and apply the agent and the server") {
  const Home home(without_vms());
  home.write_manifest(kOneSandbox);

  CHECK(status_of(home)["running"] == Json(false));
  CHECK_THAT(home.space({"local", "down"}).err, contains("Nothing is running"));
  CHECK_FALSE(fs::exists(home.path()));

  CHECK_THAT(home.checked({"plan"}), contains(home.path()));
  CHECK(status_of(home)["database"]["running"] == Json(true));
  CHECK(status_of(home)["agent"]["running"] == Json(false));
  CHECK(status_of(home).find("server")->is_null());

  home.apply(kOneSandbox);
  const Json status = status_of(home);
  CHECK(status["running"] == Json(true));
  CHECK(status["agent"]["driver"] == Json("none"));
  CHECK(status["server"].as_string().starts_with("https://127.0.0.1:"));
  CHECK_THAT(read_file(status["ca"].as_string()), contains("BEGIN CERTIFICATE"));
  CHECK_THAT(home.checked({"local", "status"}), contains(fmt::format("running (pid {})", home.agent_pid())));

  home.checked({"local", "down"});
  home.checked({"local", "down"});
  CHECK(status_of(home)["running"] == Json(false));
  CHECK(services_in(home.path()).empty());
}

TEST_CASE("the home is private, and the agent answers only the home's own client certificate") {
  const Home home(without_vms());
  home.apply(kOneSandbox);
  const std::string url = status_of(home)["agent"]["url"].as_string();
  const auto pem = [&](const char* name) { return read_file(home.path() / "tls" / name); };
  const auto ask = [&](const std::string& certificate, const std::string& key) {
    return http::Client({.origin = url, .tls = {pem("ca.pem"), certificate, key}}).send({.target = "/v1/node"}).status;
  };
  const auto foreign =
      crypto::issue_certificate(crypto::make_authority("other", 1h), {.role = crypto::Role::kClient, .name = "client"});

  CHECK(url.starts_with("https://127.0.0.1:"));
  CHECK(ask(pem("client.pem"), pem("client.key")) == 200);
  CHECK(error_of([&] { ask("", ""); }).code() == "unreachable");
  CHECK(error_of([&] { ask(foreign.certificate, foreign.key); }).code() == "unreachable");
  CHECK(fs::status(home.path()).permissions() == fs::perms::owner_all);
  const std::string query = "select current_setting('listen_addresses'), current_setting('fsync')";
  CHECK(run_checked({.argv = {"psql", "-XAt", "-c", query, home.database_url()}}, 3min) == "|on\n");
}

TEST_CASE("two homes, one with a long and odd path, do not disturb each other") {
  const Home first(without_vms());
  Home second(without_vms());
  second.environment()["SPACE_HOME"] = second.scratch() / ("it's, a \"home\" 100% " + std::string(150, 'x'));
  first.apply(kOneSandbox);
  second.write_manifest(kOneSandbox);
  CHECK(has_changes(second));
  second.apply(kOneSandbox);
  const Json before = status_of(second);

  first.checked({"destroy", "--auto-approve"});
  first.checked({"local", "down"});

  CHECK(status_of(second) == before);
  CHECK_FALSE(has_changes(second));
}

TEST_CASE("commands that start at once share one database, one agent and one server") {
  Home home(without_vms());
  std::vector<Started> applies;
  for (const std::string name : {"a", "b", "c", "d"}) {
    home.write(name + "/fleet.yaml",
               fmt::format("version: 1\nfleet: {}\negress: {{web: {{allow: [a.test]}}}}\n", name));
    applies.push_back(home.start({"apply", name, "--auto-approve"}));
  }

  for (Started& apply : applies) {
    const Finished finished = apply.finish();
    INFO(finished.err);
    CHECK(finished.exit_code == 0);
  }
  CHECK(count_in(read_file(home.path() / "postgres.log"), "starting PostgreSQL") == 1);
  CHECK(count_in(read_file(home.path() / "agent.jsonl"), "url") == 1);
  CHECK(count_in(read_file(home.path() / "server.jsonl"), "url") == 1);
}

TEST_CASE("a start that is killed half-way is finished by the next command") {
  const std::string reached = GENERATE("postgres/data.new", "postgres.log", "agent.jsonl", "agent", "server.log");
  INFO("killed once it had made " << reached);
  Home home(without_vms());
  home.write_manifest(kOneSandbox);
  Started first = home.start({"apply", "--auto-approve"});
  while (!fs::exists(home.path() / reached) && !first.process.wait(1ms)) {
  }
  first.process.kill();

  home.checked({"apply", "--auto-approve"});

  CHECK_FALSE(has_changes(home));
  home.checked({"local", "down"});
  CHECK(services_in(home.path()).empty());
}

TEST_CASE("a killed agent and database come back, though other processes now have their pids") {
  const Home home(without_vms());
  home.apply(kOneSandbox);
  const Json before = status_of(home);
  home.kill_server();
  process_of(before["agent"]).kill();
  process_of(before["database"]).kill();
  wait_until("the database's helpers end", [&] { return services_in(home.path()).empty(); });
  const Pipe keeps_it_waiting = Pipe::open();
  const Process bystander = Process::spawn({.argv = {"cat"}, .in = keeps_it_waiting.reader.get()});
  const fs::path pid_file = home.path() / "postgres/data/postmaster.pid";
  const std::string stale = read_file(pid_file);
  write_file(pid_file, std::to_string(bystander.pid()) + stale.substr(stale.find('\n')));
  Json record = Json::parse(read_file(home.path() / "agent.jsonl"));
  record.set("process", to_json(ProcessIdentity{bystander.pid(), bystander.identity().start_time, "an earlier boot"}));
  write_file(home.path() / "agent.jsonl", record.dump());

  CHECK(status_of(home)["running"] == Json(false));
  home.checked({"local", "down"});
  CHECK_FALSE(has_changes(home));

  CHECK(status_of(home)["agent"]["running"] == Json(true));
  CHECK(bystander.alive());
}

TEST_CASE("down powers the VMs off even after the agent was killed, and keeps their files") {
  const Home home;
  home.apply(kOneSandbox);
  REQUIRE(home.exec("sandbox.dev", "echo kept > /root/note").exit_code == 0);
  const Process vm = process_of(home.sandbox("sandbox.dev"));
  home.kill_agent();

  home.checked({"local", "down"});

  CHECK_FALSE(vm.alive());
  CHECK(services_in(home.path()).empty());
  CHECK(mounts_in(home.path()).empty());
  home.checked({"apply", "--auto-approve"});
  CHECK(home.exec("sandbox.dev", "cat /root/note").out == "kept\n");
}

TEST_CASE("an agent run by hand says where it listens, and ends on SIGTERM") {
  Home home(without_vms());
  const auto authority = crypto::make_authority("test", 1h);
  const auto server = crypto::issue_certificate(authority, {.name = "agent", .hosts = {"127.0.0.1"}});
  const auto client = crypto::issue_certificate(authority, {.role = crypto::Role::kClient, .name = "client"});
  home.write("ca.pem", authority.certificate);
  home.write("agent.pem", server.certificate);
  home.write("agent.key", server.key);
  home.write("empty.pem", "");
  const auto arguments = [](const char* ca, const char* listen) -> Arguments {
    return {"agent", "--data",     "data",      "--listen",  listen,     "--tls-ca",
            ca,      "--tls-cert", "agent.pem", "--tls-key", "agent.key"};
  };
  CHECK_THAT(home.space(arguments("empty.pem", "127.0.0.1:0")).err, contains("empty.pem is empty"));
  CHECK_THAT(home.space(arguments("ca.pem", "127.0.0.1")).err, contains("ADDRESS:PORT"));

  Started agent = home.start(arguments("ca.pem", "127.0.0.1:0"));
  wait_until("the agent listens", [&] { return agent.out().ends_with('\n') || !agent.process.alive(); });
  const http::Client caller({.origin = Json::parse(agent.out())["url"].as_string(),
                             .tls = {authority.certificate, client.certificate, client.key}});

  CHECK(caller.send({.target = "/v1/node"}).status == 200);
  CHECK(home.space(arguments("ca.pem", "127.0.0.1:0")).exit_code == 1);
  agent.process.signal(SIGTERM);
  CHECK(agent.finish().exit_code == 0);
}

}  // namespace
}  // namespace space::test
