#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "agent/shelf/shelves.hpp"
#include "agent/wire/shelves_client.hpp"

// The data keys in all of a fleet's stores. What fails with one store or data key does not keep the others from their
// turn. Each call is safe to repeat, also after a kill.
namespace space::agent {

// It asks the services whether each still opens.
wire::KeyListing list_data_keys(Shelves& shelves, const std::string& fleet, const std::stop_token& stop);
// Throws "not_found" for a key that the fleet lacks.
wire::KeyListing rewrap_data_keys(Shelves& shelves, const std::string& fleet, const wire::Rewrapping& which,
                                  const std::stop_token& stop);
// Rewraps those that are under a key which this address named earlier, and returns what has failed.
std::vector<std::string> follow_key(Shelves& shelves, const std::string& fleet, const std::string& address,
                                    const std::stop_token& stop);
// Throws "key_refused" if a store holds data that this key should open, and does not.
void check_data_keys(Shelves& shelves, const std::string& fleet, const std::shared_ptr<keys::CustomerKey>& key,
                     const std::stop_token& stop);

}  // namespace space::agent
