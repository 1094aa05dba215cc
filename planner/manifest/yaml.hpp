#pragma once

#include <cstdint>
#include <vector>

#include "planner/manifest/value_store.hpp"
#include "support/base/diagnostic.hpp"

namespace space::planner {

struct YamlFile {
  std::vector<Value> documents;
  std::vector<Mistake> mistakes;
  bool whole = true;  // if not, one of the mistakes says why, and the documents hold only what came before it
};

// Parses decoded text. All of it ends up in a document or is named in a mistake. The values point into `file` and
// `store`. `weight` is that of the fleet's files so far, and grows by this one's.
YamlFile parse_yaml(const SourceFile& file, ValueStore& store, uint64_t& weight);

}  // namespace space::planner
