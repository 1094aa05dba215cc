#include "agent/journal/journal.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <random>

#include "agent/journal/decisions.hpp"
#include "agent/journal/recorder.hpp"
#include "support/base/files.hpp"
#include "tests/kit/catch.hpp"

namespace space::journal {
namespace {

using test::error_of;

struct Scratch {
  explicit Scratch(int64_t capacity = 256 << 10) { Ring::create(path, capacity); }

  Ring ring() const { return Ring::open(path); }
  Journal journal() const { return Journal(ring()); }
  std::vector<wire::JournalEntry> drain() const {
    std::vector<wire::JournalEntry> entries;
    for (auto page = journal().read(); page.last > 0; page = journal().read()) {
      entries.insert(entries.end(), page.entries.begin(), page.entries.end());
      journal().commit({page.journal, page.last});
    }
    return entries;
  }

  TemporaryFolder folder;
  fs::path path = folder.path() / "journal";
};

// While it lives, files cannot grow past a size, as on a full disk.
class FullDisk {
 public:
  explicit FullDisk(rlim_t size) {
    std::signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{size, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  FullDisk(const FullDisk&) = delete;
  FullDisk& operator=(const FullDisk&) = delete;
  ~FullDisk() { setrlimit(RLIMIT_FSIZE, &before_); }

 private:
  rlimit before_{};
};

wire::AuditEntry entry(const std::string& id, policy::Outcome outcome, std::string path = "/") {
  return entry_of({.protocol = "https", .host = "a.test", .port = 443, .path = std::move(path), .outcome = outcome}, id,
                  "sandbox." + id);
}

TEST_CASE("a journal gives each line once and in order, through many laps and restarts of its writer") {
  const Scratch scratch(64 << 10);
  std::mt19937 random(5);  // NOLINT(bugprone-random-generator-seed): the same on every run
  std::optional<Writer> writer(scratch.ring());
  int64_t written = 0;
  int64_t seen = 0;
  const auto check_next = [&](const wire::JournalEntry& line) {
    ++seen;
    if (line.number != seen || line.body.items().at(0) != seen) FAIL("entry " << seen << " is " << line.body.dump());
  };
  for (int round = 0; round < 100; ++round) {
    for (auto lines = random() % 80; lines > 0; --lines) {
      const Json body = Json::array({written + 1, std::string(random() % 900, 'x')});
      if (writer->append(std::to_string(random() % 9), 1, "test " + body.dump() + "\n")) ++written;
    }
    if (random() % 4 == 0) {
      scratch.journal().recover();
      writer.emplace(scratch.ring());
    }
    const wire::JournalPage page = scratch.journal().read();
    const size_t taken = random() % (page.entries.size() + 1);
    std::ranges::for_each(std::span(page.entries).first(taken), check_next);
    for (int repeats = 0; repeats < 2; ++repeats) scratch.journal().commit({page.journal, seen});
    writer->reclaim();
  }
  std::ranges::for_each(scratch.drain(), check_next);
  CHECK(seen == written);
  CHECK(scratch.ring().head().start > 10 * scratch.ring().capacity());
  CHECK(scratch.journal().empty());

  struct stat status{};
  REQUIRE(stat(scratch.path.c_str(), &status) == 0);
  CHECK(status.st_size <= kBlockBytes + (64 << 10));
  CHECK(status.st_blocks * 512 <= 4 * kBlockBytes);
}

TEST_CASE("a journal refuses the commit of another journal, and of entries that it does not have") {
  const Scratch scratch;
  REQUIRE(Writer(scratch.ring()).append("a", 1, "test 1\n"));
  const std::string id = scratch.ring().head().id;
  CHECK(error_of([&] { scratch.journal().commit({"00", 1}); }).code() == "not_found");
  CHECK(error_of([&] { scratch.journal().commit({id, 2}); }).code() == "bad_request");
  CHECK(scratch.drain().size() == 1);
}

TEST_CASE("a line that a full disk tore costs no other line") {
  const Scratch scratch;
  std::optional<Writer> writer(scratch.ring());
  REQUIRE(writer->append("a", 1, "test 1\n"));
  bool torn_passed = true;
  {
    const FullDisk full(kBlockBytes + 14);
    torn_passed = writer->append("a", 1, "test [2, 2]\n") || writer->append("a", 1, "test [2]\n");
  }
  CHECK_FALSE(torn_passed);
  CHECK(scratch.journal().read().last == 1);
  if (GENERATE(false, true)) writer.emplace(scratch.ring());
  REQUIRE(writer->append("a", 1, "test 3\n"));

  const wire::JournalPage page = scratch.journal().read();
  CHECK(page.damaged == 1);
  CHECK(to_json(page.entries).dump() == R"([{"body":1,"kind":"test","number":1},{"body":3,"kind":"test","number":3}])");
}

TEST_CASE("what a power cut leaves beyond a gap does not come back") {
  const Scratch scratch;
  scratch.ring().write(0, "test 1\n");
  scratch.ring().write(14, "test 9\n");
  scratch.journal().recover();
  REQUIRE(Writer(scratch.ring()).append("a", 1, "test 2\n"));
  const auto entries = scratch.drain();
  REQUIRE(entries.size() == 2);
  CHECK(entries[1].body == 2);
}

TEST_CASE("a commit that was killed before it freed its room is finished by the next read") {
  const Scratch scratch;
  scratch.ring().write(0, "test 1\n");
  Head head = scratch.ring().head();
  head.start = 7;
  head.committed = 1;
  scratch.ring().set_head(head);
  CHECK_FALSE(scratch.journal().empty());
  CHECK(scratch.drain().empty());
  CHECK(scratch.ring().head().cleared == 7);
  CHECK(scratch.ring().read(0, 7) == std::string(7, '\0'));
}

TEST_CASE("a journal of a newer release, or with a damaged head, is refused and left as it is") {
  const Scratch scratch;
  Head head = scratch.ring().head();
  head.version = 2;
  scratch.ring().set_head(head);
  CHECK(error_of([&] { scratch.ring(); }).code() == "newer_format");
  write_file(scratch.path, "nonsense");
  Ring::create(scratch.path, 4096);
  CHECK(error_of([&] { scratch.ring(); }).code() == "bad_record");
  CHECK(read_file(scratch.path) == "nonsense");
}

TEST_CASE("VMs that flood fill only their shares, and a commit gives those back") {
  using policy::Outcome;
  const Scratch scratch(1 << 20);
  Recorder recorder(scratch.ring());
  int64_t uses = 0;
  constexpr int kRefusals = 500;
  for (const std::string id : {"a", "b", "c", "d", "e"}) {
    for (int refusal = 0; refusal < kRefusals; ++refusal) recorder.record_refusal(entry(id, Outcome::kUnlisted));
    CHECK(recorder.record_use(entry(id, Outcome::kAllowed)));
    for (++uses; recorder.record_use(entry(id, Outcome::kAllowed));) ++uses;
  }
  CHECK(recorder.record_use(entry("quiet", Outcome::kAllowed)));
  recorder.record_refusal(entry("quiet", Outcome::kDenied));
  recorder.tend();

  std::map<std::string, int64_t> counts;
  for (const wire::JournalEntry& line : scratch.drain()) {
    const wire::AuditEntry read = wire::read_audit_entry(line.body).value();
    counts[read.outcome] += read.count;
  }
  CHECK(counts["allowed"] == uses + 1);
  CHECK(counts["denied"] == 1);
  CHECK(counts["omitted"] > 0);
  CHECK(counts["omitted"] + counts["unlisted"] == 5 * kRefusals);
  recorder.tend();
  CHECK(recorder.record_use(entry("a", Outcome::kAllowed)));
}

TEST_CASE("a guest's text is recorded as bounded and printable ASCII, and an address as it is") {
  const std::string hostile = std::string("/\0\n\x1b\xff\u202e", 8) + std::string(100'000, '"');
  const policy::Event event{hostile, hostile, 1, hostile, hostile, {}, hostile, hostile, hostile, hostile};
  const wire::AuditEntry made = entry_of(event, "id", R"(sandbox.dev["zoë"])");
  CHECK(made.path.starts_with(R"(/\x00\x0a\x1b\xff\xe2\x80\xae")"));
  CHECK(made.path.ends_with(R"(\...)"));
  CHECK(made.address == R"(sandbox.dev["zoë"])");
  const Scratch scratch;
  REQUIRE(Recorder(scratch.ring()).record_use(made));
  CHECK((wire::read_audit_entry(scratch.drain().at(0).body) == made));
}

TEST_CASE("an entry that a database could not take is no entry") {
  const auto [key, value] =
      GENERATE(Json::Member("time", 0), Json::Member("time", wire::kEndOfTime), Json::Member("port", 70000),
               Json::Member("count", -1), Json::Member("host", 7), Json::Member("path", std::string(1, '\0')),
               Json::Member("reason", "a\nb"), Json::Member("address", std::string(5000, 'a')));
  Json json = to_json(entry("a", policy::Outcome::kDenied));
  json.set(key, value);
  CHECK_FALSE(wire::read_audit_entry(json).has_value());
}

TEST_CASE("the decisions overwrite their oldest, and a reader that fell behind is told") {
  const Scratch scratch(128 << 10);
  const auto write = [&](int first, int last) {
    DecisionWriter writer(scratch.ring());
    for (int number = first; number <= last; ++number) {
      writer.append(entry("a", policy::Outcome::kAllowed, fmt::format("/{}", number)));
    }
  };
  CHECK(read_decisions(scratch.ring(), std::nullopt).entries.empty());
  write(1, 3);
  const wire::DecisionPage first = read_decisions(scratch.ring(), std::nullopt);
  CHECK(first.entries.size() == 3);
  write(4, 4);
  const wire::DecisionPage second = read_decisions(scratch.ring(), first.next);
  REQUIRE(second.entries.size() == 1);
  CHECK(second.entries[0].path == "/4");
  CHECK_FALSE(second.missed);

  write(5, 2000);
  const wire::DecisionPage late = read_decisions(scratch.ring(), second.next);
  CHECK(late.missed);
  REQUIRE(late.entries.size() > 300);
  CHECK(late.entries.front().path == fmt::format("/{}", 2001 - late.entries.size()));
  CHECK(late.entries.back().path == "/2000");
  CHECK(fs::file_size(scratch.path) == kBlockBytes + (128 << 10));
}

}  // namespace
}  // namespace space::journal
