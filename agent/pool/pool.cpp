#include "agent/pool/pool.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "agent/node/failure.hpp"
#include "agent/sandbox/build.hpp"
#include "agent/sandbox/kinds.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/log.hpp"
#include "support/base/undo.hpp"

namespace space::agent {
namespace {

constexpr Duration kPatience = 10s;
constexpr Duration kFirstRetry = 1s;
constexpr Duration kLongestRetry = 30s;

struct Member {
  std::string id;
  std::string template_id;
  wire::Sizes sizes;
  SPACE_FIELDS(id, template_id, sizes)

  bool fits(const wire::MachineSpec& spec) const { return template_id == spec.template_id && sizes == spec.sizes; }
};

// Only ready members are listed. Any other part that is named after the pool is a leftover.
struct PoolFacts {
  std::vector<Member> members;
  SPACE_FIELDS(members)
};

class Pool final : public Resource {
 public:
  Pool(Host& host, std::string fleet, std::string id) : host_(&host), fleet_(std::move(fleet)), id_(std::move(id)) {}

  void adopt(const Record& record) override {
    const auto spec = from_json<wire::PoolSpec>(record.goal.spec);
    const std::vector<Member> members = from_json<PoolFacts>(record.facts).members;
    host_->access().set_user(fleet_, record.goal, spec.machine.policies);
    for (const Member& member : members) host_->machine(fleet_, member.id)->adopt(id_);
    *status_.lock() = {.members = members, .spec = spec};
    host_->erase_parts(fleet_, id_, [&](const std::string& part) {
      return std::ranges::find(members, part, &Member::id) != members.end();
    });
  }

  void reach(const Attempt& attempt) override {
    const auto spec = from_json<wire::PoolSpec>(attempt.record.goal.spec);
    host_->access().set_user(fleet_, attempt.record.goal, spec.machine.policies);
    for (const Member& member : members()) host_->machine(fleet_, member.id)->set_user(id_);
    host_->set_resting(false);
    tend(attempt);
  }

  void remove(const Record& /*record*/) override {
    *status_.lock() = {};
    host_->erase_parts(fleet_, id_);
    host_->access().drop_user(fleet_, id_);
  }

  bool wants_tending() override {
    const Status status = status_.copy();
    if (std::chrono::steady_clock::now() < status.retry_at || host_->is_resting()) return false;
    return std::cmp_not_equal(status.members.size(), status.spec.warm) ||
           std::ranges::any_of(status.members, [&](const Member& member) {
             const auto machine = host_->find_machine(member.id);
             return !member.fits(status.spec.machine) || !machine || !is_ready(*machine, machine->state(1s));
           });
  }

  void tend(const Attempt& attempt) override {
    const auto spec = from_json<wire::PoolSpec>(attempt.record.goal.spec);
    status_.lock()->spec = spec;
    const auto failure = failure_of([&] { fill(spec, attempt); });
    const auto status = status_.lock();
    status->failure = failure;
    status->back_off = failure ? std::clamp(status->back_off * 2, kFirstRetry, kLongestRetry) : 0ms;
    status->retry_at = std::chrono::steady_clock::now() + status->back_off;
    if (failure) throw Error(failure->code, failure->cause, failure->remedy);
  }

  void inspect(const Record& record, wire::ResourceReport& report) override {
    const auto spec = from_json<wire::PoolSpec>(record.goal.spec);
    int ready = 0;
    for (const Member& member : members()) {
      const auto machine = host_->find_machine(member.id);
      if (!machine) continue;
      const VmState state = machine->state(3s);
      report.machines.push_back(machine->report(state));
      if (!is_ready(*machine, state)) continue;
      report.machines.back().state = "ready";
      ready += static_cast<int>(member.fits(spec.machine));
      for (wire::Fault& fault : machine->network_faults()) {
        fault.subject += " of " + member.id;
        report.faults.push_back(std::move(fault));
      }
    }
    // A pool that is refilling has not drifted. One that cannot has.
    const auto obstacle = ready < spec.warm ? find_obstacle(spec) : std::nullopt;
    if (!obstacle) return;
    report.faults.push_back({.code = "pool_short",
                             .subject = "ready members",
                             .expected = std::to_string(spec.warm),
                             .observed = std::to_string(ready),
                             .detail = "it cannot refill: " + obstacle->cause});
  }

 private:
  struct Status {
    std::vector<Member> members;
    wire::PoolSpec spec;
    std::optional<wire::Failure> failure;  // of the last try to fill
    Duration back_off{};
    std::chrono::steady_clock::time_point retry_at;
  };

  static bool is_ready(const Machine& machine, VmState state) {
    return state == VmState::kPaused && fs::exists(machine.disk());
  }

  std::vector<Member> members() const { return status_.lock()->members; }

  std::optional<wire::Failure> find_obstacle(const wire::PoolSpec& spec) const {
    if (auto failure = status_.lock()->failure; failure && failure->code != "cancelled") return failure;
    if (host_->is_resting()) return wire::Failure{.cause = "the node was shut down, and waits for an apply"};
    if (host_->store().free_space() < host_->store().reserve()) return wire::Failure{.cause = "the store is full"};
    return failure_of([&] { host_->build(fleet_, spec.machine.template_id); });
  }

  // Members of an older template go only as new ones become ready, so the pool is never left empty by an upgrade.
  void fill(const wire::PoolSpec& spec, const Attempt& attempt) {
    for (const Member& member : members()) {
      const auto machine = host_->machine(fleet_, member.id);
      if (is_ready(*machine, machine->state(kPatience))) continue;
      log::warning("{} is no longer ready, and is replaced", member.id);
      retire(member, attempt);
    }
    require_isolation(*host_, spec.machine);
    while (true) {
      std::vector<Member> ready = members();
      const auto outdated = std::ranges::stable_partition(ready, [&](const Member& m) { return m.fits(spec.machine); });
      const auto fitting = static_cast<int>(ready.size() - outdated.size());
      for (; std::cmp_greater(ready.size(), spec.warm); ready.pop_back()) retire(ready.back(), attempt);
      if (fitting >= spec.warm) return;
      attempt.progress(fmt::format("{} of {} ready", fitting, spec.warm));
      const auto at_once = static_cast<int>(std::max(2U, std::thread::hardware_concurrency() / 2));
      add_members(std::min(spec.warm - fitting, at_once), spec.machine, attempt);
    }
  }

  void add_members(int count, const wire::MachineSpec& spec, const Attempt& attempt) {
    std::vector<std::optional<wire::Failure>> failures(count);
    {
      std::vector<std::jthread> threads;
      threads.reserve(failures.size());
      for (auto& failure : failures) {
        threads.emplace_back([&] { failure = failure_of([&] { add_member(spec, attempt); }); });
      }
    }
    attempt.remember(to_json(PoolFacts{members()}));
    for (const auto& failure : failures) {
      if (failure) throw Error(failure->code, failure->cause, failure->remedy);
    }
  }

  void add_member(const wire::MachineSpec& spec, const Attempt& attempt) {
    const auto build = host_->build(fleet_, spec.template_id);
    host_->store().require_room();
    const Member member{.id = new_part_name(id_), .template_id = spec.template_id, .sizes = spec.sizes};
    const auto machine = host_->machine(fleet_, member.id);
    Undo erase([&] { host_->erase_machine(fleet_, member.id); });
    machine->set_user(id_);
    const std::string hostname = "sandbox-" + member.id.substr(id_.size() + 1);
    build->launch(*machine, {.sizes = spec.sizes, .hostname = hostname, .machine_id = new_machine_id()}, attempt);
    // The first command after a restore is slow, as it faults in what any command needs. Its result does not matter.
    if (const auto guest = machine->guest()) {
      guest->run({"/bin/sh", "-c", ":"}, build->defaults(), [](std::string_view) {}, Deadline(120s, attempt.stop));
    }
    machine->await_roots(Deadline(120s, attempt.stop));
    machine->pause();
    status_.lock()->members.push_back(member);
    erase.commit();
  }

  void retire(const Member& member, const Attempt& attempt) {
    host_->erase_machine(fleet_, member.id);
    std::erase_if(status_.lock()->members, [&](const Member& other) { return other.id == member.id; });
    attempt.remember(to_json(PoolFacts{members()}));
  }

  Host* host_;
  std::string fleet_;
  std::string id_;
  Guarded<Status> status_;
};

}  // namespace

std::shared_ptr<Resource> make_pool(Host& host, const std::string& fleet, const std::string& id) {
  return std::make_shared<Pool>(host, fleet, id);
}

}  // namespace space::agent
