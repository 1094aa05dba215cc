#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "server/e2b/context.hpp"

// The rows of the sandboxes that the face has made. Times are in milliseconds since 1970.
namespace space::server::e2b {

// What a sandbox was created with. It is stored, so fields may only be added.
struct Options {
  std::string template_name;
  wire::Sizes sizes;
  int64_t timeout_seconds = 300;
  bool auto_pause = false;
  bool auto_resume = false;
  bool internet = true;
  bool public_traffic = true;
  std::string host_mask;
  Json network;  // as the SDK sent it
  SPACE_FIELDS(template_name, sizes, timeout_seconds, auto_pause, auto_resume, internet, public_traffic, host_mask,
               network)
};

struct Record {
  // Not so one that idleness has suspended, which its next use wakes.
  bool is_paused() const { return claim.state == "paused" || (paused_at && claim.state != "running"); }
  // When its time-out comes, or came.
  int64_t ends_at() const { return paused_at && is_paused() ? *paused_at : pause_at.value_or(claim.expires_at); }

  planner::ClaimRow claim;
  Options options;
  std::vector<std::string> holders;  // the ids of the tokens that have been given access, the latest first
  std::optional<int64_t> pause_at;
  std::optional<int64_t> paused_at;
};

struct RecordFilter {
  std::string state;  // running, paused, or empty for both
  SandboxLabels labels;
  std::string template_name;
  int64_t started_after = 0;
  bool oldest_first = false;
  std::optional<int64_t> after;  // the `number` of the last page's last claim
  size_t limit = 100;
};

// These two throw "not_found", the second also for one that is not the caller's to see.
Record find_record(const Context& context, const std::string& id);
Record find_record(const Context& context, const Caller& caller, const std::string& id);
std::vector<Record> list_records(const Context& context, const Caller& caller, const RecordFilter& filter);
// Of all live sandboxes.
std::vector<Grant> list_grants(const Context& context);

// Safe to repeat. It does not wait for the disk.
void add_record(const Context& context, const Grant& grant, const Options& options);
void add_holder(const Context& context, const Grant& grant);
void forget_ended_records(const Context& context);

}  // namespace space::server::e2b
