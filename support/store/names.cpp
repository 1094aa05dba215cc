#include "support/store/names.hpp"

#include <algorithm>
#include <string>

#include "support/base/diagnostic.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::store {
namespace {

constexpr size_t kLongestName = 512;
constexpr size_t kLongestSegment = 255;

bool is_segment(std::string_view text) {
  return !text.empty() && text.size() <= kLongestSegment && text != "." && text != ".." &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") == std::string_view::npos;
}

}  // namespace

bool is_name(std::string_view name) {
  return name.size() <= kLongestName && std::ranges::all_of(split(name, '/'), is_segment);
}

void check_name(std::string_view name) {
  if (!is_name(name)) throw Error("bad_name", in_quotes(name) + " cannot name an object");
}

void check_prefix(std::string_view prefix) {
  if (!is_name(std::string(prefix) + 'x')) throw Error("bad_name", "no object's name starts with " + in_quotes(prefix));
}

}  // namespace space::store
