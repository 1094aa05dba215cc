#include "agent/pool/member.hpp"

#include "agent/sandbox/build.hpp"
#include "support/base/files.hpp"
#include "support/base/undo.hpp"

namespace space::agent {

bool is_ready(const Machine& member, VmState state) { return state == VmState::kPaused && fs::exists(member.disk()); }

void prepare_member(Pools& pools, const std::string& fleet, const std::string& pool_id, const Member& member,
                    bool in_background, const Attempt& attempt) {
  Host& host = pools.host();
  const auto build = host.build(fleet, member.template_id);
  host.store().require_room();
  const auto machine = host.machine(fleet, member.id);
  Undo erase([&] { host.erase_machine(fleet, member.id); });
  if (in_background) pools.cgroups().set_background(member.id, true);
  machine->set_user(pool_id);
  const std::string hostname = "sandbox-" + member.id.substr(pool_id.size() + 1);
  build->launch(*machine, {.sizes = member.sizes, .hostname = hostname, .machine_id = member.machine_id}, attempt);
  const Deadline deadline(120s, attempt.stop);
  // Whatever comes first after a restore is slow, as it faults its pages in. So a claim and a command are rehearsed.
  if (const auto guest = machine->guest()) {
    guest->run({"/bin/sh", "-c", ":"}, build->defaults(), [](std::string_view) {}, deadline);
    guest->assign(hostname, build->defaults().env, deadline);
  }
  machine->await_roots(deadline);
  machine->pause();
  if (in_background) pools.cgroups().set_background(member.id, false);
  erase.commit();
}

}  // namespace space::agent
