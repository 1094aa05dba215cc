#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "providers/sdk/provider.hpp"

// Attributes name other resources by address. The engine knows no kind, so it learns which do from the goal.
namespace space::planner {

// The resources whose ids its goal holds, sorted. Its other edges come from expressions.
std::vector<providers::Address> references_of(const providers::Provider& provider, const providers::Address& address,
                                              const Json& attributes);

// Rewrites the addresses in attributes, but not text that only looks like one, as in `env`.
class ReferenceRenamer {
 public:
  explicit ReferenceRenamer(const providers::Registry& kinds) : kinds_(&kinds) {}

  void add(const providers::Address& from, const providers::Address& to) { renames_[from.text()] = to.text(); }
  // Returns whether it changed them.
  bool rename_in(const providers::Address& owner, Json& attributes);

 private:
  Json renamed(const Json& value) const;
  bool holds_references(const providers::Address& owner, const Json& attributes, const Json::Member& rewritten);

  const providers::Registry* kinds_;
  std::unordered_map<std::string, std::string> renames_;
  std::map<std::pair<std::string, std::string>, bool> holds_references_;  // by kind and attribute
};

}  // namespace space::planner
