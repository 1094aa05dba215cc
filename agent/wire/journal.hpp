#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/base/codec.hpp"

// What a node records by itself, as the control plane reads it.
namespace space::wire {

constexpr std::string_view kAuditKind = "audit";
// The outcome of an entry that only counts others, for which there was no room.
constexpr std::string_view kOmitted = "omitted";
// The year 10000, which no entry reaches.
constexpr int64_t kEndOfTime = 253'402'300'800'000'000;

// A policy::Event, with its time and its VM. A guest's text in it is printable ASCII.
struct AuditEntry {
  int64_t time = 0;  // microseconds since 1970
  std::string sandbox_id;
  std::string address;
  std::string protocol;
  std::string host;
  uint16_t port = 0;
  std::string method;
  std::string path;
  std::string outcome;  // the name of a policy::Outcome, or kOmitted
  std::string policy;
  std::string rule;
  std::string credential;
  std::string reason;
  int64_t count = 1;  // of the decisions that it stands for
  SPACE_FIELDS(time, sandbox_id, address, protocol, host, port, method, path, outcome, policy, rule, credential, reason,
               count)
  bool operator==(const AuditEntry&) const = default;
};

// Nothing unless it is an entry that a database and a terminal can take. A gateway may have been subverted.
std::optional<AuditEntry> read_audit_entry(const Json& json);

struct JournalEntry {
  int64_t number = 0;
  std::string kind;
  Json body;
  SPACE_FIELDS(number, kind, body)
};

// The oldest entries of a journal that have not been committed.
struct JournalPage {
  std::string journal;  // its id, which no other journal has
  std::vector<JournalEntry> entries;
  int64_t last = 0;     // the number to commit once these are stored; 0 if there is nothing to commit
  int64_t damaged = 0;  // lines that have a number but hold no entry
  bool more = false;    // whether the page is full, so that another should be read
  SPACE_FIELDS(journal, entries, last, damaged, more)
};

struct JournalCommit {
  std::string journal;
  int64_t last = 0;
  SPACE_FIELDS(journal, last)
};

// A run of a fleet's latest decisions.
struct DecisionPage {
  std::vector<AuditEntry> entries;
  int64_t next = 0;     // where to go on from
  bool more = false;    // whether there is something there already
  bool missed = false;  // whether some since the given place have been overwritten
  SPACE_FIELDS(entries, next, more, missed)
};

}  // namespace space::wire
