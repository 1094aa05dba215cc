#pragma once

#include <span>
#include <string>
#include <vector>

#include "planner/installation/operator_file.hpp"
#include "planner/installation/store.hpp"
#include "providers/sdk/provider.hpp"

namespace space::planner {

// Something that a fleet asks for, and that the operator's file does not give it.
struct Unpermitted {
  std::string place;  // such as "egress.yaml:9", where that is known
  std::string address;
  std::string cause;
  std::string addition;  // the YAML that the operator's file lacks; empty for what it denies
};

// `stored` tells which credentials have a value of their own, and so do not take the installation's.
std::vector<Unpermitted> find_unpermitted(const std::string& fleet, std::span<const providers::Resource> resources,
                                          const OperatorFile& file, const std::vector<StoredValue>& stored);

// Throws "not_permitted", with the place of each and what the operator must add.
void require_permitted(const std::string& fleet, std::span<const providers::Resource> resources,
                       const OperatorFile& file, const std::vector<StoredValue>& stored);

}  // namespace space::planner
