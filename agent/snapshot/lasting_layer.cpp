// The layer that gives a sandbox its schedule, its rollbacks, its recovery, and its start as a fork.
#include <ctime>

#include "agent/node/layer.hpp"
#include "agent/snapshot/back_off.hpp"
#include "agent/snapshot/lasting_facts.hpp"
#include "agent/snapshot/recovery.hpp"
#include "agent/snapshot/rollback.hpp"
#include "agent/snapshot/schedule.hpp"
#include "support/base/files.hpp"
#include "support/base/log.hpp"
#include "support/base/undo.hpp"

namespace space::agent {
namespace {

constexpr const char* kVmEnded = "its VM ended";
constexpr const char* kVmGone = "its VM was gone when the agent started";
constexpr const char* kForkItsDisk =
    "restore it into a sandbox with `--from-disk`, or `from_disk` in the API, and fork a snapshot of that";

class LastingLayer final : public Layer {
 public:
  LastingLayer(Snapshots& snapshots, std::string id, std::shared_ptr<Resource> sandbox)
      : Layer(std::move(sandbox)), snapshots_(&snapshots), id_(std::move(id)), schedule_(snapshots) {}

  void adopt(const Record& record) override {
    if (record.goal.absent) return Layer::adopt(record);
    const Undo keep_up([&] { follow(record, record.facts); });
    Layer::adopt(record);
    const LastingFacts facts = LastingFacts::of(record.facts);
    const auto machine = snapshots_->host().machine(record.fleet, id_);
    if (facts.rollback) {
      machine->kill();  // what it did from now on would be lost
    } else {
      drop_former_disk(*machine);
    }
    cause_ = machine->sizes() ? kVmEnded : kVmGone;
    for (const wire::Recovery& recovery : facts.recoveries) watch_.lock()->back_off.note_try(recovery.time);
  }

  void reach(const Attempt& attempt) override {
    const Undo keep_up([&] { follow(attempt.record, attempt.facts()); });
    const auto spec = from_json<wire::SandboxSpec>(attempt.record.goal.spec);
    if (!is_made(attempt.record) && !spec.fork_of.empty()) fork(attempt, spec);
    if (LastingFacts::of(attempt.record.facts).rollback) {
      finish_rollback(*snapshots_, attempt, [&] { Layer::reach(attempt); });
    } else {
      Layer::reach(attempt);
    }
    cause_ = kVmEnded;
  }

  void remove(const Record& record) override {
    const bool is_claimed = record.goal.kind != "sandbox";
    if (!is_claimed) keep_snapshot_if_disk_is_gone(record);
    const auto goes_too = [&](const wire::Snapshot& snapshot) {
      return snapshot.sandbox_id == id_ && snapshot.trigger != wire::Trigger::kOnDemand &&
             (is_claimed || snapshot.trigger != wire::Trigger::kRecovery);
    };
    for (const wire::Snapshot& snapshot : snapshots_->catalog().list(goes_too)) snapshots_->remove(snapshot.id);
    Layer::remove(record);
  }

  bool wants_tending() override { return Layer::wants_tending() || must_start() || schedule_.is_due(); }

  void tend(const Attempt& attempt) override {
    const Undo keep_up([&] { follow(attempt.record, attempt.facts()); });
    Layer::tend(attempt);
    if (LastingFacts::of(attempt.facts()).rollback) {
      finish_rollback(*snapshots_, attempt, [&] { Layer::reach(attempt); });
      cause_ = kVmEnded;
    }
    if (must_recover()) come_back(attempt);
    schedule_.run(attempt);
  }

  // A guest that is slow to flush must hold up no other's boot.
  std::optional<Lane> lane(const wire::Goal* goal) override {
    return goal == nullptr && schedule_.is_due() && !must_start() ? Lane::kTransfers : Layer::lane(goal);
  }

  void inspect(const Record& record, wire::ResourceReport& report) override {
    Layer::inspect(record, report);
    const auto facts = from_json<LastingFacts>(record.facts[LastingFacts::kKey]);
    report.recoveries = facts.recoveries;
    if (!facts.rollback) return;
    report.faults.clear();
    for (wire::MachineReport& machine : report.machines) machine.state = "starting";
  }

 private:
  struct Watch {
    bool restarts = false;
    bool is_rolling_back = false;
    BackOff back_off;
  };

  void follow(const Record& record, const Json& facts) {
    const auto spec = from_json<wire::SandboxSpec>(record.goal.spec);
    const bool is_rolling_back = LastingFacts::of(facts).rollback.has_value();
    schedule_.follow(record, spec.lasting);
    const auto watch = watch_.lock();
    watch->restarts = spec.lasting.restart == wire::Restart::kOnFailure && spec.state != wire::RunState::kStopped &&
                      is_made({.facts = facts});
    watch->is_rolling_back = is_rolling_back;
  }

  bool must_recover() const {
    const Watch watch = watch_.copy();
    if (!watch.restarts || !watch.back_off.allows(std::time(nullptr))) return false;
    const auto machine = snapshots_->host().find_machine(id_);
    return machine && !machine->sizes() && !machine->was_powered_off();
  }

  bool must_start() const { return watch_.copy().is_rolling_back || must_recover(); }

  void fork(const Attempt& attempt, const wire::SandboxSpec& spec) {
    const wire::Snapshot source = snapshots_->catalog().require(attempt.record.fleet, spec.fork_of).snapshot;
    if (source.trigger == wire::Trigger::kTransfer) throw_no_snapshot(source.id);
    if (source.kind == wire::SnapshotKind::kCheckpoint) require_same_machine(source, spec, kForkItsDisk);
    try {
      snapshots_->restore(attempt, source.id);
    } catch (const Error& error) {
      if (error.code() != "checkpoint_incompatible") throw;
      throw Error(error.code(), error.cause(), kForkItsDisk);
    }
  }

  // An apply replaces such a sandbox, and its scheduled snapshots may be all that is left of it.
  void keep_snapshot_if_disk_is_gone(const Record& record) const {
    Host& host = snapshots_->host();
    const std::vector<wire::Snapshot> scheduled = snapshots_->catalog().list(id_, wire::Trigger::kSchedule);
    if (scheduled.empty() || host.kept_disks().keeps_for() < 1s || fs::exists(host.machine(record.fleet, id_)->disk()))
      return;
    const fs::path disk = snapshots_->folder(scheduled.back().id) / kDiskImage;
    if (fs::exists(disk)) host.kept_disks().keep(record, disk);
  }

  void come_back(const Attempt& attempt) {
    const int64_t began = std::time(nullptr);
    // A checkpoint may hold the very cause of the crash, so its memory gets one try.
    const bool with_memory = watch_.lock()->back_off.is_first(began);
    const Undo count_try([&] { watch_.lock()->back_off.note_try(std::time(nullptr)); });
    const std::string from =
        recover(*snapshots_, attempt, {.time = began, .cause = cause_}, with_memory, [&] { Layer::reach(attempt); });
    cause_ = kVmEnded;
    log::info("{} ({}) has come back from {}", attempt.record.goal.address, id_, from == "disk" ? "its disk" : from);
  }

  Snapshots* snapshots_;
  std::string id_;
  Schedule schedule_;
  const char* cause_ = kVmEnded;  // of the next recovery
  Guarded<Watch> watch_;
};

}  // namespace

std::shared_ptr<Resource> Snapshots::wrap(const std::string& /*fleet*/, const std::string& id,
                                          std::shared_ptr<Resource> sandbox) {
  return std::make_shared<LastingLayer>(*this, id, std::move(sandbox));
}

}  // namespace space::agent
