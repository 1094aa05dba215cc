#include "providers/sandbox/sandbox.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "providers/sandbox/machine.hpp"
#include "providers/sdk/types.hpp"
#include "support/base/text.hpp"

namespace space::providers {
namespace {

constexpr size_t kLongestLabel = 63;

// A DNS label: sandbox.Builder_a[0] is builder-a-0.
std::string hostname_of(const Address& address) {
  const auto* index = std::get_if<int64_t>(&address.key);
  const std::string suffix = index == nullptr ? "" : fmt::format("-{}", *index);
  std::string label = to_lower(address.name).substr(0, kLongestLabel - suffix.size());
  std::ranges::replace(label, '_', '-');
  label.erase(label.find_last_not_of('-') + 1);
  return label + suffix;
}

Schema sandbox_schema() {
  std::vector<Field> fields = machine_fields();
  fields.push_back({.name = "state",
                    .type = types::choice({"running", "paused", "stopped"}, {"suspended"}),
                    .doc = "`paused` keeps its memory, and `stopped` its disk alone.",
                    .fallback = "running"});
  fields.push_back(types::count_field());
  return {.kind = "sandbox",
          .section = "sandboxes",
          .doc = "One VM, with a disk of its own.",
          .body = {std::move(fields), {"for_each", "lifecycle", "depends_on", "snapshots", "idle_suspend"}},
          .complete = inherit_from_template,
          .derived = {{"template_hash", Effect::kReplace}}};
}

class SandboxProvider final : public SchemaProvider {
 public:
  SandboxProvider() : SchemaProvider(sandbox_schema()) {}

  Json goal(const Resource& resource, const IdOf& id_of) const override {
    return to_json(wire::SandboxSpec{.machine = machine_of(resource.attributes, id_of),
                                     .state = from_json<wire::RunState>(resource.attributes["state"]),
                                     .hostname = hostname_of(resource.address)});
  }
};

}  // namespace

std::unique_ptr<Provider> sandbox_provider() { return std::make_unique<SandboxProvider>(); }

}  // namespace space::providers
