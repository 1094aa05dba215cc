#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "agent/firecracker/calls.hpp"
#include "support/base/files.hpp"
#include "support/base/process.hpp"
#include "support/base/program.hpp"
#include "support/base/text.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using namespace agent::firecracker;
using Faults = std::vector<std::string>;

// A release's archive has it beside the program.
std::optional<fs::path> find_specification() {
  if (const auto named = setting("SPACE_FIRECRACKER_SPEC")) return *named;
  const auto program = find_program(setting("SPACE_FIRECRACKER").value_or("firecracker"));
  if (!program) return std::nullopt;
  const fs::path folder = fs::canonical(*program).parent_path();
  for (const std::string& name : list_folder(folder)) {
    if (name.starts_with("firecracker_spec-")) return folder / name;
  }
  return std::nullopt;
}

// The part of Swagger 2 that Firecracker's file uses. It also refuses what is unknown or deprecated.
class Specification {
 public:
  explicit Specification(const fs::path& file) : root_(YAML::LoadFile(file)) {}

  Faults faults_of(const ApiCall& call) const {
    for (const auto& path : root_["paths"]) {
      const auto pattern = path.first.as<std::string>();
      const size_t variable = pattern.find('{');
      const bool fits =
          variable == std::string::npos ? pattern == call.path : call.path.starts_with(pattern.substr(0, variable));
      const YAML::Node operation = path.second[to_lower(call.method)];
      if (fits && operation) return faults_of_body(operation, call.body);
    }
    return {"no such operation"};
  }

 private:
  Faults faults_of_body(const YAML::Node& operation, const Json& body) const {
    for (const auto& parameter : operation["parameters"]) {
      if (parameter["in"].as<std::string>() != "body") continue;
      Faults faults;
      check(parameter["schema"], body, "body", faults);
      return faults;
    }
    return body.is_null() ? Faults() : Faults{"it takes no body"};
  }

  void check(const YAML::Node& schema, const Json& value, const std::string& place, Faults& faults) const {
    if (schema["$ref"]) {
      return check(root_["definitions"][fs::path(schema["$ref"].as<std::string>()).filename().string()], value, place,
                   faults);
    }
    const auto require = [&](bool holds, std::string_view fault) {
      if (!holds) faults.push_back(fmt::format("{} {}", place, fault));
      return holds;
    };
    static const std::map<std::string, Json::Type> types{{"object", Json::Type::kObject},
                                                         {"string", Json::Type::kString},
                                                         {"integer", Json::Type::kInteger},
                                                         {"boolean", Json::Type::kBool}};
    if (!require(value.type() == types.at(schema["type"].as<std::string>()), "has another type")) return;
    if (schema["minimum"]) require(value.as_integer() >= schema["minimum"].as<int64_t>(), "is too small");
    if (schema["maximum"]) require(value.as_integer() <= schema["maximum"].as<int64_t>(), "is too large");
    if (schema["enum"]) {
      require(std::ranges::count(schema["enum"].as<Faults>(), value.as_string()) == 1, "is not among the choices");
    }
    if (!value.is_object()) return;
    for (const auto& name : schema["required"]) {
      require(value.find(name.as<std::string>()) != nullptr, "lacks " + name.as<std::string>());
    }
    for (const auto& [name, member] : value.members()) {
      const YAML::Node property = schema["properties"][name];
      if (!require(property.IsDefined(), "has an unknown " + name)) continue;
      require(to_lower(property["description"].as<std::string>("")).find("deprecated") == std::string::npos,
              "has a deprecated " + name);
      check(property, member, fmt::format("{}.{}", place, name), faults);
    }
  }

  YAML::Node root_;
};

Json body_for(const std::vector<ApiCall>& calls, std::string_view path) {
  return std::ranges::find(calls, path, &ApiCall::path)->body;
}

TEST_CASE("every call fits Firecracker's own specification") {
  const auto file = find_specification();
  if (!file) {
    WARN("SKIPPED: no firecracker_spec-*.yaml lies beside firecracker, and SPACE_FIRECRACKER_SPEC is not set");
    return;
  }
  const Specification specification(*file);
  const std::vector<std::vector<ApiCall>> lists{
      boot_calls({.cpus = 3, .memory = Bytes::mib(129), .tap = "tap0"}),
      boot_calls({.cpus = 32, .memory = Bytes::gib(1024), .tap = "tap0", .rates = {Bytes(), 0, Bytes()}}),
      restore_calls(),
      {state_call(), pause_call(), resume_call(), reset_vsock_call(), save_call()}};
  for (const auto& calls : lists) {
    for (const ApiCall& call : calls) {
      CAPTURE(to_json(call));
      CHECK(specification.faults_of(call).empty());
    }
  }

  // So the check can fail.
  CHECK(specification.faults_of({"POST", "/vm", {}}) == Faults{"no such operation"});
  CHECK(specification.faults_of({"PATCH", "/vm", Json::parse(R"({"state": "Running"})")}) ==
        Faults{"body.state is not among the choices"});
  CHECK(specification.faults_of({"PUT", "/machine-config", Json::parse(R"({"vcpu_count": 33, "x": 1})")}) ==
        Faults{"body lacks mem_size_mib", "body.vcpu_count is too large", "body has an unknown x"});
}

TEST_CASE("a VM gets its flushes, its rate limits and a balloon") {
  const auto calls = boot_calls({.rates = {.disk = Bytes::mib(10), .disk_operations = 500, .network = Bytes()}});

  CHECK(body_for(calls, "/drives/disk")["cache_type"] == "Writeback");
  CHECK(body_for(calls, "/drives/disk")["rate_limiter"] == Json::parse(R"({
    "bandwidth": {"size": 2097152, "refill_time": 200}, "ops": {"size": 100, "refill_time": 200}})"));
  CHECK(body_for(calls, "/network-interfaces/nic")["tx_rate_limiter"] == Json::object());
  CHECK(body_for(calls, "/balloon")["free_page_reporting"] == Json(true));
}

}  // namespace
}  // namespace space::test
