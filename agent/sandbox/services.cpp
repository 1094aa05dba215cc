#include "agent/sandbox/services.hpp"

#include "agent/node/failure.hpp"
#include "agent/vm/guest_services.hpp"
#include "guest/protocol/trust.hpp"
#include "support/base/error.hpp"
#include "support/base/log.hpp"

namespace space::agent {
namespace {

constexpr Duration kStartLimit = 2min;

}  // namespace

void prepare_services(Machine& machine, const wire::Services& services, wire::CommandDefaults defaults,
                      const std::string& root, const Attempt& attempt) {
  const auto guest = machine.guest();
  if (!guest) throw Error("not_running", "the template's VM ended, or was paused for lack of room in the store");
  // Some programs read their roots only once, and a running one cannot be given variables.
  guest->run_task(guest::task::kTrust, {root}, "", Deadline(kStartLimit, attempt.stop));
  defaults.env.merge(trust_environment());
  start_services(*guest, services, defaults, Deadline(kStartLimit, attempt.stop));
  await_services(*guest, services, defaults, attempt.progress, attempt.stop);
}

void run_services(Machine& machine, const SandboxFacts& facts, const wire::Environment& sandbox_env,
                  const Attempt& attempt) {
  const auto guest = machine.guest();
  if (facts.services.empty() || !guest) return;
  wire::CommandDefaults defaults = facts.defaults;
  for (const auto& [name, value] : sandbox_env) defaults.env[name] = value;
  defaults.env.merge(machine.environment());

  const auto failure = failure_of([&] {
    const Deadline deadline(kStartLimit, attempt.stop);
    guest->assign("", defaults.env, deadline);
    const wire::Services missing = missing_services(*guest, facts.services, deadline);
    if (missing.empty()) return;
    machine.await_roots(deadline);
    // Without the sandbox's variables, so that one which it loses later is gone at the next restart.
    start_services(*guest, missing, facts.defaults, Deadline(kStartLimit, attempt.stop));
    await_services(*guest, missing, defaults, attempt.progress, attempt.stop);
  });
  if (!failure) return;
  Deadline(kStartLimit, attempt.stop).check("starting the services");
  // The cause quotes a service's output, which may hold any of its variables.
  log::warning("a service of {} has not started: {}", attempt.record.goal.id, failure->code);
  attempt.progress("warning: " + failure->cause);
}

}  // namespace space::agent
