#pragma once

#include "agent/wire/client.hpp"
#include "cli/stack/agent_record.hpp"
#include "cli/stack/home.hpp"

// A home's own agent.
namespace space::cli {

wire::Endpoint endpoint_of(const Home& home, const AgentRecord& agent);
// Throws "wrong_accelerator" or "wrong_driver" if SPACE_ACCEL or SPACE_DRIVER asks for another than the agent uses.
void check_accelerator(const Home& home, const AgentRecord& agent);

// The caller of these two holds the home's lock. Both are safe to repeat.
AgentRecord start_agent(const Home& home);
// Powers the VMs off and releases the store, for which a killed agent is started again. False if nothing was up.
bool stop_agent(const Home& home);

}  // namespace space::cli
