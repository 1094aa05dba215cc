#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "planner/manifest/declarations.hpp"
#include "providers/sdk/address.hpp"

namespace space::planner {

// The fleet itself, or one inclusion of a module.
struct Module {
  const Module* parent = nullptr;
  const Value* call = nullptr;  // its entry under the parent's `modules`
  std::vector<std::string> path;
  std::vector<Inclusion> inclusions;
  Home home;
  std::shared_ptr<const Declarations> declarations;  // a folder is read once, however often it is included
  std::map<std::string_view, const Module*> children;

  providers::Address address_of(std::string_view kind, std::string_view name) const {
    return {path, std::string(kind), std::string(name)};
  }
};

struct Evaluation;

// Adds the fleet's modules after its root, sorted by path. One that could not be read declares nothing.
void include_modules(Evaluation& all);

const providers::Record& module_keys();

}  // namespace space::planner
