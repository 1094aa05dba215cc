#include "agent/gateway/decision_log.hpp"

#include <fmt/core.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "agent/gateway/control.hpp"
#include "agent/journal/decisions.hpp"
#include "agent/journal/recorder.hpp"
#include "support/base/error.hpp"
#include "support/base/log.hpp"
#include "support/base/text.hpp"

namespace space::gateway {
namespace {

using policy::Outcome;

// They belong to the process, as its stderr does.
struct Logs {
  std::optional<journal::Recorder> audit;
  std::optional<journal::DecisionWriter> decisions;
  std::set<DecisionLog*> behind;  // those with decisions left out
};

Logs& logs() {
  static Logs instance;
  return instance;
}

std::string verdict_of(Outcome outcome, const std::string& reason) {
  if (outcome == Outcome::kAllowed) return reason.empty() ? "allowed" : reason;
  return (outcome == Outcome::kUnreachable ? "failed: " : "refused: ") + reason;
}

void show(const wire::AuditEntry& entry, Outcome outcome) {
  if (logs().decisions) logs().decisions->append(entry);
  log::info("{} {} {}{} {}", entry.sandbox_id, entry.protocol, entry.host.empty() ? "-" : entry.host,
            entry.port == 0 ? "" : fmt::format(":{}", entry.port), verdict_of(outcome, entry.reason));
  rotate_if_full(STDERR_FILENO, kOlderLogFd);
}

void tend_journal() {
  try {
    if (logs().audit) logs().audit->tend();
  } catch (const Error& error) {
    log::error("{}", error.cause());
  }
}

}  // namespace

void open_logs() {
  logs().audit.emplace(journal::Ring(Fd(kJournalFd), "the journal"));
  logs().decisions.emplace(journal::Ring(Fd(kDecisionsFd), "the file of decisions"));
}

void tend_logs() {
  while (!logs().behind.empty()) (*logs().behind.begin())->report_left_out();
  tend_journal();
  rotate_if_full(STDERR_FILENO, kOlderLogFd);
}

void rotate_if_full(int log, int older_log) {
  struct stat status{};
  if (fstat(log, &status) < 0 || std::cmp_less(status.st_size, kLogBytes)) return;
  // On a full disk the copy fails, and the log must shrink all the more.
  if (ftruncate(older_log, 0) == 0 && lseek(older_log, 0, SEEK_SET) == 0) {
    off_t copied = 0;
    while (sendfile(older_log, log, &copied, kLogBytes) > 0) {
    }
  }
  if (ftruncate(log, 0) < 0) log::error("cannot empty the log");
}

bool Allowance::take(Time now) {
  const Time next = std::max(spent_until_, now - burst_ * step_) + step_;
  if (next > now) return false;
  spent_until_ = next;
  return true;
}

DecisionLog::DecisionLog(std::string id) : id_(std::move(id)) {}

// A gateway is ended as soon as its last VM has gone, so the counts cannot wait.
DecisionLog::~DecisionLog() {
  report_left_out();
  tend_journal();
}

bool DecisionLog::record(const policy::Event& event) {
  auto& audit = logs().audit;
  const bool allowed = event.outcome == Outcome::kAllowed;
  std::optional<wire::AuditEntry> entry;
  if (allowed && !event.credential.empty()) {
    entry = journal::entry_of(event, id_, address_);
    if (!audit || !audit->record_use(*entry)) return false;
  }
  if (!(allowed ? allowed_ : refused_).take(std::chrono::steady_clock::now())) {
    if (left_out_++ == 0) logs().behind.insert(this);
    if (!allowed && audit) audit->count_refusal(id_, address_);
    return true;
  }
  if (!entry) entry = journal::entry_of(event, id_, address_);
  if (!allowed && audit) audit->record_refusal(*entry);
  show(*entry, event.outcome);
  return true;
}

void DecisionLog::report_left_out() {
  logs().behind.erase(this);
  if (left_out_ == 0) return;
  const std::string reason = counted(left_out_, "decision", "decisions") + " came too fast to log";
  if (logs().decisions) {
    logs().decisions->append(journal::count_of(static_cast<int64_t>(left_out_), reason, id_, address_));
  }
  log::warning("{} {}", id_, reason);
  left_out_ = 0;
}

}  // namespace space::gateway
