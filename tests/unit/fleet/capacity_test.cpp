#include "tests/unit/fleet/reviewed.hpp"

namespace space::test {
namespace {

constexpr std::string_view kFour = "sandboxes: {dev: {template: tiny, count: 4}}";

void give_node(Reviewed& reviewed, Bytes memory, Bytes memory_of_others = {}) {
  reviewed.node().node.capacity = {32, memory, Bytes::gib(500)};
  reviewed.node().other_fleets = {.memory = memory_of_others};
  reviewed.plan_again();
}

TEST_CASE("a pool needs its warm members and a stopped sandbox its disk") {
  Reviewed reviewed(kFour, R"(
    pools: {agents: {template: tiny, warm: 2, max: 50, cpus: 2}}
    sandboxes: {dev: {template: tiny, count: 4, state: stopped}, paused: {template: tiny, state: paused}})");
  CHECK_THAT(reviewed.text(), contains("Capacity: needs 5 CPUs (+1), 1.5GiB memory (-512MiB), 28GiB disk (+12GiB).\n"));

  give_node(reviewed, Bytes::gib(64), Bytes::gib(1));
  CHECK_THAT(reviewed.text(), contains("Capacity: 5 of 32 CPUs (+1), 1.5GiB of 64GiB memory (-512MiB), 28GiB of 500GiB "
                                       "disk (+12GiB). Other fleets need 1GiB memory.\n"));
}

TEST_CASE("added need is refused only where it does not fit beside the other fleets") {
  Reviewed reviewed(kFour, "sandboxes: {dev: {template: tiny, count: 6}}");
  give_node(reviewed, Bytes::gib(3));
  CHECK(reviewed.review().fits());

  give_node(reviewed, Bytes::gib(3), Bytes::mib(128));
  const Error error = error_of([&] { planner::require_capacity(reviewed.review()); });
  CHECK(error.code() == "no_capacity");
  CHECK(error.cause() ==
        "the fleet would need 3GiB memory (+1GiB), and its node has 3GiB, of which other fleets need 128MiB");
  CHECK_THAT(reviewed.text(), contains("It does not fit, so apply will refuse."));
}

TEST_CASE("a fleet that is too large already may shrink, stay, or grow where there is room") {
  for (const char* after :
       {"sandboxes: {dev: {template: tiny, count: 3}}", "sandboxes: {other: {template: tiny, count: 4}}",
        "sandboxes: {dev: {template: tiny, count: 4, cpus: 2}}"}) {
    Reviewed reviewed(kFour, after);
    give_node(reviewed, Bytes::gib(1));
    CHECK(reviewed.review().fits());
  }
}

TEST_CASE("a need beyond any number is refused, and does not wrap around") {
  std::string pools = "pools:\n";
  for (int index = 0; index < 50; ++index) {
    pools += "  p" + std::to_string(index) + ": {template: tiny, warm: 100000, disk: 4096GiB}\n";
  }
  Reviewed reviewed("", pools);
  give_node(reviewed, Bytes::gib(1));

  CHECK(reviewed.json()["capacity"]["disk"]["after"] == INT64_MAX);
  CHECK(reviewed.json()["capacity"]["disk"]["refused"] == true);
}

}  // namespace
}  // namespace space::test
