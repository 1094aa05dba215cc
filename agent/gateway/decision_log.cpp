#include "agent/gateway/decision_log.hpp"

#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "agent/gateway/control.hpp"
#include "support/base/log.hpp"
#include "support/base/text.hpp"

namespace space::gateway {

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

void DecisionLog::write(std::string_view protocol, std::string_view target, std::string_view outcome) {
  if (!allowance_.take(std::chrono::steady_clock::now())) {
    ++left_out_;
    return;
  }
  log::info("{} {} {} {}", id_, protocol, target, outcome);
  rotate_if_full(STDERR_FILENO, kOlderLogFd);
}

void DecisionLog::report_left_out() {
  if (left_out_ == 0) return;
  log::warning("{} {} came too fast to log", id_, counted(std::exchange(left_out_, 0), "decision", "decisions"));
}

}  // namespace space::gateway
