#pragma once

#include <array>
#include <cstdint>

#include "agent/wire/report.hpp"

namespace space::planner {

// CPUs, bytes of memory and bytes of disk.
using Room = std::array<int64_t, 3>;

inline Room room_of(const wire::Amounts& amounts) {
  return {amounts.cpus, static_cast<int64_t>(amounts.memory.count()), static_cast<int64_t>(amounts.disk.count())};
}

}  // namespace space::planner
