#include "cli/audit/egress_log.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "agent/wire/journal_client.hpp"
#include "cli/audit/options.hpp"
#include "cli/fleet/control_plane.hpp"
#include "cli/terminal.hpp"
#include "planner/audit/export.hpp"
#include "planner/report/inventory.hpp"
#include "planner/report/style.hpp"
#include "planner/state/members.hpp"
#include "support/base/guarded.hpp"
#include "support/base/parallel.hpp"

namespace space::cli {
namespace {

constexpr Duration kFollowInterval = 250ms;
// Twice what a node keeps, so that a log which grows as fast as it is read has an end.
constexpr int kMostPages = 32;

using Rows = std::vector<planner::AuditRow>;

// Of one node.
class DecisionReader {
 public:
  DecisionReader(const EgressLogOptions& options, std::string fleet, wire::Endpoint node)
      : options_(&options), fleet_(std::move(fleet)), node_(std::move(node)) {}

  // Adds those that have come since the last call, even if it then throws.
  void read(Rows& rows, const std::stop_token& stop) {
    if (node_.url.empty()) throw Error("unreachable", "its agent is not running");
    if (!agent_) agent_ = std::make_unique<wire::AgentClient>(node_);
    const wire::JournalClient client([&](http::Request request) {
      request.stop = stop;
      if (node_.name != planner::kLocalNode) request.idle_limit = planner::kProbeLimit;
      return agent_->send(request);
    });
    for (int pages = 0; pages < kMostPages; ++pages) {
      wire::DecisionPage page = client.decisions(fleet_, next_);
      if (page.missed) tell("warning: some decisions were overwritten before they could be shown");
      next_ = page.next;
      for (wire::AuditEntry& entry : page.entries) {
        if (is_wanted(entry)) rows.push_back({.fleet = fleet_, .node = node_.name, .entry = std::move(entry)});
      }
      if (!page.more) return;
    }
  }

  // The gateway works on without its agent, and the embedded stack's next agent has another port.
  void read_or_wait(Rows& rows, const std::stop_token& stop) {
    try {
      if (away_ && node_.name == planner::kLocalNode) {
        node_ = planner::Roster(open_installation(Need::kRunning).nodes).endpoint_of(planner::kLocalNode);
        agent_.reset();
      }
      read(rows, stop);
      away_ = false;
    } catch (const Error& error) {
      if (error.code() != "unreachable" && error.code() != "not_running") throw;
      if (!std::exchange(away_, true))
        tell(fmt::format("warning: node {} does not answer; waiting for it", node_.name));
    }
  }

 private:
  bool is_wanted(const wire::AuditEntry& entry) const {
    if (options_->refused && entry.outcome == "allowed") return false;
    return !options_->sandbox || planner::names_sandbox(*options_->sandbox, entry.sandbox_id, entry.address);
  }

  const EgressLogOptions* options_;
  std::string fleet_;
  wire::Endpoint node_;
  std::unique_ptr<wire::AgentClient> agent_;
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

using Readers = std::map<std::string, DecisionReader>;

// Oldest first. It throws unless a node answers.
Rows read_all_nodes(Readers& readers) {
  std::map<std::string, Rows> by_node;
  for (const auto& [node, reader] : readers) by_node.try_emplace(node);
  const Failures silent =
      on_each(names_in(readers), [&](const std::string& node) { readers.at(node).read(by_node.at(node), {}); });
  allow_only_silence(silent);
  if (!silent.empty() && silent.size() == readers.size()) throw Error(silent.begin()->second);
  for (const auto& [node, error] : silent) {
    tell(planner::one_line(fmt::format("warning: the decisions of node {} are left out: {}", node, error.cause())));
  }
  Rows all;
  for (const auto& [node, rows] : by_node) all.insert(all.end(), rows.begin(), rows.end());
  if (by_node.size() > 1)
    std::ranges::stable_sort(all, {}, [](const planner::AuditRow& row) { return row.entry.time; });
  return all;
}

// Each node has a thread, so that a silent one holds up no other's lines.
void follow(Readers& readers, planner::Export& document) {
  const std::stop_token signalled = stop_on_signals();
  Guarded<Rows> fresh;
  Guarded<std::optional<Error>> failure;
  const auto keep_reading = [&](const std::stop_token& stop, DecisionReader* reader) {
    try {
      while (Deadline(1h, stop).pause(kFollowInterval)) {
        Rows rows;
        reader->read_or_wait(rows, stop);
        std::ranges::move(rows, std::back_inserter(*fresh.lock()));
      }
    } catch (const Error& error) {
      *failure.lock() = error;
    }
  };
  std::vector<std::jthread> threads;
  threads.reserve(readers.size());
  for (auto& [node, reader] : readers) threads.emplace_back(keep_reading, &reader);
  while (pause(signalled)) {
    const Rows rows = std::exchange(*fresh.lock(), {});
    print(document.add(rows));
    if (const auto error = failure.copy()) throw Error(*error);
  }
}

}  // namespace

int show_egress_log(const EgressLogOptions& options) {
  const std::optional<int64_t> limit = limit_option(options.limit);
  const std::string fleet = fleet_option(options.fleet) ? *options.fleet : planner::load_fleet_name(".");
  auto control = std::make_unique<ControlPlane>(Need::kObserve);
  if (!control->roster().is_cluster()) control->endpoint_of(planner::kLocalNode);  // for its remedy
  Readers readers;
  for (const wire::Endpoint& node : control->installation().nodes) readers.try_emplace(node.name, options, fleet, node);
  const Rows rows = read_all_nodes(readers);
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
  follow(readers, document);
  return 0;
}

}  // namespace space::cli
