// space-daemon: the first process of a guest, and its only path to the platform.
#include <sys/reboot.h>
#include <unistd.h>

#include <exception>

#include "guest/daemon/boot.hpp"
#include "guest/daemon/console.hpp"
#include "guest/daemon/lent_task.hpp"
#include "guest/daemon/network.hpp"
#include "guest/daemon/server.hpp"

int main(int argc, char** argv) {
  using namespace space::guest;
  if (getpid() != 1) return run_lent_task({argv, argv + argc});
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
