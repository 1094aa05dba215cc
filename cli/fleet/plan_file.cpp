#include "cli/fleet/plan_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "cli/fleet/prompt.hpp"
#include "cli/terminal.hpp"
#include "support/base/text.hpp"

namespace space::cli {
namespace {

constexpr mode_t kPlanMode = 0644;

std::string way_down_to(const planner::Checkout& checkout) {
  const fs::path way = checkout.folder().lexically_relative(fs::current_path());
  return checkout.is_repository() || way.empty() || *way.begin() == ".." ? "" : way.string();
}

void refuse_changing_flags(const PlanRequest& request) {
  for (const auto& [flag, is_given] : {std::pair{"--target", !request.options.targets.empty()},
                                       {"--replace", !request.options.replace.empty()},
                                       {"--restore", !request.options.restore.empty()},
                                       {"--no-refresh", request.no_refresh},
                                       {"--destroy", request.destroy}}) {
    if (!is_given) continue;
    throw Error("usage", fmt::format("a saved plan is applied as it is, so it does not go with {}", flag),
                fmt::format("give {} to `space plan --out FILE`, then run `space apply FILE`", flag));
  }
}

void refuse_plain_variables(const planner::SavedPlan& saved, const planner::LoadOptions& given) {
  for (const std::string& assignment : given.variables) {
    const size_t equals = assignment.find('=');
    // It may be a secret that lacks its name.
    if (equals == std::string::npos) throw Error("usage", "--var takes NAME=VALUE");
    const std::string name = assignment.substr(0, equals);
    if (std::ranges::count(saved.sensitive_variables, name) > 0) continue;
    throw Error("usage",
                fmt::format("--var cannot set {} for a saved plan, which takes only its sensitive variables", name),
                "give it to `space plan --out FILE`");
  }
}

providers::SensitiveValues ask_again(const planner::Manifest& manifest, const planner::LoadOptions& given) {
  const planner::Fingerprints fingerprints = planner::fingerprints_in(manifest);
  std::vector<std::string> names;
  names.reserve(fingerprints.size());
  for (const auto& [name, fingerprint] : fingerprints) names.push_back(name);

  providers::SensitiveValues values = planner::given_values(names, given);
  for (const auto& [name, fingerprint] : fingerprints) {
    if (!values.contains(name) && !is_terminal(STDIN_FILENO)) {
      throw Error("missing_variable",
                  fmt::format("the sensitive variable {} has no value, and a saved plan holds no secret", name),
                  fmt::format("give it again, with --var, --var-file or SPACE_VAR_{}", name));
    }
    if (!values.contains(name)) values[name] = ask_secret(fmt::format("The sensitive variable {}:", printable(name)));
    if (providers::fingerprint_of(manifest.fleet, name, values[name]) != fingerprint) {
      throw Error("variable_changed",
                  fmt::format("the sensitive variable {} differs from what the plan was made with", name),
                  "nothing was changed; give the same value, or plan again");
    }
  }
  return values;
}

}  // namespace

void check_plan_destination(const std::string& file) {
  if (file.ends_with(".yaml") || file.ends_with(".yml")) {
    throw Error("usage", fmt::format("--out {} could be taken for a manifest", file), "name it such as fleet.plan");
  }
  std::error_code missing;
  const fs::file_status status = fs::symlink_status(file, missing);
  if (file.empty() || file == "-" || (fs::exists(status) && !fs::is_regular_file(status))) {
    throw Error("usage", "--out takes the name of a regular file", "name it such as fleet.plan");
  }
}

void save_plan(const std::string& file, const planner::PlanOutcome& outcome, LoadedFleet& fleet,
               const PlanRequest& request) {
  planner::SavedPlan saved{.options = request.options,
                           .destroy = request.destroy,
                           .refresh = !request.no_refresh,
                           .files = fleet.sources.files_of(fleet.manifest, fleet.checkout.root()),
                           .files_below = way_down_to(fleet.checkout),
                           .origin = fleet.checkout.origin_of(fleet.manifest),
                           .notices = outcome.notices,
                           .reviewed = outcome.reviewed.value()};
  for (const auto& [name, value] : fleet.manifest.sensitive_values) saved.sensitive_variables.push_back(name);
  saved.manifest = std::move(fleet.manifest);
  const std::string bytes = planner::encode_plan(saved);
  if (bytes.size() > planner::kLargestSavedPlan.count()) {
    throw Error("too_large", "a saved plan has at most " + planner::kLargestSavedPlan.text(), "split the fleet");
  }
  replace_file(file, bytes, kPlanMode);
  tell(planner::one_line(fmt::format("Saved the plan. `space apply {}` applies exactly this.", file)));
}

planner::SavedPlan open_plan(const PlanRequest& request) {
  planner::SavedPlan saved = planner::read_saved_plan(request.path);
  refuse_changing_flags(request);
  refuse_plain_variables(saved, request.variables);
  planner::attach_files(saved);
  saved.manifest.sensitive_values = ask_again(saved.manifest, request.variables);
  return saved;
}

planner::Wish wish_of(const planner::SavedPlan& saved) {
  return {.manifest = &saved.manifest,
          .options = saved.options,
          .destroy = saved.destroy,
          .refresh = saved.refresh,
          .origin = [&saved] { return saved.origin; },
          .reviewed = saved.reviewed,
          .notices = saved.notices};
}

fs::path folder_of(const planner::SavedPlan& saved) {
  if (saved.origin.place.empty()) return planner::Checkout(".").root() / saved.origin.folder;
  std::error_code missing;
  return fs::is_directory(saved.files_below, missing) ? saved.files_below : ".";
}

}  // namespace space::cli
