#include "planner/fleet/restores.hpp"

#include <fmt/core.h>

#include "support/base/error.hpp"

namespace space::planner {

void require_restores_fit(const Plan& plan) {
  for (const Change& change : plan.changes) {
    if (!change.restores || !change.disk) continue;
    const Bytes wanted = Bytes::parse(change.desired->attributes["disk"].as_string());
    if (change.disk->size <= wanted) continue;
    throw Error("disk_too_small",
                fmt::format("{} has a disk of {}, but the kept one has {}, and a disk cannot shrink",
                            change.address().text(), wanted.text(), change.disk->size.text()),
                fmt::format("nothing was changed; give it `disk: {}`", change.disk->size.text()));
  }
}

}  // namespace space::planner
