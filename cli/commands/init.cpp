#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "cli/command.hpp"
#include "cli/fleet/variable_options.hpp"
#include "cli/runner/runner.hpp"
#include "cli/terminal.hpp"
#include "planner/manifest/fleet_path.hpp"
#include "planner/manifest/json_schema.hpp"
#include "planner/manifest/sources_pinning.hpp"
#include "providers/registry.hpp"
#include "providers/template/registry_login.hpp"
#include "support/base/fd.hpp"
#include "support/base/text.hpp"

namespace space::cli {
namespace {

constexpr const char* kSchemaFile = "space.schema.json";
constexpr const char* kStarter = R"(# yaml-language-server: $schema={}
version: 1
fleet: {}

templates:
  tiny:
    from: {{builtin: busybox}} # or, for example, {{image: "python:3.12-slim"}}
    memory: 256MiB
    disk: 256MiB

sandboxes:
  dev:
    template: tiny # with no egress key, it has no network
)";

struct Options {
  std::string path = ".";
  std::vector<std::string> upgrades;
  planner::LoadOptions load;
};

std::string fleet_name_for(const fs::path& folder) {
  std::string name;
  for (const char c : fs::canonical(folder).filename().string()) {
    if (providers::is_name(name + c)) {
      name += c;
    } else if (providers::is_name(name + '-') && !name.ends_with('-')) {
      name += '-';
    }
  }
  while (name.ends_with('-')) name.pop_back();
  return name.empty() || to_lower(name) == "null" ? "my-fleet" : name;
}

bool is_taken(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

void write_new_file(const fs::path& path, std::string_view text) {
  write_all(Fd::open(path, O_WRONLY | O_CREAT | O_EXCL, 0666).get(), text);
}

int start_fleet(const fs::path& path) {
  const bool names_file = !fs::is_directory(path) && (path.extension() == ".yaml" || path.extension() == ".yml");
  const fs::path file = (names_file ? path : path / "fleet.yaml").lexically_normal();
  const fs::path folder = fs::absolute(file).parent_path();
  if (is_taken(file)) {
    throw Error("file_exists", fmt::format("{} is there already, but holds no fleet", printable(file.string())),
                "move it away, or name another folder");
  }
  make_folders(folder, 0777);
  const std::string name = fleet_name_for(folder);
  write_new_file(file, fmt::format(kStarter, kSchemaFile, name));
  print(fmt::format("Wrote {}, which starts the fleet {}.\n", printable(file.string()), name));
  if (!is_taken(folder / kSchemaFile)) {
    write_new_file(folder / kSchemaFile,
                   planner::manifest_json_schema(providers::builtin_kinds()).dump_indented() + "\n");
    print(fmt::format("Wrote {}, for your editor.\n", kSchemaFile));
  }
  print("Next, in that folder: `space apply`, then `space shell sandbox.dev`.\n");
  return 0;
}

bool found_no_fleet(const planner::Validation& validation) {
  return validation.errors() == 1 && std::ranges::any_of(validation.diagnostics, [](const Diagnostic& each) {
           return each.location.line == 0 && each.cause.starts_with("there is no fleet in this folder");
         });
}

std::string title_of(const planner::GitSource& source) { return source.text(); }
std::string title_of(const std::string& image) { return image; }

template <typename Key>
void print_changes(const std::map<Key, std::string>& before, const std::map<Key, std::string>& after) {
  for (const auto& [key, pin] : after) {
    if (!before.contains(key)) {
      print(fmt::format("Pinned {} to {}\n", title_of(key), pin));
    } else if (before.at(key) != pin) {
      print(fmt::format("Upgraded {} from {} to {}\n", title_of(key), before.at(key), pin));
    }
  }
  for (const auto& [key, pin] : before) {
    if (!after.contains(key)) print(fmt::format("Dropped {}, which nothing uses\n", title_of(key)));
  }
}

int init(const Options& options) {
  planner::check_fleet_path(options.path);
  const bool may_start = options.upgrades.empty();
  if (may_start && !fs::exists(options.path)) return start_fleet(options.path);
  const auto [validation, before, after] =
      planner::pin_fleet(options.path, providers::builtin_kinds(), options.load,
                         {.upgrades = options.upgrades, .current_digest = providers::current_digest});
  if (may_start && found_no_fleet(validation)) return start_fleet(options.path);
  validation.throw_if_invalid();
  for (const std::string& warning : validation.manifest.warnings) tell(warning);
  annotate(validation.diagnostics);
  if (!validation.unset_variables.empty()) {
    tell(fmt::format("warning: no value is set for {}, so what depends on that is not pinned, and no pin is dropped",
                     join(validation.unset_variables, ", ")));
  }
  print_changes(before.commits, after.commits);
  print_changes(before.digests, after.digests);
  if (before != after) {
    print(fmt::format("Wrote {}. Commit it with the fleet.\n", planner::kLockFileName));
  } else if (after == planner::LockFile()) {
    print(fmt::format("Fleet {} has no git module or image tag to pin.\n", validation.manifest.fleet));
  } else {
    print(fmt::format("{} is up to date.\n", planner::kLockFileName));
  }
  return 0;
}

}  // namespace

void add_init(Command& root) {
  const auto options = std::make_shared<Options>();
  Command command = root.subcommand("init", "Start a fleet, or pin its git modules and images in space.lock");
  command.option("PATH", options->path, "The fleet's folder or file")
      .flag_or_option("--upgrade", options->upgrades, "Pin anew: everything, or the module or template NAME");
  declare_variable_options(command, options->load);
  command.action([options] { return init(*options); });
}

}  // namespace space::cli
