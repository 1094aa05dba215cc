#include <fmt/core.h>

#include <algorithm>

#include "agent/journal/journal.hpp"
#include "agent/journal/recorder.hpp"
#include "planner/state/session.hpp"
#include "tests/e2e/audit/fixtures.hpp"
#include "tests/kit/catch.hpp"

// The real CLI, agent and database. The test takes the gateway's place at its journal.
namespace space::test {
namespace {

using policy::Outcome;

constexpr int64_t kDay = 86'400'000'000;
constexpr std::string_view kFleet = "egress: {web: {allow: [good.test]}}\n";

fs::path journal_of(const Home& home, const std::string& fleet = "test") {
  const fs::path path = home.agent_data() / "gateways" / fleet / journal::kJournalFile;
  make_folders(path.parent_path());
  journal::Ring::create(path, journal::kMaxCapacity);
  return path;
}

void append(const fs::path& path, std::string_view line) {
  REQUIRE(journal::Writer(journal::Ring::open(path)).append("test", 1, line));
}

void record(const fs::path& path, const policy::Event& event, const std::string& address = "sandbox.dev",
            int days_ago = 0) {
  wire::AuditEntry entry = journal::entry_of(event, "id-" + address, address);
  entry.time -= days_ago * kDay;
  journal::Recorder(journal::Ring::open(path)).record_refusal(entry);
}

policy::Event refused(std::string path, std::string host = "other.test") {
  return {"http", std::move(host), 80, "GET", std::move(path), Outcome::kUnlisted};
}

std::string ask(const Home& home, const std::string& sql) {
  std::vector<planner::Row> rows;
  planner::Session(home.database_url()).write([&](const planner::Query& query) { rows = query(sql, {}); });
  return rows.empty() ? "" : join(rows.front(), " ");
}

std::string stored(const Home& home) {
  return ask(home, "SELECT string_agg(path, ' ' ORDER BY time) FROM space.audit");
}

// The server's first round is at its start.
void record_and_restart(const Home& home, const std::string& path) {
  home.kill_server();
  record(journal_of(home), refused(path));
  home.checked({"ls"});
  wait_until("the first round", [&] { return stored(home) == path; });
}

TEST_CASE("the embedded server moves entries with no command") {
  const Home home(Environment{{"SPACE_ACCEL", "none"}});
  home.apply(kFleet);

  record_and_restart(home, "/alone");

  CHECK(audit(home).size() == 1);
}

TEST_CASE("slow: the embedded server goes on moving entries, from a new agent too") {
  const Home home(Environment{{"SPACE_ACCEL", "none"}});
  home.apply(kFleet);
  record_and_restart(home, "/first");
  const pid_t server = home.server_pid();
  home.kill_agent();
  home.checked({"ls"});

  record(home.agent_data() / "gateways/test" / journal::kJournalFile, refused("/second"));

  wait_until("the next round", [&] { return stored(home) == "/first /second"; });
  CHECK(home.server_pid() == server);
}

TEST_CASE("space audit filters and exports the entries of every fleet") {
  const Home home(Environment{{"SPACE_ACCEL", "none"}});
  CHECK(audit(home).empty());
  home.apply(kFleet);
  const fs::path path = journal_of(home);
  record(path, refused("/expired"), "sandbox.dev", 91);
  record(path, refused("/old"), "sandbox.dev", 89);
  record(path,
         {"https", "api.good.test", 443, "POST", "/use", Outcome::kAllowed, "egress.web", "*.good.test",
          "credential.api", "allowed"},
         "sandbox.ci[0]");
  record(path, {"https", "good.test", 443, "GET", "/denied", Outcome::kDenied}, "sandbox.ci[1]");
  record(journal_of(home, "second"), refused("/'); DROP TABLE space.audit; --", "=cmd"), "pool.agents");

  const Json::Array all = audit(home);
  REQUIRE(column(all, "path") == "/old /use /denied /'); DROP TABLE space.audit; --");
  Json use = all[1];
  for (const char* varying : {"time", "journal"}) use.erase(varying);
  CHECK(use == Json::parse(R"({
    "address": "sandbox.ci[0]", "count": 1, "credential": "credential.api", "fleet": "test", "host": "api.good.test",
    "method": "POST", "node": "local", "number": 3, "outcome": "allowed", "path": "/use", "policy": "egress.web",
    "port": 443, "protocol": "https", "reason": "allowed", "rule": "*.good.test", "sandbox_id": "id-sandbox.ci[0]"})"));

  const auto paths = [&](Arguments filters) {
    filters.insert(filters.end(), {"--fleet", "test"});
    return column(audit(home, filters), "path");
  };
  CHECK(paths({"--sandbox", "sandbox.ci"}) == "/use /denied");
  CHECK(paths({"--sandbox", "ci[1]"}) == "/denied");
  CHECK(paths({"--sandbox", "id-sandbox.dev"}) == "/old");
  CHECK(paths({"--sandbox", "%' OR true --"}).empty());
  CHECK(paths({"--credential", "api"}) == "/use");
  CHECK(paths({"--host", "GOOD.test."}) == "/denied");
  CHECK(paths({"--host", "*.good.test"}) == "/use");
  CHECK(paths({"--outcome", "refused"}) == "/old /denied");
  CHECK(paths({"--outcome", "unlisted"}) == "/old");
  CHECK(paths({"--since", "2d"}) == "/use /denied");
  CHECK(paths({"--since", all[1]["time"].as_string(), "--until", all[2]["time"].as_string()}) == "/use");
  CHECK(paths({"--limit", "2"}) == "/use /denied");

  CHECK_THAT(home.checked({"audit"}), contains(" second pool.agents/id-pool.agents unlisted http GET =cmd:80/"));
  CHECK(home.checked({"audit", "--format", "jsonl", "--limit", "1"}) == all[3].dump() + "\n");
  const std::string csv = home.checked({"audit", "--format", "csv"});
  const Spawn read_csv{.argv = {"python3", "-c",
                                "import csv, sys; print(*(row['host'] for row in csv.DictReader(open(sys.argv[1]))))",
                                home.scratch() / "audit.csv"}};
  write_file(home.scratch() / "audit.csv", csv);
  CHECK(run_checked(read_csv, 120s) == "other.test api.good.test good.test '=cmd\n");

  for (const Arguments& wrong : {Arguments{"audit", "--since", "lately"}, Arguments{"audit", "--limit", "0"},
                                 Arguments{"audit", "--outcome", "fine"}, Arguments{"audit", "--fleet", "../x"}}) {
    const Finished finished = home.space(wrong);
    CHECK(finished.exit_code == 1);
    CHECK_THAT(finished.err, contains(wrong[1]));
  }
}

TEST_CASE("entries reach the database at apply, destroy and local down, and not at plan or drift") {
  const Home home(Environment{{"SPACE_ACCEL", "none"}});
  home.apply(kFleet);
  const fs::path path = journal_of(home);
  record(path, refused("/1"));
  home.checked({"plan"});
  home.checked({"drift"});
  CHECK(stored(home).empty());
  home.apply(kFleet);
  CHECK(stored(home) == "/1");
  record(path, refused("/2"));
  home.checked({"destroy", "--auto-approve"});
  CHECK(stored(home) == "/1 /2");
  record(path, refused("/3"));
  home.kill_agent();
  home.checked({"local", "down"});
  CHECK(journal::Journal(journal::Ring::open(path)).empty());

  // Without its folder, the node is one that this home cannot start.
  fs::rename(home.agent_data(), home.scratch() / "away");
  const Finished away = home.space({"audit", "--format", "json"});
  CHECK(away.exit_code == 0);
  CHECK(column(Json::parse(away.out).items(), "path") == "/1 /2 /3");
  CHECK_THAT(away.err, contains("warning: node local may have audit entries that the database lacks"));
}

TEST_CASE("each entry is stored once, whatever fails between the node and the database") {
  Home home(Environment{{"SPACE_ACCEL", "none"}});
  home.apply(kFleet);
  const fs::path path = journal_of(home);
  record(path, refused("/1"));
  append(path, "audit {\"torn\n");
  append(path, "audit {\"time\": 1, \"path\": \"\\u0000\"}\n");
  record(path, refused("/2"));
  const std::string uncommitted = read_file(path);

  ask(home, "ALTER TABLE space.audit ADD CONSTRAINT closed CHECK (false)");
  CHECK_THAT(home.space({"audit"}).err, contains("warning: the audit journal of fleet test on node local stays there"));
  ask(home, "ALTER TABLE space.audit DROP CONSTRAINT closed");
  CHECK_THAT(home.space({"audit"}).err, contains("had 2 torn lines"));
  CHECK(stored(home) == "/1 /2");

  // As if the node had never heard of the commit.
  write_file(path, uncommitted);
  record(path, refused("/3"));
  CHECK(column(audit(home), "path") == "/1 /2 /3");

  append(journal_of(home, "newer"), "expiry {}\n");
  write_file(journal_of(home, "damaged"), "nonsense");
  constexpr int kMany = 9000;
  {
    journal::Recorder recorder(journal::Ring::open(path));
    for (int count = 0; count < kMany; ++count)
      recorder.record_refusal(journal::entry_of(refused("/"), "id", "pool.a"));
  }
  Started rival = home.start({"audit", "--limit", "1"});
  const Finished many = home.space({"audit", "--sandbox", "pool.a", "--format", "jsonl"});
  CHECK(rival.finish().exit_code == 0);
  CHECK(std::ranges::count(many.out, '\n') == kMany);
  CHECK(ask(home, "SELECT count(*), max(number) FROM space.audit") == fmt::format("{} {}", kMany + 3, kMany + 5));
  CHECK_THAT(many.err, contains("the kind \"expiry\"") && contains("upgrade space") && contains("is damaged"));
  CHECK_FALSE(journal::Journal(journal::Ring::open(journal_of(home, "newer"))).empty());
}

TEST_CASE("a suggestion for a pool leaves out what the operator denies, and takes a name that is free") {
  Home home(Environment{{"SPACE_ACCEL", "none"}});
  write_file(home.scratch() / "operator.yaml", "version: 1\ndeny: [banned.test]\n");
  home.environment()["SPACE_OPERATOR_FILE"] = home.scratch() / "operator.yaml";
  home.apply(R"(
    templates: {tiny: {from: {builtin: busybox}}}
    egress: {agents-suggested: {allow: [good.test]}}
    pools: {agents: {template: tiny, warm: 1, egress: agents-suggested}}
    sandboxes: {closed: {template: tiny}})");
  const fs::path path = journal_of(home);
  record(path, refused("/", "banned.test"), "pool.agents");
  record(path, refused("/new"), "pool.agents");
  record(path, refused("/stale"), "pool.agents", 8);
  record(path, refused("/another"), "sandbox.other");

  CHECK_THAT(home.checked({"egress", "suggest", "pool.agents"}),
             contains("  agents-suggested-2:\n") && contains(R"(paths: ["/new"])") &&
                 contains("#   GET banned.test:80/: denied by operator"));
  CHECK_THAT(home.checked({"egress", "suggest", "pool.agents", "--since", "9d"}), contains(R"(["/new", "/stale"])"));
  CHECK_THAT(home.space({"egress", "suggest", "closed"}).err, contains("has no egress policy"));
  CHECK_THAT(home.space({"egress", "suggest", "pool.agnets"}).err, contains("did you mean pool.agents?"));
  CHECK_THAT(home.space({"egress", "suggest", "egress.agents-suggested"}).err, contains("is not a sandbox"));
  CHECK(home.json({"egress", "log"}) == Json::array());
}

}  // namespace
}  // namespace space::test
