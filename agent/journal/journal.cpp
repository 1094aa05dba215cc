#include "agent/journal/journal.hpp"

#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "support/base/error.hpp"

namespace space::journal {
namespace {

constexpr int64_t kPageBytes = 1 << 20;
constexpr int64_t kScanBytes = 64 << 10;
// A body near the depth that JSON may have would make its whole page unreadable.
constexpr int kMaxDepth = 32;

// Keeps the agent's threads apart, each of which has opened the file for itself. The writer takes no lock.
class Turn {
 public:
  explicit Turn(const Ring& ring) : file_(ring.descriptor()) {
    check_errno(TEMP_FAILURE_RETRY(flock(file_, LOCK_EX)), "lock a journal");
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { flock(file_, LOCK_UN); }

 private:
  int file_;
};

bool is_deeper(const Json& json, int depth) {
  if (depth < 0) return true;
  if (json.is_array())
    return std::ranges::any_of(json.items(), [&](const Json& item) { return is_deeper(item, depth - 1); });
  return json.is_object() && std::ranges::any_of(json.members(), [&](const Json::Member& member) {
           return is_deeper(member.second, depth - 1);
         });
}

std::optional<wire::JournalEntry> read_line(std::string_view line, int64_t number) {
  const size_t space = line.find_first_not_of("abcdefghijklmnopqrstuvwxyz_");
  if (space == 0 || space == std::string_view::npos || line[space] != ' ') return std::nullopt;
  try {
    Json body = Json::parse(line.substr(space + 1));
    if (is_deeper(body, kMaxDepth)) return std::nullopt;
    return wire::JournalEntry{.number = number, .kind = std::string(line.substr(0, space)), .body = std::move(body)};
  } catch (const Error&) {
    return std::nullopt;
  }
}

// Takes one line from the front. Bytes with no line break among them count as one.
std::string_view take_line(std::string_view& lines) {
  const std::string_view line = lines.substr(0, lines.find('\n'));
  lines.remove_prefix(std::min(line.size() + 1, lines.size()));
  return line;
}

}  // namespace

int64_t find_end(const Ring& ring, int64_t from) {
  const int64_t limit = ring.head().cleared + ring.capacity();
  while (from < limit) {
    const std::string bytes = ring.read(from, std::min(kScanBytes, limit - from));
    if (const size_t zero = bytes.find('\0'); zero != std::string::npos) return from + static_cast<int64_t>(zero);
    from += std::ssize(bytes);
  }
  return limit;
}

// A last line with no break may still be growing, unless it fills a page.
std::string Journal::first_lines(const Head& head) const {
  std::string bytes = ring_.read(head.start, std::min(kPageBytes, head.cleared + ring_.capacity() - head.start));
  bytes.resize(std::min(bytes.find('\0'), bytes.size()));
  const size_t whole = bytes.rfind('\n') + 1;
  if (whole > 0 || std::ssize(bytes) < kPageBytes) bytes.resize(whole);
  return bytes;
}

bool Journal::empty() const {
  const Head head = ring_.head();
  return head.cleared == head.start && ring_.read(head.start, 1).front() == '\0';
}

wire::JournalPage Journal::read() {
  const Turn turn(ring_);
  free_committed(ring_.head());
  const Head head = ring_.head();
  const std::string bytes = first_lines(head);
  wire::JournalPage page{.journal = head.id, .more = std::ssize(bytes) > kPageBytes / 2};
  if (bytes.empty()) return page;
  ring_.sync();
  page.last = head.committed;
  for (std::string_view lines = bytes; !lines.empty();) {
    if (auto entry = read_line(take_line(lines), ++page.last)) {
      page.entries.push_back(std::move(*entry));
    } else {
      ++page.damaged;
    }
  }
  return page;
}

void Journal::commit(const wire::JournalCommit& commit) {
  const Turn turn(ring_);
  Head head = ring_.head();
  if (commit.journal != head.id) throw Error("not_found", "this node has no such journal");
  if (commit.last <= head.committed) return;
  const std::string bytes = first_lines(head);
  std::string_view lines = bytes;
  for (; head.committed < commit.last; ++head.committed) {
    if (lines.empty()) throw Error("bad_request", fmt::format("entry {} has not been read yet", commit.last));
    take_line(lines);
  }
  head.start += std::ssize(bytes) - std::ssize(lines);
  ring_.set_head(head);
  free_committed(head);
}

// Each step is on the disk before the next. Or a power cut could leave zeros at the start, which would hide what
// follows, or old lines where the writer goes next.
void Journal::free_committed(Head head) {
  if (head.cleared == head.start) return;
  ring_.sync();
  // From the block's beginning, since a block that is cleared in two halves stays allocated. The writer keeps away.
  const int64_t from = std::max(head.cleared - head.cleared % kBlockBytes, head.start - ring_.capacity());
  ring_.clear(from, head.start - from);
  ring_.sync();
  head.cleared = head.start;
  ring_.set_head(head);
}

void Journal::recover() {
  const Turn turn(ring_);
  const Head head = ring_.head();
  const int64_t end = find_end(ring_, head.start);
  ring_.clear(end, head.start + ring_.capacity() - end);
}

}  // namespace space::journal
