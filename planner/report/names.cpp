#include "planner/report/names.hpp"

#include <fmt/core.h>

#include <tuple>

#include "planner/report/style.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

using providers::Address;

constexpr size_t kMostRanges = 8;  // in one name, so that a list of names can be wrapped

const int64_t* index_in(const Address& address) { return std::get_if<int64_t>(&address.key); }

}  // namespace

bool in_one_block(const Address& left, const Address& right) {
  return !std::holds_alternative<std::monostate>(left.key) && left.key.index() == right.key.index() &&
         std::tie(left.name, left.kind, left.modules) == std::tie(right.name, right.kind, right.modules);
}

std::vector<std::string> names_of(const Addresses& addresses) {
  std::vector<std::string> names;
  for (size_t at = 0; at < addresses.size();) {
    Address block = *addresses[at];
    if (index_in(block) == nullptr) {
      names.push_back(one_line(block.text()));
      ++at;
      continue;
    }
    const auto belongs = [&] { return at < addresses.size() && in_one_block(block, *addresses[at]); };
    std::vector<std::string> ranges;
    while (belongs() && ranges.size() < kMostRanges) {
      const int64_t first = *index_in(*addresses[at++]);
      int64_t last = first;
      for (; belongs() && *index_in(*addresses[at]) - 1 == last; ++at) ++last;
      ranges.push_back(first == last ? std::to_string(first) : fmt::format("{}..{}", first, last));
    }
    block.key = {};
    names.push_back(fmt::format("{}[{}]", block.text(), join(ranges, ", ")));
  }
  return names;
}

}  // namespace space::planner
