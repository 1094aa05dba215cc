// space-daemon: the first process of a guest, and its only path to the platform.
#include <sys/reboot.h>
#include <unistd.h>

#include <exception>

#include "guest/daemon/boot.hpp"
#include "guest/daemon/console.hpp"
#include "guest/daemon/network.hpp"
#include "guest/daemon/server.hpp"

int main() {
  using namespace space::guest;
  if (getpid() != 1) {
    report("this program is the first process of a sandbox, and does nothing elsewhere");
    return 1;
  }
  try {
    boot();
    set_up_network();
    Server().run();
  } catch (const std::exception& error) {
    report(error.what());
  }
  flush_console();
  reboot(RB_POWER_OFF);
  return 1;
}
