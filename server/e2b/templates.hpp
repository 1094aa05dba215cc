#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/e2b/context.hpp"
#include "server/runtime/snapshots.hpp"

// What the SDK calls a template is a pool, or else a snapshot.
namespace space::server::e2b {

struct PoolName {
  std::string fleet;
  std::string address;
};

// Those that the caller sees, from the database alone.
std::vector<PoolName> visible_pools(Databases& databases, const Caller& caller);
// By its address, or by its last name, where one in no module comes first. Throws "bad_request" if several fit.
std::optional<PoolName> pool_named(const std::vector<PoolName>& pools, const std::string& name);

Snapshots snapshots_of(const Context& context, const Caller& caller);
// Those of pools that were taken on demand, newest first.
std::vector<wire::Snapshot> list_snapshots(const Context& context, const Caller& caller, const std::string& sandbox_id);
// By its id, or else the first with that name. Throws "bad_request" if several pools have one, or else a key of one
// pool could decide what a wider key starts, and gives its variables to.
std::optional<wire::Snapshot> snapshot_named(const std::vector<wire::Snapshot>& snapshots, const std::string& name);
std::optional<wire::Snapshot> snapshot_named(const Context& context, const Caller& caller, const std::string& name);

[[noreturn]] void throw_no_template(const std::vector<PoolName>& pools, const std::string& name);

}  // namespace space::server::e2b
