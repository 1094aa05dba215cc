#include <fmt/core.h>

#include <algorithm>

#include "agent/wire/exec_client.hpp"
#include "server/runtime/suspension.hpp"
#include "support/base/text.hpp"
#include "tests/e2e/harness/s3_server.hpp"
#include "tests/e2e/suspension/fixtures.hpp"

namespace space::test {
namespace {

// Gives a node the fleet's store and key, as joining it will.
void share_shelves(const wire::Endpoint& from, const wire::Endpoint& to) {
  wire::AgentClient source(from);
  wire::GoalBatch batch;
  for (const wire::ResourceReport& resource : source.report("test").resources) {
    if (resource.kind == "store" || resource.kind == "key") batch.goals.push_back(source.goal_of("test", resource.id));
  }
  const auto require_done = [](const wire::GoalEvent& event) {
    if (event.failure) FAIL(event.failure->cause);
  };
  wire::AgentClient(to).reach("test", batch, require_done, {});
}

// As `space exec` does.
std::string shell_on(const http::Send& node, const std::string& id, const std::string& script) {
  const Deadline deadline(10min);
  wire::GuestProcess process(wire::awaiting_wake(wire::call_over_http(node, wire::relay_path(id))),
                             {.argv = {"sh", "-c", script}}, deadline);
  std::string out;
  for (guest::Output output; !output.exit; out += output.out) output = process.read(deadline);
  return std::string(trim(out));
}

TEST_CASE("slow: a process that is suspended on one agent goes on counting on another, which lacks the template") {
  if (!TestS3::is_installed()) return;
  const TestS3 s3;
  const Home first(TestS3::environment());
  const Home second(TestS3::environment());
  first.apply(
      with_dev("store: main, key: main", fmt::format("stores: {{main: {}}}\n{}", s3.store(), key_in_file(first))));
  second.apply("egress: {unused: {allow: [site.test]}}");
  Work work(first);
  const std::string hashes = shell(first, Work::kHashes);

  const wire::Endpoint local = agent_of(first);
  wire::Endpoint other = agent_of(second);
  other.name = "other";
  server::Databases databases(first.database_url());
  server::Nodes nodes([&] { return std::vector{local, other}; });
  const std::string id = first.sandbox(kDev)["id"].as_string();
  const auto located = [&] { return server::locate(databases, {.role = server::Role::kAdmin}, id); };

  CHECK(error_of([&] { move_sandbox(databases, nodes, located(), "other", {}); }).code() == "cannot_move");
  CHECK(state_of(first) == "running");
  share_shelves(local, other);
  move_sandbox(databases, nodes, located(), "other", {});
  CHECK(located().node == "other");
  CHECK(error_of([&] { wire::AgentClient(local).goal_of("test", id); }).code() == "not_found");
  CHECK(sandbox_subvolumes(first).empty());
  CHECK(shell_on(nodes.sender("other"), id, fmt::format("{}; {}", Work::kNextCount, Work::kHashes)) == "2\n" + hashes);

  // A server dies on the way back, once the old node has given it up.
  suspend_sandbox(databases, nodes, located(), {});
  {
    const Frozen other_server(first.server_pid());
    databases.run("UPDATE space.archives SET moving_from = 'other', moving_to = 'local' WHERE id = $1", {id});
    const wire::SuspensionClient old_node(nodes.sender("other"));
    old_node.give_up(id);
    CHECK(error_of([&] { old_node.wake(id); }).code() == "moving");
    finish_moves(databases, nodes, {});
  }
  CHECK(located().node == "local");
  CHECK(sandbox_subvolumes(second).empty());
  CHECK(is_settled(first));

  // State that has lost its row learns of the suspension again.
  first.checked({"suspend", kDev});
  databases.run("DELETE FROM space.archives", {});
  CHECK(first.json({"suspend", kDev})["suspended"] == Json(true));

  // Its new agent is killed when the VM has started, and the sandbox is not yet noted as made.
  first.checked({"wake", kDev});
  first.kill_agent();
  Json record = last_record(first, id);
  Json facts = record["facts"];
  Json suspension = facts["suspension"];
  suspension.set("phase", "arriving");
  facts.set("suspension", suspension);
  facts.erase("machine_id");
  record.set("facts", facts);
  const fs::path records = first.agent_data() / "records.jsonl";
  write_file(records, read_file(records) + record.dump() + '\n');
  await_state(first, "suspended");
  CHECK(shell(first, fmt::format("{}; {}", Work::kNextCount, Work::kHashes)) == "3\n" + hashes);
  wait_until("one archive is left", [&] {
    return std::ranges::count_if(s3.objects(),
                                 [&](const std::string& name) { return name.find(id) != std::string::npos; }) == 1;
  });
}

}  // namespace
}  // namespace space::test
