#include "providers/sdk/sensitive.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/crypto/stretch.hpp"

namespace space::providers {
namespace {

using Replacement = std::function<std::string(const std::string& variable, std::string_view fingerprint)>;

std::string replace_in(std::string_view text, const Replacement& replacement) {
  std::string result;
  for (size_t at = text.find(kMarkerEdge); at != std::string_view::npos; at = text.find(kMarkerEdge)) {
    const size_t start = at + kMarkerEdge.size();
    const size_t end = text.find(kMarkerEdge, start);
    if (end == std::string_view::npos) break;
    const std::string_view inside = text.substr(start, end - start);
    const size_t colon = inside.find(':');
    result.append(text.substr(0, at))
        .append(replacement(std::string(inside.substr(0, colon)), inside.substr(colon + 1)));
    text.remove_prefix(end + kMarkerEdge.size());
  }
  return result.append(text);
}

bool has_marker(const Json& value) {
  if (value.is_string()) return value.as_string().find(kMarkerEdge) != std::string::npos;
  if (value.is_array()) return std::ranges::any_of(value.items(), has_marker);
  return value.is_object() && std::ranges::any_of(value.members(), has_marker, &Json::Member::second);
}

Json replace_markers(Json value, const Replacement& replacement) {
  if (!has_marker(value)) return value;
  if (value.is_string()) return replace_in(value.as_string(), replacement);
  Json result;
  if (value.is_array()) {
    for (const Json& item : value.items()) result.push_back(replace_markers(item, replacement));
  } else {
    for (const auto& [key, member] : value.members()) result.set(key, replace_markers(member, replacement));
  }
  return result;
}

}  // namespace

std::string fingerprint_of(std::string_view fleet, std::string_view variable, std::string_view value) {
  return to_hex(crypto::stretched(value, fmt::format("space/{}/{}", fleet, variable)));
}

std::string marker_of(std::string_view fleet, std::string_view variable, std::string_view value) {
  return fmt::format("{0}{1}:{2}{0}", kMarkerEdge, variable, fingerprint_of(fleet, variable, value));
}

void collect_fingerprints(const Json& value, std::map<std::string, std::string>& fingerprints) {
  if (!has_marker(value)) return;
  replace_markers(value, [&](const std::string& variable, std::string_view fingerprint) {
    fingerprints.emplace(variable, fingerprint);
    return std::string();
  });
}

Json masked(Json value) {
  return replace_markers(std::move(value), [](const std::string&, std::string_view) { return "(sensitive)"; });
}

Json revealed(Json value, const SensitiveValues& values) {
  return replace_markers(std::move(value), [&](const std::string& variable, std::string_view) {
    const auto found = values.find(variable);
    if (found == values.end()) {
      throw Error("missing_variable", fmt::format("the sensitive variable {} has no value", printable(variable)),
                  fmt::format("give it with --var, --var-file or SPACE_VAR_{}", printable(variable)));
    }
    return found->second;
  });
}

}  // namespace space::providers
