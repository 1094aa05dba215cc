#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "guest/protocol/messages.hpp"

namespace space::guest {

constexpr size_t kMaxConnections = 512;
constexpr uint8_t kExitReset = 1;

// Opens a TCP connection to a port of 127.0.0.1, or else of ::1, unless something has that id. Fails with "port_closed"
// or "too_many_connections".
//
// From then on it is used as a process of Start is. Read gives its bytes in `out`, and an `exit` once the other end has
// sent its last: 0, or kExitReset. A Write with `last` closes the sending half alone. Signal 0 renews the lease, and
// Release closes it, after it has sent what came before a `last`.
struct Connect {
  static constexpr std::string_view kOperation = "connect";
  using Reply = Done;
  std::string id;
  uint16_t port = 0;
  uint64_t lease_ms = 5 * 60'000;
  SPACE_FIELDS(id, port, lease_ms)
};

}  // namespace space::guest
