#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "agent/journal/ring.hpp"
#include "agent/wire/journal.hpp"

// A journal is a ring whose lines are kept until the control plane has committed them. A line is a kind, a space and
// JSON, and its number is its place. The first zero byte is the end. One process appends, and the agent does the rest.
namespace space::journal {

// In the folder of a fleet's gateway.
constexpr std::string_view kJournalFile = "journal";

// The position of the first zero byte at or after `from`.
int64_t find_end(const Ring& ring, int64_t from);

// The agent's side. Several may be open on one file, for a thread each.
class Journal {
 public:
  explicit Journal(Ring ring) : ring_(std::move(ring)) {}

  bool empty() const;
  // What it returns is on the disk, so no number is given twice, even after a power cut.
  wire::JournalPage read();
  // Forgets the lines up to this number. A repeat does nothing. Throws "not_found" for another journal's id.
  void commit(const wire::JournalCommit& commit);
  // Before a writer starts, and while there is none: drops what a power cut has left beyond the end.
  void recover();

 private:
  std::string first_lines(const Head& head) const;
  void free_committed(Head head);

  Ring ring_;
};

}  // namespace space::journal
