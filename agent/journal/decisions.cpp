#include "agent/journal/decisions.hpp"

#include <algorithm>
#include <string>

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::journal {
namespace {

constexpr int64_t kPageBytes = 1 << 20;

// The line that is being written may already cover older ones.
int64_t oldest_whole(const Ring& ring, int64_t end) {
  return std::clamp<int64_t>(end + kMaxLine - ring.capacity(), 0, end);
}

std::optional<wire::AuditEntry> read_line(std::string_view line) {
  try {
    return wire::read_audit_entry(Json::parse(line));
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

void DecisionWriter::append(const wire::AuditEntry& entry) {
  const std::string line = to_json(entry).dump() + "\n";
  if (std::ssize(line) > kMaxLine || ring_.write(head_.end, line) < std::ssize(line)) return;
  head_.end += std::ssize(line);
  try {
    ring_.set_head(head_);
  } catch (const Error&) {
    // Ignored: the head of a later line covers this one too.
  }
}

wire::DecisionPage read_decisions(const Ring& ring, std::optional<int64_t> from) {
  const int64_t end = ring.head().end;
  // A place past the end is one in a file that has been replaced.
  const int64_t wanted = from && *from <= end ? *from : 0;
  const int64_t start = std::max(wanted, oldest_whole(ring, end));
  const std::string bytes = ring.read(start, std::min(kPageBytes, end - start));
  const auto overwritten = std::clamp<int64_t>(oldest_whole(ring, ring.head().end) - start, 0, std::ssize(bytes));

  const size_t last_break = bytes.rfind('\n');
  const int64_t taken = last_break == std::string::npos ? std::ssize(bytes) : static_cast<int64_t>(last_break) + 1;
  wire::DecisionPage page{
      .next = start + taken, .more = start + taken < end, .missed = from && start + overwritten > wanted};
  if (overwritten >= taken) return page;
  // What is left of a line that lost its beginning is not an entry.
  for (const std::string_view line : split(std::string_view(bytes).substr(overwritten, taken - overwritten), '\n')) {
    if (line.empty()) continue;
    if (auto entry = read_line(line)) page.entries.push_back(std::move(*entry));
  }
  return page;
}

}  // namespace space::journal
