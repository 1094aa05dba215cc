#pragma once

#include <map>
#include <string>

#include "planner/manifest/known.hpp"
#include "planner/manifest/manifest.hpp"
#include "planner/manifest/modules.hpp"

namespace space::planner {

class Outputs {
 public:
  explicit Outputs(Evaluation& all) : all_(&all) {}

  // Of a declared output. Throws Error for a cycle.
  const Known& get(const Module& module, std::string_view name);
  // Works out those of every module, and gives the root's.
  std::map<std::string, Output> read_all();

 private:
  Evaluation* all_;
  std::map<std::pair<const Module*, const Value*>, Known> known_;
  std::map<std::string, Output> of_root_;
};

// The keys of an output's long form.
const providers::Record& output_keys();

}  // namespace space::planner
