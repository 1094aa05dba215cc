#pragma once

#include <span>
#include <string>
#include <vector>

#include "providers/sdk/schema.hpp"

// The keys at the top of a manifest.
namespace space::planner {

constexpr std::string_view kManifestVersion = "1";

// Of the kinds that a manifest can declare, in the registry's order.
std::vector<const providers::Schema*> schemas_of(const providers::Registry& kinds);
// The sections that hold no resources.
const std::vector<std::string>& language_sections();
std::vector<std::string> top_level_keys(const providers::Registry& kinds);

// Whether a file beside the fleet is meant as a part of it, even a misspelt one. docs/manifest.md gives the rule.
bool looks_like_fleet(std::span<const providers::Value> documents, const providers::Registry& kinds);

}  // namespace space::planner
