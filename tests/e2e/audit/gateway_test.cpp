#include <fmt/core.h>

#include "agent/journal/journal.hpp"
#include "tests/e2e/network/stand_in.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

// By the VM's id and the outcome, as in "quiet allowed".
using Counts = std::map<std::string, int64_t>;

void commit_into(Counts& counts, const fs::path& path) {
  journal::Journal journal(journal::Ring::open(path));
  for (auto page = journal.read(); page.last > 0; page = journal.read()) {
    for (const wire::JournalEntry& line : page.entries) {
      const wire::AuditEntry entry = wire::read_audit_entry(line.body).value();
      counts[entry.sandbox_id + " " + entry.outcome] += entry.count;
    }
    journal.commit({page.journal, page.last});
  }
}

int64_t occurrences(std::string_view text, std::string_view part) {
  int64_t count = 0;
  for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

TEST_CASE("a guest that floods the audit log stops only its own credential, and no use goes unrecorded") {
  Node node;
  const fs::path path = node.folder() / "test" / journal::kJournalFile;
  make_folders(path.parent_path());
  journal::Ring::create(path, 64 << 10);
  policy::Rule with_credential = rule("good.test", {443});
  with_credential.credential = "credential.api";
  const StandIn loud("loud");
  const StandIn quiet("quiet");
  for (const StandIn* guest : {&loud, &quiet}) {
    node.networks->enforce(
        guest->with(allowing({with_credential, rule("other.test")}), {grant("credential.api", "the-secret-value")}));
  }

  constexpr int kRefusals = 30;
  for (int count = 0; count < kRefusals; ++count) CHECK_THAT(loud.ask(get("nowhere.test")), contains(" 403 "));
  const std::string answers = loud.curl("'https://good.test/loud/[1-80]'");
  const int64_t served = occurrences(answers, "site serves");
  const int64_t stopped = occurrences(answers, "the audit log has no room");
  CHECK(served > 20);
  CHECK(stopped > 0);
  CHECK(served + stopped == 80);
  CHECK(occurrences(node.world.site_log(), "/loud/") == served);
  CHECK(loud.curl("https://other.test/plain") == "site serves other.test/plain\n");

  CHECK(quiet.curl("https://good.test/quiet") == "site serves good.test/quiet\n");
  CHECK_THAT(quiet.ask(get("nowhere.test")), contains(" 403 "));
  CHECK_THAT(read_file(path), !contains("the-secret-value") && !contains("/plain"));

  Counts counts;
  wait_until("the counts of what had no room", [&] {
    commit_into(counts, path);
    return counts["loud unlisted"] + counts["loud limited"] + counts["loud omitted"] >= kRefusals + stopped;
  });
  CHECK(counts["loud unlisted"] + counts["loud limited"] + counts["loud omitted"] == kRefusals + stopped);
  CHECK(counts["loud omitted"] > 0);
  CHECK(counts["loud allowed"] == served);
  CHECK(counts["quiet allowed"] == 1);
  CHECK(counts["quiet unlisted"] == 1);
  wait_until("the credential's return", [&] { return loud.curl("https://good.test/") == "site serves good.test/\n"; });
}

}  // namespace
}  // namespace space::test
