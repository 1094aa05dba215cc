#include "agent/journal/journal.hpp"

#include <sys/mman.h>

#include <string>

#include "agent/journal/decisions.hpp"
#include "agent/journal/recorder.hpp"
#include "support/base/error.hpp"
#include "tests/fuzz/fuzz.hpp"

// An input is what a subverted gateway or a power cut has left in a journal. It is also a guest's text in an entry.
namespace space::fuzz {
namespace {

using journal::Ring;

constexpr int64_t kCapacity = 256 << 10;

void check_storable(const wire::AuditEntry& entry) {
  const std::string json = to_json(entry).dump();
  PROPERTY(wire::read_audit_entry(Json::parse(json)) == entry);
  for (const std::string* text : {&entry.host, &entry.method, &entry.path, &entry.reason, &entry.address}) {
    PROPERTY(std::ranges::none_of(*text, [](unsigned char byte) { return byte < ' '; }));
  }
}

}  // namespace

void check(std::string_view input) {
  input = input.substr(0, kCapacity / 4);
  const Fd file(check_errno(memfd_create("journal", MFD_CLOEXEC), "make a file"));
  const journal::Head head{.id = "01", .capacity = kCapacity, .end = std::ssize(input)};
  std::string sector = to_json(head).dump();
  sector.resize(journal::kBlockBytes, ' ');
  write_all(file.get(), sector.append(input));
  const auto ring = [&] { return Ring(file.duplicate(), "the journal"); };

  const wire::DecisionPage decisions = journal::read_decisions(ring(), std::nullopt);
  PROPERTY(decisions.next <= head.end && (decisions.next > 0 || input.empty()));
  std::ranges::for_each(decisions.entries, check_storable);

  const std::string text(input);
  const wire::AuditEntry next = journal::entry_of({text, text, 1, text, text, {}, text, text, text, text}, "id", text);
  journal::Journal journal(ring());
  journal.recover();
  PROPERTY(journal::Recorder(ring()).record_use(next));
  const wire::JournalPage page = journal.read();
  PROPERTY(page.last == std::ssize(page.entries) + page.damaged);
  PROPERTY(!page.entries.empty() && page.entries.back().number == page.last);
  PROPERTY(wire::read_audit_entry(page.entries.back().body) == next);
  for (const wire::JournalEntry& line : page.entries) {
    if (const auto entry = wire::read_audit_entry(line.body)) check_storable(*entry);
  }
  // One line must not make the whole page unreadable.
  PROPERTY(from_json<wire::JournalPage>(Json::parse(to_json(page).dump())).last == page.last);
  journal.commit({page.journal, page.last});
  PROPERTY(journal.empty());
}

}  // namespace space::fuzz
