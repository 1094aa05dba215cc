#include "planner/state/record.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "support/base/text.hpp"

namespace space::planner {
namespace {

auto standing(const Record& record) {
  return std::tuple(record.status == Status::kDeleting, record.status == Status::kSuperseded, !record.existed,
                    std::string_view(record.id));
}

}  // namespace

bool comes_before(const Record& left, const Record& right) {
  const auto order = left.address <=> right.address;
  return std::is_eq(order) ? standing(left) < standing(right) : std::is_lt(order);
}

std::string LockHolder::text() const {
  return printable(fmt::format("{}@{} (pid {}) since {}", user, host, pid, since));
}

const Record* FleetState::find(const providers::Address& address) const {
  const auto found = std::ranges::lower_bound(records, address, {}, &Record::address);
  return found != records.end() && found->address == address ? &*found : nullptr;
}

}  // namespace space::planner
