#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/e2e/harness/api.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {

using Lines = std::vector<std::string>;

// For a home whose real agent boots nothing.
inline Environment without_vms() { return {{"SPACE_ACCEL", "none"}}; }
// The template `tiny`, the pool `agents` with these further keys, and more sections.
std::string with_pool(std::string_view keys, std::string_view more = "", int revision = 1);

// A request for a sandbox of pool.agents, with these further members, written as in JSON.
Json wish(std::string_view members = "");
// Its id. Throws unless it was made.
std::string claim(const Api& api, std::string_view members = "");
std::string path_of(const std::string& id);
Lines listed_ids(const Api& api, const std::string& query = "");
// As GET /v1/pools shows pool.agents.
Json pool_of(const Api& api);
void await_ready(const Api& api, int members);

// What a script prints in a sandbox, on stdout and stderr, trimmed.
std::string run_in(const Home& home, const std::string& id, const std::string& script);
// The first column of what a statement gives.
Lines sql(const Home& home, const std::string& statement);
// Whether the agent's own records have the claim alive. It asks neither the server nor the agent.
bool node_holds(const Home& home, const std::string& id);
// Fails the test unless the plan is empty and nothing has drifted.
void check_in_step(const Home& home);
// Calls `work` on so many threads at once, with the number of each. Throws what one of them threw.
void in_parallel(int threads, const std::function<void(int)>& work);

}  // namespace space::test
