#include "agent/journal/recorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <string_view>

#include "support/base/text.hpp"

namespace space::journal {
namespace {

// Of an empty journal, a VM's uses may so fill a quarter, and its refusals a 32nd.
constexpr int kPartsForUses = 3;
constexpr int kPartsForRefusals = 31;

constexpr size_t kMaxName = 256;
constexpr size_t kMaxText = 1024;
// No host name or normal path has a backslash, so text that was cut is never taken for either.
constexpr std::string_view kCut = "\\...";

bool is_printable_ascii(char letter) { return letter >= ' ' && letter <= '~'; }

bool is_plain(std::string_view text, size_t limit) {
  return text.size() <= limit && std::ranges::all_of(text, [](char letter) { return is_printable_ascii(letter); });
}

std::string clean(std::string_view text, size_t limit) {
  if (is_plain(text, limit)) return std::string(text);
  std::string safe;
  for (const char letter : text) {
    if (safe.size() >= limit) return safe.append(kCut);
    if (is_printable_ascii(letter)) {
      safe += letter;
    } else {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(letter));
    }
  }
  return safe;
}

// The key in an address is the user's own text, and filters must find it as written.
std::string clean_address(std::string_view address) {
  if (is_plain(address, kMaxText)) return std::string(address);
  const bool is_tame = address.size() <= kMaxText && address.find_first_of("\n\t") == std::string_view::npos;
  return is_tame ? printable(address) : clean(address, kMaxText);
}

// Writes an entry's fields as JSON. Building a Json first would cost a third as much as the request that it records.
struct LineWriter {
  template <typename... Fields>
  void visit_each(std::string_view names, const Fields&... fields) {
    (add(codec::take_name(names), fields), ...);
    line.back() = '}';
  }
  void add(std::string_view name, int64_t number) { add_key(name).append(std::to_string(number)) += ','; }
  void add(std::string_view name, const std::string& text) {
    if (text.empty()) return;
    const auto stands_bare = [](char letter) { return is_printable_ascii(letter) && letter != '"' && letter != '\\'; };
    if (std::ranges::all_of(text, stands_bare)) {
      add_key(name).append(1, '"').append(text).append("\",");
    } else {
      add_key(name).append(Json(text).dump()) += ',';
    }
  }
  std::string& add_key(std::string_view name) { return line.append(1, '"').append(name).append("\":"); }

  std::string line;
};

std::string audit_line(const wire::AuditEntry& entry) {
  constexpr size_t kUsualLength = 512;
  LineWriter writer;
  writer.line.reserve(kUsualLength);
  writer.line.append(wire::kAuditKind).append(" {");
  entry.visit_fields(writer);
  writer.line += '\n';
  return std::move(writer.line);
}

int64_t now() {
  using std::chrono::microseconds;
  return std::chrono::duration_cast<microseconds>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace

wire::AuditEntry entry_of(const policy::Event& event, const std::string& sandbox_id, const std::string& address) {
  return {.time = now(),
          .sandbox_id = sandbox_id,
          .address = clean_address(address),
          .protocol = clean(event.protocol, kMaxName),
          .host = clean(event.host, kMaxName),
          .port = event.port,
          .method = clean(event.method, kMaxName),
          .path = clean(event.path, kMaxText),
          .outcome = std::string(name_of(event.outcome)),
          .policy = clean_address(event.policy),
          .rule = clean(event.rule, kMaxText),
          .credential = clean_address(event.credential),
          .reason = clean(event.reason, kMaxText)};
}

wire::AuditEntry count_of(int64_t count, std::string reason, const std::string& sandbox_id,
                          const std::string& address) {
  return {.time = now(),
          .sandbox_id = sandbox_id,
          .address = clean_address(address),
          .outcome = std::string(wire::kOmitted),
          .reason = std::move(reason),
          .count = count};
}

bool Recorder::append(std::string_view share, int parts, const wire::AuditEntry& entry) {
  return writer_.append(std::string(share).append(entry.sandbox_id), parts, audit_line(entry));
}

bool Recorder::record_use(const wire::AuditEntry& entry) { return append("uses of ", kPartsForUses, entry); }

void Recorder::record_refusal(const wire::AuditEntry& entry) {
  if (!append("refusals of ", kPartsForRefusals, entry)) count_refusal(entry.sandbox_id, entry.address);
}

void Recorder::count_refusal(const std::string& sandbox_id, const std::string& address) {
  Omitted& omitted = omitted_[sandbox_id];
  omitted.address = address;
  ++omitted.count;
}

void Recorder::tend() {
  writer_.reclaim();
  std::erase_if(omitted_, [&](const auto& counted_for) {
    const auto& [id, omitted] = counted_for;
    const std::string reason = counted(omitted.count, "refusal", "refusals") + " past the sandbox's share of the log";
    return append("counts of ", kPartsForRefusals, count_of(omitted.count, reason, id, omitted.address));
  });
}

}  // namespace space::journal
