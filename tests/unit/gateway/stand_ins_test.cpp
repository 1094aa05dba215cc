#include "agent/gateway/stand_ins.hpp"

#include <fmt/core.h>

#include "tests/kit/catch.hpp"

namespace space::gateway {
namespace {

StandIns with_raw_rules(const std::vector<std::string>& hosts) {
  policy::Policy raw{.name = "egress.raw"};
  for (const std::string& host : hosts) {
    raw.allow.push_back({.host = policy::HostPattern::parse(host), .protocol = policy::Protocol::kTcp});
  }
  StandIns stand_ins;
  stand_ins.set_policies({&raw, 1});
  return stand_ins;
}

TEST_CASE("each name that a rule for raw TCP spells out has its own address, which a new gateway knows") {
  std::vector<std::string> hosts;
  while (hosts.size() < 2000) hosts.push_back(fmt::format("db-{}.test", hosts.size()));
  StandIns first = with_raw_rules(hosts);
  const StandIns second = with_raw_rules({hosts.rbegin(), hosts.rend()});

  std::vector<std::string> found;
  found.reserve(hosts.size());
  for (const std::string& host : hosts) found.push_back(second.name_at(first.address_of(host)));
  CHECK(found == hosts);
}

TEST_CASE("no other name takes the address of one for raw TCP, and only the latest are remembered") {
  StandIns stand_ins = with_raw_rules({"db.test", "*.raw.test"});
  const auto fixed = stand_ins.address_of("db.test");
  const auto early = stand_ins.address_of("early.raw.test");
  const auto in_use = stand_ins.address_of("used.raw.test");
  size_t mistaken = 0;
  for (size_t index = 0; index < 2 * StandIns::kMaxRemembered; ++index) {
    const auto other = stand_ins.address_of(fmt::format("{}.{}.test", index, index % 2 == 0 ? "raw" : "web"));
    if (other == fixed || other == in_use || stand_ins.address_of("used.raw.test") != in_use) ++mistaken;
  }
  CHECK(mistaken == 0);
  CHECK(stand_ins.name_at(fixed) == "db.test");
  CHECK(stand_ins.name_at(in_use) == "used.raw.test");
  CHECK(stand_ins.name_at(early) != "early.raw.test");
}

}  // namespace
}  // namespace space::gateway
