#pragma once

#include "support/base/fd.hpp"

namespace space::agent {

// The sockets inside a VM's namespace on which its gateway serves it.
struct Listeners {
  static Listeners open(int netns);
  Fd streams;  // all TCP. An accepted socket's own port is the one that the guest asked for.
  Fd dns;      // UDP, with IP_PKTINFO
};

}  // namespace space::agent
