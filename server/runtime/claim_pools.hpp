#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/wire/report.hpp"
#include "providers/pool/pool.hpp"
#include "server/runtime/caller.hpp"
#include "server/runtime/databases.hpp"
#include "server/runtime/nodes.hpp"

namespace space::server {

struct Pool {
  std::string id;
  std::string fleet;
  std::string address;
  std::string node;
  std::string template_address;
  providers::Warm warm;
  int64_t max = 0;
  int64_t claimed = 0;
  std::optional<wire::PoolLevel> level;  // nothing if its node does not answer

  // As the API shows it: the schema `Pool`.
  Json to_json() const;
};

// Those that the caller sees, of one fleet or of all, by fleet and address. It makes one call on each node.
std::vector<Pool> list_pools(Databases& databases, Nodes& nodes, const Caller& caller, const std::string& fleet = "");

}  // namespace space::server
