#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "planner/manifest/load.hpp"
#include "support/base/files.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {

using Lines = std::vector<std::string>;

// What every manifest needs, and a template called tiny: three lines.
// NOLINTNEXTLINE(modernize-use-string-view): tests add to it with +
inline std::string head() { return "version: 1\nfleet: test\ntemplates: {tiny: {from: {builtin: busybox}}}\n"; }

// A scratch folder that holds a fleet.
class Folder {
 public:
  Folder() = default;
  // With these bytes as fleet.yaml.
  explicit Folder(std::string_view manifest) { write("fleet.yaml", manifest); }

  const fs::path& path() const { return root_.path(); }
  void write(const fs::path& file, std::string_view bytes) const;
  planner::LoadOptions& options() { return options_; }

  planner::Manifest load() const;
  providers::Resource resource(std::string_view address) const;
  // Every resource's attributes, by address.
  Json attributes() const;
  // The spec of a resource's goal, where the id of each other resource is "id-" and its name.
  Json goal(std::string_view address) const;
  // Errors and warnings as a user sees them, with paths from this folder.
  std::string report(const fs::path& fleet = ".") const;

 private:
  TemporaryFolder root_;
  planner::LoadOptions options_;
};

}  // namespace space::test
