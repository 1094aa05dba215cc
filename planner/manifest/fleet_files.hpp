#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <vector>

#include "planner/manifest/repository.hpp"
#include "planner/manifest/value_store.hpp"
#include "planner/manifest/yaml.hpp"
#include "providers/sdk/provider.hpp"
#include "support/base/diagnostic.hpp"
#include "support/base/error.hpp"

namespace space::planner {

// The folder of a fleet or of a module.
struct Home {
  fs::path folder;                   // with no links
  fs::path shown;                    // in messages
  fs::path from_fleet;               // in plans, which are the same from every checkout
  Repository* repository = nullptr;  // bounds its paths
};

// The YAML of one home.
struct Documents {
  Home home;
  std::vector<Value> complete;
  std::vector<Value> fragments;  // the beginnings of files that could not be read to their end
  bool whole = true;             // false if a file could not be read, so that what seems to be missing may be in it
};

// Owns all the text that one load reads. What is wrong with a file goes to diagnostics().
class FleetFiles {
 public:
  // Files of variables are never a part of the fleet, even in its folder.
  explicit FleetFiles(const providers::Registry& kinds, const std::vector<std::string>& variable_files = {});
  FleetFiles(const FleetFiles&) = delete;
  FleetFiles& operator=(const FleetFiles&) = delete;
  ~FleetFiles() = default;

  // From a folder or one file. It comes first.
  Documents read_fleet(const fs::path& path);
  Documents read_module(const Home& home, const Within& within);
  // No message shows a line of these. Paths in them are relative to the fleet's folder.
  std::vector<Value> read_variable_file(const fs::path& path);
  std::vector<Value> read_variable_text(const std::string& name, std::string text);

  Repository& add_repository(Repository repository) { return repositories_.emplace_back(std::move(repository)); }
  const Home& home_of(Span span) const;
  // "egress.yaml:9"
  std::string place_of(Span span) const;

  const Sources& sources() const { return sources_; }
  Diagnostics& diagnostics() { return diagnostics_; }
  ValueStore& store() { return store_; }

 private:
  struct Parsed {
    const SourceFile* source;
    YamlFile yaml;
  };

  void read_folder(Documents& into, const Within& within);
  void read_neighbour(const std::string& name, Documents& into, const Within& within);
  void warn_if_fleet(const std::string& hidden, const Home& home, const Within& within);
  std::string read_text(const fs::path& file);
  Parsed parse(const fs::path& file, const fs::path& shown, uint64_t& weight);
  void take(const Parsed& file, Span secret, Documents& into, const Within& within);
  Span secret_part(const Parsed& file) const;
  void refuse(const fs::path& file, const Error& error, Documents& into, const Within& within = {});

  const providers::Registry* kinds_;
  std::set<fs::path> variable_files_;
  Sources sources_;
  ValueStore store_;
  Diagnostics diagnostics_{sources_};
  std::deque<Repository> repositories_;
  Home fleet_home_;
  std::map<const SourceFile*, Home> homes_;
  uint64_t bytes_ = 0;
  uint64_t weight_ = 0;
};

}  // namespace space::planner
