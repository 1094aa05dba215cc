#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/wire/journal.hpp"
#include "planner/state/session.hpp"

// The table space.audit. It is outside revisions and the fleets' locks.
namespace space::planner {

constexpr int kAuditRetentionDays = 90;
// In a filter, every outcome but "allowed".
constexpr std::string_view kRefused = "refused";

struct AuditRow {
  std::string fleet;
  std::string node;
  std::string journal;  // with `number`, its place on its node; empty for an entry of the decision log
  int64_t number = 0;
  wire::AuditEntry entry;
};

// One flat object, whose keys are the columns of the table.
Json json_of(const AuditRow& row);

struct AuditFilter {
  std::optional<std::string> fleet;
  std::optional<std::string> sandbox;     // as in names_sandbox()
  std::optional<std::string> credential;  // its address or its name
  std::optional<std::string> host;        // a name, an address, or "*." and a name
  std::optional<std::string> outcome;
  std::optional<int64_t> since;
  std::optional<int64_t> until;  // the first time that is left out
  std::optional<int64_t> limit;  // keeps the latest
};

// Whether `text` is this id or this address. The address may lack its index or key, and "sandbox.".
bool names_sandbox(std::string_view text, std::string_view id, std::string_view address);

// Adds those that the table lacks, durably, and deletes those past the retention.
void store_audit(Session& session, std::span<const AuditRow> rows);
// Oldest first, from one snapshot, a part at a time.
void read_audit(Session& session, const AuditFilter& filter,
                const std::function<void(std::span<const AuditRow>)>& take);
// The `most` commonest refusals. Those that differ only in their time and their VM are one, with a count.
std::vector<wire::AuditEntry> read_refusals(Session& session, AuditFilter filter, size_t most);

}  // namespace space::planner
