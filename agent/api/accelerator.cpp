#include "agent/api/accelerator.hpp"

#include <fmt/core.h>

#include "agent/network/networks.hpp"
#include "agent/node/failure.hpp"
#include "guest/protocol/messages.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/undo.hpp"

namespace space::agent {
namespace {

constexpr const char* kProbe = "probe";

}  // namespace

std::optional<std::string> try_boot(Driver& driver, const fs::path& data, Duration limit) {
  const auto failure = failure_of([&] {
    const Deadline deadline(limit);
    const fs::path folder = data / kProbe;
    const auto clear = [&] {
      driver.clear(kProbe);
      fs::remove_all(folder);
    };
    clear();
    const Undo clear_after(clear);
    make_folders(folder);
    write_file(folder / "disk", std::string(1 << 20, '\0'));
    const Link link = Link::create();
    const auto vm = driver.start({.id = kProbe,
                                  .folder = folder,
                                  .disk = folder / "disk",
                                  .memory = Bytes::mib(256),
                                  .netns = link.netns.get(),
                                  .tap = link.tap.get()},
                                 deadline);
    const Undo end_vm([&] { vm->kill(); });
    // The daemon complains that the disk holds no file system, on a line of its own.
    const std::string complaint = fmt::format("\n{}", guest::kComplaintPrefix);
    for (std::string console = "\n"; console.find(complaint) == std::string::npos;) {
      if (!deadline.pause(20ms)) throw Error("timeout", "no guest booted within " + format_duration(limit));
      const bool alive = vm->alive();
      console += vm->take_console(deadline);
      if (!alive && console.find(complaint) == std::string::npos) throw Error("boot_failed", vm->complaints());
    }
  });
  return failure ? std::optional(failure->cause) : std::nullopt;
}

}  // namespace space::agent
