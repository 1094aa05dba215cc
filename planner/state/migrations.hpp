#pragma once

#include "planner/state/session.hpp"

namespace space::planner {

// Whether the database has our tables. Throws "database_too_new" if a later release has changed them.
bool has_tables(const Query& query);
// The same for those of credentials, the operator's file and fleets' facts, which a database lacks until it is next
// written.
bool has_credential_tables(const Query& query);

// Brings the tables up to this release, in one transaction. Any number of processes may call it at once.
void migrate(Session& session);

}  // namespace space::planner
