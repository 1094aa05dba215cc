#pragma once

#include <map>
#include <optional>
#include <string>

#include "planner/manifest/fleet_files.hpp"
#include "planner/manifest/load.hpp"

namespace space::planner {

// The values for variables that come from outside the manifest: flags, then files, then the environment.
class GivenValues {
 public:
  struct Given {
    std::string source;  // for messages: "--var size" or "SPACE_VAR_size", or empty for a file
    std::string text;    // unless it is from a file
    Value value;         // if it is
  };

  // What is wrong with them goes to the files' diagnostics, and never shows a value.
  GivenValues(const LoadOptions& options, FleetFiles& files);

  std::optional<Given> find(std::string_view name) const;
  // All but those of the environment, which may serve other fleets too.
  const std::map<std::string, Given, std::less<>>& named() const { return named_; }
  // False if a file could not be read, so that a value which seems to be missing may be in it.
  bool whole() const { return whole_; }

 private:
  void add_document(const Value& document, Diagnostics& diagnostics);

  std::map<std::string, Given, std::less<>> named_;
  bool whole_ = true;
};

// Throws "bad_value" for text that no manifest could hold.
void check_given_text(std::string_view text);

}  // namespace space::planner
