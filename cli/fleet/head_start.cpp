#include "cli/fleet/head_start.hpp"

#include <fcntl.h>

#include <array>

#include "planner/manifest/fleet_path.hpp"
#include "support/base/error.hpp"
#include "support/base/fd.hpp"
#include "support/base/text.hpp"

namespace space::cli {
namespace {

constexpr std::string_view kKey = "fleet:";

// Only the usual spelling, near the top. The loader has the last word.
std::string name_in(const fs::path& file) {
  if (!fs::is_regular_file(fs::symlink_status(file))) return "";
  std::array<char, 4096> head{};
  const size_t length = read_some(Fd::open(file, O_RDONLY).get(), head);
  for (const std::string_view line : split({head.data(), length}, '\n')) {
    if (!line.starts_with(kKey)) continue;
    const std::string_view name = trim(line.substr(0, line.find('#')).substr(kKey.size()));
    if (providers::is_name(name)) return std::string(name);
  }
  return "";
}

std::string guess_fleet(const fs::path& fleet) {
  try {
    planner::check_fleet_path(fleet);
    if (!fs::is_directory(fleet)) return name_in(fleet);
    for (const std::string& file : list_folder(fleet)) {
      if (!file.ends_with(".yaml") && !file.ends_with(".yml")) continue;
      if (std::string name = name_in(fleet / file); !name.empty()) return name;
    }
  } catch (const std::exception&) {
    // Ignored: the loader reports it.
  }
  return "";
}

HeadStart::Result look(Need need, const std::string& fleet, bool refresh) {
  auto control = std::make_unique<ControlPlane>(need);
  planner::Snapshot snapshot = control->snapshot(fleet, refresh);
  return {std::move(control), std::move(snapshot)};
}

}  // namespace

HeadStart::HeadStart(const fs::path& fleet, bool refresh) : refresh_(refresh), guess_(guess_fleet(fleet)) {
  if (!guess_.empty()) ahead_ = std::async(std::launch::async, look, Need::kRunning, guess_, refresh);
}

HeadStart::Result HeadStart::finish(const std::string& fleet) {
  try {
    if (fleet == guess_) return ahead_.get();
  } catch (const Error& error) {
    if (error.code() != "not_running") throw;
  }
  return look(Need::kObserve, fleet, refresh_);
}

}  // namespace space::cli
