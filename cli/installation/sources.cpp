#include "cli/installation/sources.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "cli/stack/home.hpp"
#include "planner/installation/in_force.hpp"
#include "providers/credential/source.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::cli {
namespace {

constexpr size_t kLargestSource = 1 << 20;

fs::path file_of(const Json& source, const fs::path& folder) {
  const std::string& path = source["file"].as_string();
  const char* user_home = std::getenv("HOME");
  return path.starts_with("~/") && user_home != nullptr ? user_home + path.substr(1) : (folder / path).string();
}

std::optional<std::string> bytes_at(const Json& source, const fs::path& folder) {
  if (const Json* name = source.find("env")) {
    // Pipelines give an empty variable for a secret that a run may not have.
    const char* value = std::getenv(name->as_string().c_str());
    return value == nullptr || *value == '\0' ? std::nullopt : std::optional<std::string>(value);
  }
  const fs::path file = file_of(source, folder);
  std::error_code unreadable;
  const fs::file_status status = fs::status(file, unreadable);
  if (fs::exists(status) && !fs::is_regular_file(status)) throw Error("bad_source", "it is not a regular file");
  return read_file_if_present(file, kLargestSource);
}

Sourced read_source(planner::Slot slot, const Json& source, const fs::path& folder) {
  Sourced sourced{std::move(slot), providers::describe_source(source)};
  try {
    if (auto bytes = bytes_at(source, folder)) sourced.value = value_for(sourced.slot.name, std::move(*bytes));
  } catch (Error& error) {
    error.add_context(printable(fmt::format("reading {} for {}", sourced.source, sourced.slot.name)));
    throw;
  }
  return sourced;
}

// Or a fleet could send the operator's secret to a host of its own choice.
bool belongs_to_installation(const Json& source, const planner::OperatorFile& file, const fs::path& folder) {
  const auto is_file = [&](const fs::path& other) {
    std::error_code missing;
    return source.find("file") != nullptr && fs::equivalent(file_of(source, folder), other, missing);
  };
  return is_file(Home::find().credential_key()) ||
         (file.terms.shared && std::ranges::any_of(file.secrets, [&](const auto& secret) {
            return secret.second.find("file") != nullptr ? is_file(file_of(secret.second, {}))
                                                         : secret.second == source;
          }));
}

}  // namespace

std::vector<Sourced> read_operator_sources(const planner::OperatorFile& file) {
  std::vector<Sourced> all;
  for (const auto& [name, source] : file.secrets) {
    if (!source.is_null()) all.push_back(read_source(planner::installation_slot(name), source, {}));
  }
  return all;
}

std::vector<Sourced> read_fleet_sources(const std::string& fleet, const std::vector<planner::LocalSource>& sources,
                                        const planner::OperatorFile& file, const fs::path& folder) {
  std::vector<Sourced> all;
  all.reserve(sources.size());
  for (const auto& [name, source] : sources) {
    if (belongs_to_installation(source, file, folder)) {
      throw Error("not_permitted",
                  printable(fmt::format("{} is read from {}, which is a secret of the installation", name,
                                        providers::describe_source(source))),
                  "nothing was changed; give it a source of its own, or none to take what the operator shares");
    }
    all.push_back(read_source({.fleet = fleet, .name = name}, source, folder));
  }
  return all;
}

}  // namespace space::cli
