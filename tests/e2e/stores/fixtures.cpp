#include "tests/e2e/stores/fixtures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "support/base/text.hpp"

namespace space::test {

Environment without_vms() {
  Environment environment = TestS3::environment();
  environment["SPACE_ACCEL"] = "none";
  return environment;
}

std::string new_key_line() { return to_hex(random_bytes(32)) + '\n'; }

std::string refusal_of(const Home& home, const Arguments& arguments) {
  const Finished run = home.space(arguments);
  INFO(run.out << run.err);
  REQUIRE(run.exit_code == 1);
  return run.err;
}

std::string failed_apply(const Home& home, std::string_view manifest) {
  home.write_manifest(manifest);
  const Finished run = home.space({"apply", "--auto-approve"});
  INFO(run.out << run.err);
  REQUIRE(run.exit_code == 1);
  return run.out + run.err;
}

void wait_for_drift(const Home& home, const std::string& text) {
  wait_until(text.empty() ? "the end of all drift" : "drift that says " + text, [&] {
    const Finished drift = home.space({"drift"});
    if (text.empty() ? drift.exit_code == 0 : drift.exit_code == 2 && drift.out.find(text) != std::string::npos)
      return true;
    Deadline(1s).pause(250ms);
    return false;
  });
}

Lines listed_keys(const Home& home) {
  const Json listed = home.json({"key", "ls"});
  Lines lines;
  for (const Json& each : listed.items()) {
    const bool is_vaults = each["wrapped_by"].as_string().starts_with("vault_transit:");
    lines.push_back(fmt::format("{} {}{} {}", each["for"].as_string(),
                                each["key"].is_null() ? "-" : each["key"].as_string(),
                                is_vaults ? ' ' + each["version"].as_string() : "", each["status"].as_string()));
  }
  std::ranges::sort(lines);
  return lines;
}

AgentShelves::AgentShelves(const Home& home, wire::Operator terms)
    : shelves_(home.agent_data(), [terms = std::move(terms)] { return terms; }) {
  for (const auto& [name, value] : TestS3::environment()) setenv(name.c_str(), value.c_str(), 1);
}

keys::Shelf AgentShelves::open(const std::string& store, const std::string& key) {
  return shelves_.open("test", id_of(store), id_of(key));
}

std::string AgentShelves::id_of(const std::string& address) {
  std::string found;
  for (const auto& [id, entry] : shelves_.book().all()) {
    if (entry.fleet == "test" && entry.address == address && (found.empty() || !entry.retired)) found = id;
  }
  REQUIRE(found.empty() == address.empty());
  return found;
}

}  // namespace space::test
