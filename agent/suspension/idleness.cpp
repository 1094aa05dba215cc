#include "agent/suspension/idleness.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agent/node/failure.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"

namespace space::agent {
namespace {

constexpr Duration kPatienceForGuest = 5s;

// /proc/net/snmp has a line of names and then one of values for each protocol.
int64_t counter_in(std::string_view snmp, std::string_view protocol, std::string_view name) {
  const std::vector<std::string_view> lines = split(snmp, '\n');
  for (size_t line = 0; line + 1 < lines.size(); line += 2) {
    if (!lines[line].starts_with(protocol)) continue;
    const std::vector<std::string_view> names = split(lines[line], ' ');
    const std::vector<std::string_view> values = split(lines[line + 1], ' ');
    const size_t place = std::ranges::find(names, name) - names.begin();
    if (place < values.size()) return parse_integer(values[place]).value_or(0);
  }
  return 0;
}

}  // namespace

void Idleness::touch() const { state_->lock()->used = Clock::now(); }

std::shared_ptr<void> Idleness::hold() const {
  ++state_->lock()->holds;
  return std::make_shared<Undo>([shared = state_] {
    const auto state = shared->lock();
    --state->holds;
    state->used = Clock::now();
  });
}

bool Idleness::has_lasted(Duration limit) const {
  const State state = state_->copy();
  return state.holds == 0 && Clock::now() - state.used >= limit;
}

bool Idleness::wants_look(Duration limit) const {
  const State state = state_->copy();
  return state.holds == 0 && Clock::now() - std::max(state.used, state.looked) >= std::min<Duration>(limit / 4, 1min);
}

void Idleness::look(const Machine& machine, const std::stop_token& stop) const {
  state_->lock()->looked = Clock::now();
  const auto guest = machine.guest();
  if (!guest) return;
  bool busy = false;
  const auto failure = failure_of([&] {
    // The VMM's namespace holds the gateway's end of the guest's connections, and nothing else.
    const int pid = machine.report(VmState::kRunning).pid.value_or(0);
    const std::string snmp = read_file(fmt::format("/proc/{}/net/snmp", pid));
    const int64_t packets = counter_in(snmp, "Ip:", "InReceives");
    busy = std::exchange(state_->lock()->packets, packets) != packets || counter_in(snmp, "Tcp:", "CurrEstab") > 0;
    if (!busy) busy = guest->activity(Deadline(kPatienceForGuest, stop)).busy();
  });
  // One that does not answer is drift, which a suspension would hide. An old daemon's commands all have a caller.
  if (busy || (failure && failure->code != "old_daemon")) touch();
}

}  // namespace space::agent
