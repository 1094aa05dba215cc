#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "agent/journal/ring.hpp"
#include "agent/wire/journal.hpp"

// A fleet's latest decisions, in a ring of JSON lines that overwrites its oldest. Nothing waits for a reader.
namespace space::journal {

// In the folder of a fleet's gateway.
constexpr std::string_view kDecisionsFile = "decisions";
constexpr int64_t kDecisionsBytes = 16 << 20;

class DecisionWriter {
 public:
  explicit DecisionWriter(Ring ring) : ring_(std::move(ring)), head_(ring_.head()) {}

  // On a full disk the entry is lost.
  void append(const wire::AuditEntry& entry);

 private:
  Ring ring_;
  Head head_;
};

// From a page's `next`, or else from the oldest that is kept.
wire::DecisionPage read_decisions(const Ring& ring, std::optional<int64_t> from);

}  // namespace space::journal
