#include "guest/daemon/freezer.hpp"

#include <fcntl.h>
#include <linux/fs.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>

#include "guest/daemon/console.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"

namespace space::guest {
namespace {

constexpr std::string_view kFrozenSign = "F";
constexpr Duration kRescueInterval = 100ms;

bool is_told_to_thaw(Duration patience) { return wait_for(STDIN_FILENO, POLLIN, patience); }

}  // namespace

void freeze_for_a_time(const std::vector<std::string>& arguments) {
  const Duration limit(std::stoul(arguments.at(0)));
  const Fd root = Fd::open("/", O_RDONLY);
  try_to([] { write_file("/proc/self/oom_score_adj", "-1000"); });
  // Writers go on during this flush, and wait during the one that the freeze makes.
  check_errno(syncfs(root.get()), "flush the disk");
  if (is_told_to_thaw(0ms)) return;
  const sched_param urgent{.sched_priority = 1};
  sched_setscheduler(0, SCHED_FIFO, &urgent);

  const Clock::time_point start = Clock::now();
  check_errno(ioctl(root.get(), FIFREEZE, 0), "freeze the disk");
  std::ignore = write(STDOUT_FILENO, kFrozenSign.data(), kFrozenSign.size());
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  const bool told = poll(&input, 1, static_cast<int>(limit.count())) > 0;
  const bool was_frozen = ioctl(root.get(), FITHAW, 0) == 0;
  const auto stopped = std::chrono::ceil<std::chrono::microseconds>(Clock::now() - start);

  const sched_param ordinary{};
  sched_setscheduler(0, SCHED_OTHER, &ordinary);
  write_all(STDOUT_FILENO, encode(Thawed{told && was_frozen, static_cast<uint64_t>(stopped.count())}));
}

void thaw_disk(const std::vector<std::string>& /*none*/) { ioctl(Fd::open("/", O_RDONLY).get(), FITHAW, 0); }

void freeze_disk() { check_errno(ioctl(Fd::open("/", O_RDONLY).get(), FIFREEZE, 0), "leave the disk clean"); }

Freezer::Freezer(Cgroups& cgroups) : cgroups_(&cgroups), rescue_due_([this] { rescue(); }) {}

void Freezer::freeze(const Freeze& request) {
  if (freeze_ && request.id == id_) return;
  if (freeze_ && !told() && (freeze_->child->running() || needs_rescue())) {
    throw Error("busy", "the sandbox's disk is frozen for another snapshot");
  }
  freeze_ = start(task::kFreeze, {std::to_string(std::min(request.limit_ms, kMaxFreezeMs))});
  rescue_.reset();
  id_ = request.id;
}

bool Freezer::is_frozen(const std::string& id) const {
  if (id != id_ || freeze_->called_off || told()) throw Error("freeze_failed", "the disk has thawed again");
  if (freeze_->child->running()) return !freeze_->out.bytes().empty();
  std::string_view cause = last_lines(freeze_->err.bytes(), 1);
  if (cause.starts_with(kComplaintPrefix)) cause.remove_prefix(kComplaintPrefix.size());
  throw Error("freeze_failed", cause.empty() ? "the task that freezes the disk was killed" : std::string(cause));
}

void Freezer::thaw(const std::string& id) {
  if (!freeze_ || id != id_) return;
  if (freeze_->out.bytes().empty()) freeze_->called_off = true;
  freeze_->child->input().close();
  changed_.ring();
}

std::optional<Thawed> Freezer::outcome(const std::string& id) const {
  if (!freeze_ || id != id_ || freeze_->called_off) return Thawed{};
  if (const std::optional<Thawed> thawed = told()) return thawed;
  return freeze_->child->running() || needs_rescue() ? std::nullopt : std::optional(Thawed{});
}

std::unique_ptr<Freezer::Run> Freezer::start(std::string_view task, std::vector<std::string> arguments) {
  auto run = std::make_unique<Run>();
  const auto on_change = [this] {
    if (needs_rescue()) rescue_due_.set(0ms);
    changed_.ring();
  };
  run->child =
      Child::start({.task = std::string(task), .argv = std::move(arguments)}, *cgroups_, run->out, run->err, on_change);
  return run;
}

std::optional<Thawed> Freezer::told() const {
  const std::string_view out = freeze_->out.bytes();
  return out.size() > kFrozenSign.size() ? decode<Thawed>(out.substr(kFrozenSign.size())) : std::nullopt;
}

bool Freezer::needs_rescue() const {
  const bool rescued = rescue_ && !rescue_->child->running() && rescue_->child->fatal_signal() == 0;
  return freeze_->child->fatal_signal() != 0 && !told() && !rescued;
}

void Freezer::rescue() {
  if (!needs_rescue()) return;
  rescue_due_.set(kRescueInterval);
  if (!rescue_ || !rescue_->child->running()) try_to([this] { rescue_ = start(task::kThaw, {}); });
}

}  // namespace space::guest
