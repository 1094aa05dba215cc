#pragma once

namespace space::gateway {

// Turns this process from root into a user of its own, with no capabilities, that can only use the network and read
// what everyone may read. There is no way back.
void confine();

}  // namespace space::gateway
