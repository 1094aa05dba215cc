#pragma once

#include "agent/wire/shelves_client.hpp"
#include "planner/installation/store.hpp"
#include "planner/state/record.hpp"

// The part of `space key` that is about credentials. Each call adds to what the node has said of its stores.
namespace space::planner {

// It asks the node whether each still opens.
void list_credential_keys(Session& session, const FleetState& state, const wire::ShelvesClient& node,
                          wire::KeyListing& listing);

// Those under the key at `address`, or under any for an empty one. The values stay as they are.
void rewrap_credential_keys(Store& store, const FleetState& state, const wire::ShelvesClient& node,
                            const std::string& address, wire::KeyListing& listing);

}  // namespace space::planner
