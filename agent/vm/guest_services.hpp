#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "agent/vm/guest.hpp"
#include "agent/wire/recipe.hpp"

namespace space::agent {

// Those that the daemon does not have, as after a boot from disk.
wire::Services missing_services(Guest& guest, wire::Services services, const Deadline& deadline);

// Starts those that the daemon does not have yet. `defaults` are the template's.
void start_services(Guest& guest, const wire::Services& services, const wire::CommandDefaults& defaults,
                    const Deadline& deadline);

// Waits until each has passed its probe. Throws "service_failed", with the last output of one that did not in its time.
void await_services(Guest& guest, const wire::Services& services, const wire::CommandDefaults& defaults,
                    const std::function<void(const std::string&)>& progress, const std::stop_token& stop);

}  // namespace space::agent
