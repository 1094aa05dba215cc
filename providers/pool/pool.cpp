#include "providers/pool/pool.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "providers/sandbox/machine.hpp"
#include "providers/sdk/types.hpp"

namespace space::providers {
namespace {

constexpr int64_t kMostMembers = 100'000;
constexpr int64_t kUsualMax = 100;

void complete(Json& attributes, const Value& body, Reading& reading) {
  inherit_from_template(attributes, body, reading);
  if (attributes["warm"].is_null()) return;
  const int64_t warm = attributes["warm"].as_integer();
  if (attributes["max"].is_null()) attributes.set("max", std::max(warm, kUsualMax));
  if (const int64_t max = attributes["max"].as_integer(); warm > max) {
    reading.error({body.find("max")->place(), fmt::format("warm is {}, which is above the max of {}", warm, max),
                   "raise max, or lower warm"});
  }
}

Schema pool_schema() {
  std::vector<Field> fields = machine_fields();
  // The node replaces the members that no longer fit, and the pool itself stays.
  for (Field& field : fields) field.effect = Effect::kInPlace;
  fields.push_back({.name = "warm",
                    .type = types::integer(0, kMostMembers),
                    .doc = "How many members are kept booted and ready.",
                    .fallback = 1});
  fields.push_back({.name = "max",
                    .type = types::integer(0, kMostMembers),
                    .doc = "The most members that it may have, no fewer than `warm`.",
                    .fallback_doc = fmt::format("{}, or `warm` if that is more", kUsualMax)});
  return {.kind = "pool",
          .section = "pools",
          .doc = "Identical VMs that are booted ahead of need, and replaced when they die.",
          .body = {std::move(fields), {"snapshots", "idle_suspend"}},
          .complete = complete,
          .derived = {{"template_hash", Effect::kInPlace}}};
}

class PoolProvider final : public SchemaProvider {
 public:
  PoolProvider() : SchemaProvider(pool_schema()) {}

  Json goal(const Resource& resource, const IdOf& id_of) const override {
    return to_json(wire::PoolSpec{.machine = machine_of(resource.attributes, id_of),
                                  .warm = from_json<int>(resource.attributes["warm"]),
                                  .max = from_json<int>(resource.attributes["max"])});
  }
};

}  // namespace

std::unique_ptr<Provider> pool_provider() { return std::make_unique<PoolProvider>(); }

}  // namespace space::providers
