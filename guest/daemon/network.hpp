#pragma once

namespace space::guest {

// Gives lo and eth0 the addresses of machine.hpp, and points /etc/resolv.conf at the gateway.
void set_up_network();

}  // namespace space::guest
