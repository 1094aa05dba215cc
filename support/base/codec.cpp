#include "support/base/codec.hpp"

#include <fmt/core.h>

#include "support/base/error.hpp"

namespace space::codec {

std::string_view take_name(std::string_view& names) {
  const std::string_view name = names.substr(0, names.find(','));
  names.remove_prefix(name.size() + 2);
  return name;
}

size_t index_of(std::span<const char* const> names, const std::string& name) {
  for (size_t index = 0; index < names.size(); ++index) {
    if (name == names[index]) return index;
  }
  throw Error("bad_json", fmt::format("{} is not a known value", Json(name.substr(0, 64)).dump()));
}

void throw_out_of_range(int64_t value) { throw Error("bad_json", fmt::format("{} is out of range", value)); }

}  // namespace space::codec
