#include "planner/history/comparison.hpp"

#include <fmt/core.h>

#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using Lines = std::vector<std::string>;

Lines net_of(const Lines& reports, bool backwards = false) {
  planner::NetChanges net;
  for (const std::string& report : reports) net.add(Json::parse(report));
  Lines lines;
  for (const planner::Difference& found : net.resources(backwards)) {
    lines.push_back(fmt::format("{} {} {}>{}{}", found.action, found.name, found.before["cpus"].dump(),
                                found.after["cpus"].dump(), found.moved_from ? " from " + *found.moved_from : ""));
  }
  return lines;
}

// No CPUs stand for no sandbox.
std::string change(std::string_view action, std::string_view name, int before, int after) {
  const auto side = [](int cpus) { return cpus == 0 ? "null" : fmt::format(R"({{"cpus":{}}})", cpus); };
  return fmt::format(R"({{"changes":[{{"action":"{}","address":"sandbox.{}","before":{},"after":{}}}]}})", action, name,
                     side(before), side(after));
}

TEST_CASE("comparing revisions leaves out what was undone, but not a new disk") {
  CHECK(net_of({change("create", "a", 0, 1), change("update", "a", 1, 2)}) == Lines{"create sandbox.a null>2"});
  CHECK(net_of({change("create", "a", 0, 1), change("delete", "a", 1, 0)}).empty());
  CHECK(net_of({change("update", "a", 1, 2), change("update", "a", 2, 1)}).empty());
  CHECK(net_of({change("delete", "a", 1, 0), change("create", "a", 0, 1)}) == Lines{"replace sandbox.a 1>1"});
  CHECK(net_of({change("create", "a", 0, 1)}, true) == Lines{"delete sandbox.a 1>null"});
}

TEST_CASE("comparing revisions follows a move") {
  const std::string move = R"({"moves":[{"from":"sandbox.a","to":"sandbox.b"}]})";
  CHECK(net_of({move}) == Lines{"move sandbox.b null>null from sandbox.a"});
  const Lines around{change("update", "a", 1, 2), move, change("update", "b", 2, 3)};
  CHECK(net_of(around) == Lines{"update sandbox.b 1>3 from sandbox.a"});
  CHECK(net_of(around, true) == Lines{"update sandbox.a 3>1 from sandbox.b"});
  CHECK(net_of({change("delete", "b", 4, 0), move}) ==
        Lines{"delete sandbox.b 4>null", "move sandbox.b null>null from sandbox.a"});
}

}  // namespace
}  // namespace space::test
