#pragma once

#include <filesystem>
#include <vector>

#include "support/http/server.hpp"

namespace space::agent {

// Adds the routes of the journals and decisions in the gateways' folder; wire::JournalClient is their client.
// While the routes exist, each journal is flushed to the disk every second, which a gateway has no time to wait for.
void add_journal_routes(std::vector<http::Route>& routes, const std::filesystem::path& gateways);

}  // namespace space::agent
