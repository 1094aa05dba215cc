#include "cli/audit/egress_log.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "agent/wire/journal_client.hpp"
#include "cli/audit/options.hpp"
#include "cli/fleet/control_plane.hpp"
#include "cli/terminal.hpp"
#include "planner/audit/export.hpp"
#include "planner/report/inventory.hpp"

namespace space::cli {
namespace {

constexpr Duration kFollowInterval = 250ms;
// Twice what a node keeps, so that a log which grows as fast as it is read has an end.
constexpr int kMostPages = 32;

class DecisionReader {
 public:
  DecisionReader(const EgressLogOptions& options, std::string fleet, const wire::Endpoint& node)
      : options_(&options),
        fleet_(std::move(fleet)),
        node_(node.name),
        client_(std::make_unique<wire::JournalClient>(node)) {}

  // Adds those that have come since the last call, even if it then throws.
  void read(std::vector<planner::AuditRow>& rows) {
    for (int pages = 0; pages < kMostPages; ++pages) {
      wire::DecisionPage page = client_->decisions(fleet_, next_);
      if (page.missed) tell("warning: some decisions were overwritten before they could be shown");
      next_ = page.next;
      for (wire::AuditEntry& entry : page.entries) {
        if (is_wanted(entry)) rows.push_back({.fleet = fleet_, .node = node_, .entry = std::move(entry)});
      }
      if (!page.more) return;
    }
  }

  // The gateway works on without its agent, and the next agent has another port.
  void read_or_wait(std::vector<planner::AuditRow>& rows) {
    try {
      if (away_) client_ = std::make_unique<wire::JournalClient>(open_installation(Need::kRunning).node.value());
      read(rows);
      away_ = false;
    } catch (const Error& error) {
      if (error.code() != "unreachable" && error.code() != "not_running") throw;
      if (!std::exchange(away_, true)) tell(fmt::format("warning: node {} does not answer; waiting for it", node_));
    }
  }

 private:
  bool is_wanted(const wire::AuditEntry& entry) const {
    if (options_->refused && entry.outcome == "allowed") return false;
    return !options_->sandbox || planner::names_sandbox(*options_->sandbox, entry.sandbox_id, entry.address);
  }

  const EgressLogOptions* options_;
  std::string fleet_;
  std::string node_;
  std::unique_ptr<wire::JournalClient> client_;
  std::optional<int64_t> next_;
  bool away_ = false;
};

// A misspelt name must not look like a sandbox that sent nothing.
void require_known(ControlPlane& control, const std::string& fleet, const std::string& name) {
  const planner::FleetState state = control.database().read(fleet);
  const auto is_named = [&](const planner::Record& record) {
    // The id of a pool's member or of a build starts with its resource's.
    return planner::names_sandbox(name, record.id, record.address.text()) || name.starts_with(record.id);
  };
  if (std::ranges::none_of(state.records, is_named)) planner::record_named(state, name);
}

// False after a signal, or once nobody reads our output.
bool pause(const std::stop_token& stop) {
  pollfd out{.fd = STDOUT_FILENO};
  poll(&out, 1, static_cast<int>(kFollowInterval.count()));
  return !stop.stop_requested() && out.revents == 0;
}

}  // namespace

int show_egress_log(const EgressLogOptions& options) {
  const std::optional<int64_t> limit = limit_option(options.limit);
  const std::string fleet = fleet_option(options.fleet) ? *options.fleet : planner::load_fleet_name(".");
  auto control = std::make_unique<ControlPlane>(Need::kObserve);
  DecisionReader reader(options, fleet, control->endpoint_of(control->installation().node_name));
  std::vector<planner::AuditRow> rows;
  reader.read(rows);
  if (rows.empty() && options.sandbox) require_known(*control, fleet, *options.sandbox);
  control.reset();

  // An array that never ends could not be read.
  const bool as_lines = options.follow && options.format == "json";
  planner::Export document(as_lines ? planner::ExportFormat::kJsonl : from_json<planner::ExportFormat>(options.format));
  print(document.add(std::span(rows).last(std::min<size_t>(rows.size(), limit.value_or(std::ssize(rows))))));
  if (!options.follow) {
    print(document.finish());
    if (document.empty() && options.format == "text") tell("No decision matches.");
    return 0;
  }
  for (const std::stop_token stop = stop_on_signals(); pause(stop);) {
    rows.clear();
    reader.read_or_wait(rows);
    print(document.add(rows));
  }
  return 0;
}

}  // namespace space::cli
