#include "providers/sdk/address.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::providers {
namespace {

bool is_letter_or_digit(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9'); }

[[noreturn]] void refuse(std::string_view text) {
  throw Error("bad_address", fmt::format("\"{}\" is not an address", printable(text)),
              "write the kind and the name, such as sandbox.dev or sandbox.builder[0]");
}

decltype(Address::key) parse_key(std::string_view key, std::string_view whole) {
  if (const auto index = parse_integer(key); index && !key.starts_with('-')) return *index;
  if (!key.starts_with('"')) refuse(whole);
  try {
    return Json::parse(key).as_string();
  } catch (const Error&) {
    refuse(whole);
  }
}

}  // namespace

bool is_name(std::string_view text) {
  return !text.empty() && text.size() <= kLongestName && is_letter_or_digit(text.front()) &&
         std::ranges::all_of(text, [](char c) { return is_letter_or_digit(c) || c == '-' || c == '_'; });
}

Address Address::parse(std::string_view text) {
  Address address;
  const size_t bracket = text.find('[');
  if (bracket != std::string_view::npos) {
    if (!text.ends_with(']')) refuse(text);
    address.key = parse_key(text.substr(bracket + 1, text.size() - bracket - 2), text);
  }
  const auto parts = split(text.substr(0, bracket), '.');
  if (parts.empty() || parts.size() % 2 != 0 || !std::ranges::all_of(parts, is_name)) refuse(text);
  for (size_t at = 0; at + 2 < parts.size(); at += 2) {
    if (parts[at] != "module") refuse(text);
    address.modules.emplace_back(parts[at + 1]);
  }
  if (parts[parts.size() - 2] == "module") {
    if (bracket != std::string_view::npos) refuse(text);
    address.modules.emplace_back(parts.back());
    return address;
  }
  address.kind = parts[parts.size() - 2];
  address.name = parts.back();
  return address;
}

std::string Address::text() const {
  std::string out;
  for (const std::string& module : modules) out.append("module.").append(module).append(".");
  if (is_module()) return out.substr(0, out.rfind('.'));
  out.append(kind).append(".").append(name);
  if (const auto* index = std::get_if<int64_t>(&key)) out.append("[").append(std::to_string(*index)).append("]");
  if (const auto* label = std::get_if<std::string>(&key)) out.append("[").append(Json(*label).dump()).append("]");
  return out;
}

}  // namespace space::providers
