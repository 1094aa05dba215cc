#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "agent/wire/suspension.hpp"
#include "planner/state/session.hpp"

// What PostgreSQL knows of sandboxes' suspensions and backups. Any number of processes may make these calls at once.
namespace space::planner {

// A table of the id, fleet and node of each sandbox, declared or claimed.
constexpr std::string_view kHolders =
    "(SELECT id, fleet, node FROM space.resources UNION ALL SELECT id, fleet, node FROM space.claims)";

// Commits what a node has uploaded, and acknowledges it. Returns once its suspended sandboxes have left it.
void record_archives(Session& session, const std::string& node, const http::Send& send);

// The middle of that, which returns what may be acknowledged: not a sandbox that state has on no node, or on another.
wire::ArchiveStatuses commit_archives(Session& session, const std::string& node, const wire::ArchiveStatuses& told);

// A blank one if there has been none.
wire::ArchiveStatus read_archive_status(Session& session, const std::string& id);

// Removes the rows of sandboxes that have ended.
void forget_ended_archives(Session& session);

}  // namespace space::planner
