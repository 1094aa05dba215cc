#pragma once

#include <map>
#include <string>
#include <string_view>

#include "support/base/json.hpp"

// A sensitive variable never enters an attribute or an output. A marker stands in its place in the text: the variable's
// name and a fingerprint of its value. So state and saved plans can tell that it changed, and hold no secret.
namespace space::providers {

// By the variable's name.
using SensitiveValues = std::map<std::string, std::string>;

// Salted, and slow to compute, so that it does not give a short value away cheaply.
std::string fingerprint_of(std::string_view fleet, std::string_view variable, std::string_view value);

// Opens and closes a marker. It is U+FDD0, which Unicode keeps for such uses, and no text of a user may hold it.
constexpr std::string_view kMarkerEdge = "\xEF\xB7\x90";

std::string marker_of(std::string_view fleet, std::string_view variable, std::string_view value);
// Adds the fingerprint of each marker in `value`, by its variable's name.
void collect_fingerprints(const Json& value, std::map<std::string, std::string>& fingerprints);

// Each marker becomes "(sensitive)". Every attribute and output goes through this before it is shown.
Json masked(Json value);
// Each marker becomes its value, for a goal. Throws "missing_variable".
Json revealed(Json value, const SensitiveValues& values);

}  // namespace space::providers
