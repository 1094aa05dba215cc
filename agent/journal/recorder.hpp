#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "agent/journal/writer.hpp"
#include "agent/wire/journal.hpp"
#include "support/policy/event.hpp"

namespace space::journal {

// Now, with the event's text cut to its limits and made printable ASCII.
wire::AuditEntry entry_of(const policy::Event& event, const std::string& sandbox_id, const std::string& address);
// An entry that stands for `count` others.
wire::AuditEntry count_of(int64_t count, std::string reason, const std::string& sandbox_id, const std::string& address);

// Puts a gateway's audit entries in its journal. A VM has one share for its uses of credentials and another for its
// refusals, so neither can block the other. One thread.
class Recorder {
 public:
  explicit Recorder(Ring ring) : writer_(std::move(ring)) {}

  // False if there is no room, and the credential must then not be used.
  bool record_use(const wire::AuditEntry& entry);
  // Counts it if there is no room.
  void record_refusal(const wire::AuditEntry& entry);
  void count_refusal(const std::string& sandbox_id, const std::string& address);
  // Records the counts, or keeps them until there is room.
  void tend();

 private:
  struct Omitted {
    std::string address;
    int64_t count = 0;
  };

  bool append(std::string_view share, int parts, const wire::AuditEntry& entry);

  Writer writer_;
  std::map<std::string, Omitted> omitted_;  // by the VM's id
};

}  // namespace space::journal
