// Files that last only while a VM runs or work is under way, and that an upgrade can still come upon.
#include <unistd.h>

#include "agent/api/drivers.hpp"
#include "agent/archive/layout.hpp"
#include "agent/archive/marks.hpp"
#include "agent/lease/lease_folder.hpp"
#include "agent/network/gateway_process.hpp"
#include "agent/sandbox/vm_note.hpp"
#include "agent/snapshot/lasting_facts.hpp"
#include "agent/vm/snapshot_origin.hpp"
#include "support/base/files.hpp"
#include "support/store/folder_store.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {
namespace {

fs::path fixtures() { return source_folder() / "tests/compat/passing-1"; }
Json fixture(const fs::path& name) { return Json::parse(read_file(fixtures() / name)); }

// What was read may have gained keys.
void check_keeps(const Json& read, const Json& stored) {
  if (stored.is_object()) {
    for (const auto& [key, value] : stored.members()) {
      INFO(key);
      check_keeps(read[key], value);
    }
  } else if (stored.is_array()) {
    REQUIRE(read.items().size() == stored.items().size());
    for (size_t index = 0; index < stored.items().size(); ++index)
      check_keeps(read.items()[index], stored.items()[index]);
  } else {
    CHECK(read.dump() == stored.dump());
  }
}

TEST_CASE("a stored note of a VM, and the choice of its driver, open whole") {
  check_keeps(to_json(agent::read_vm_note(fixtures())), fixture("vm.json"));
  check_keeps(to_json(from_json<agent::DriverChoice>(fixture("accelerator.json"))), fixture("accelerator.json"));
}

TEST_CASE("a stored origin of a checkpoint opens whole") {
  check_keeps(to_json(agent::read_origin(fixtures())), fixture("origin.json"));
}

TEST_CASE("the stored facts of a rollback that is under way open whole") {
  const Json facts = fixture("rollback-facts.json");
  const auto read = agent::LastingFacts::of(facts);
  REQUIRE(read.rollback);
  check_keeps(to_json(read), facts["snapshots"]);
}

TEST_CASE("a stored ward opens whole") {
  const auto wards = agent::LeaseFolder(fixtures()).wards();
  REQUIRE(wards.size() == 1);
  const auto& [id, ward] = *wards.begin();
  check_keeps(to_json(ward), fixture("lease/wards/" + id));
}

TEST_CASE("a stored lease and a stored sweep still name their packs") {
  // A copy is new, and so has not expired.
  const TemporaryFolder copy;
  fs::copy(fixtures() / "store", copy.path(), fs::copy_options::recursive);
  for (const std::string kind : {agent::archive::kLeases, agent::archive::kSweeps}) {
    const auto marks = agent::archive::read_marks(*store::folder_store(copy.path()), kind, {});
    REQUIRE(marks.size() == 1);
    const auto& [id, packs] = *marks.begin();
    REQUIRE_FALSE(packs.empty());
    check_keeps(to_json(std::vector(packs.begin(), packs.end())), fixture(fs::path("store") / kind / id)["packs"]);
  }
}

TEST_CASE("a gateway is adopted by its stored record") {
  const TemporaryFolder gateways;
  const agent::GatewayLaunch launch{.folder = gateways.path()};
  make_folders(gateways.path() / "example");
  const auto is_adopted = [&](const Json& record) {
    write_file(gateways.path() / "example/gateway.json", record.dump());
    return agent::GatewayProcess(launch, "example").usable();
  };
  Json record = fixture("gateway.json");
  check_keeps(to_json(from_json<ProcessIdentity>(record["process"])), record["process"]);
  CHECK_FALSE(is_adopted(record));
  // This process stands for the gateway, which has long ended.
  record.set("process", to_json(identify_process(getpid())));
  CHECK(is_adopted(record));
}

}  // namespace
}  // namespace space::test
