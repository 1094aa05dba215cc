#pragma once

#include <string>
#include <vector>

#include "planner/history/local_files.hpp"
#include "planner/history/notices.hpp"
#include "planner/history/reviewed.hpp"
#include "support/base/units.hpp"

namespace space::planner {

constexpr Bytes kLargestSavedPlan = Bytes::gib(1);

// What `space plan --out` writes. It holds no secret and no path of the machine.
struct SavedPlan {
  // Expanded, so that no manifest is read again. Sensitive values are left out, and uploads lack their paths.
  Manifest manifest;
  std::vector<std::string> sensitive_variables;  // their names
  PlanOptions options;
  bool destroy = false;
  bool refresh = true;
  std::vector<LocalFile> files;
  std::string files_below;  // outside a repository, the way from where the plan was made down to the fleet's folder
  Origin origin;
  std::vector<Notice> notices;
  Reviewed reviewed;
};

enum class Places { kAsTyped, kPortable };

// As in SavedPlan::manifest. A server is sent the same.
Json manifest_json(const Manifest& manifest, Places places = Places::kAsTyped);
Manifest manifest_of(const Json& json);

std::string encode_plan(const SavedPlan& plan);
// Throws "bad_plan" for what is cut short, edited or a report, and "plan_too_new".
SavedPlan decode_plan(std::string_view bytes);

// By its first bytes alone.
bool is_saved_plan(const fs::path& path);
// Whether `space apply PATH` was given a plan, however damaged, and not a manifest.
bool is_meant_as_plan(const fs::path& path);
SavedPlan read_saved_plan(const fs::path& file);

// Gives each upload its path in the checkout around the current folder. Throws as find_local_files does.
void attach_files(SavedPlan& plan);

}  // namespace space::planner
