#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "planner/manifest/repository.hpp"
#include "planner/manifest/value_store.hpp"
#include "planner/manifest/yaml.hpp"
#include "providers/sdk/provider.hpp"
#include "support/base/diagnostic.hpp"

namespace space::planner {

// The YAML documents of one fleet, from a folder or one file, with all that they point to.
class FleetFiles {
 public:
  // Reads them. What is wrong with them goes to diagnostics().
  FleetFiles(const fs::path& path, const providers::Registry& kinds);
  FleetFiles(const FleetFiles&) = delete;
  FleetFiles& operator=(const FleetFiles&) = delete;
  ~FleetFiles() = default;

  const std::vector<Value>& documents() const { return documents_; }
  // The beginnings of files that could not be read to their end.
  const std::vector<Value>& fragments() const { return fragments_; }
  // False if a file could not be read, so that what seems to be missing may be in it.
  bool whole() const { return whole_; }

  const Sources& sources() const { return sources_; }
  Diagnostics& diagnostics() { return diagnostics_; }
  // There is one if there are documents.
  Repository& repository() { return repository_.value(); }

 private:
  void read_folder(const providers::Registry& kinds);
  void read_neighbour(const std::string& name, const providers::Registry& kinds);
  void warn_if_fleet(const fs::path& hidden, const providers::Registry& kinds);
  YamlFile parse(const fs::path& file, uint64_t& weight);
  void take(const YamlFile& file);
  void refuse(const fs::path& file, std::string_view cause, std::string_view help);

  fs::path path_;
  Sources sources_;
  ValueStore store_;
  Diagnostics diagnostics_{sources_};
  std::optional<Repository> repository_;
  std::vector<Value> documents_;
  std::vector<Value> fragments_;
  bool whole_ = true;
  uint64_t bytes_ = 0;
  uint64_t weight_ = 0;
};

}  // namespace space::planner
