#include "planner/manifest/top_level.hpp"

#include <algorithm>

#include "support/base/suggest.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

using providers::Schema;
using providers::Value;

bool is_among(std::string_view key, const std::vector<std::string>& keys) {
  return std::ranges::find(keys, key) != keys.end();
}

// It has only the kind's keys, and all that the kind requires.
bool looks_like_resource(const Value& value, const Schema& schema) {
  const auto is_known = [&](const Value& member) { return schema.body.find(member.key) != nullptr; };
  const auto is_there = [&](const providers::Field& field) {
    return !field.is_common && value.find(field.name) != nullptr;
  };
  const auto is_missing = [&](const providers::Field& field) { return field.required && !is_there(field); };
  return value.is_map() && std::ranges::any_of(schema.body.fields, is_there) &&
         std::ranges::all_of(value.children, is_known) && std::ranges::none_of(schema.body.fields, is_missing);
}

// Text rules a key out, since a variables file may well say `pools: 3` or `template: python`.
bool looks_like_section(const Value& member, const Schema& schema, bool is_alone) {
  if (member.is_text()) return false;
  if (member.key == schema.section) return true;
  if (std::ranges::any_of(member.children, [&](const Value& child) { return looks_like_resource(child, schema); })) {
    return true;
  }
  // Other programs have `tools`, and a `pool` of plain values among their other keys.
  return to_lower(member.key).starts_with(schema.section.front()) &&
         nearest_spelling(member.key, std::array{schema.section, schema.kind}) &&
         (is_alone || std::ranges::any_of(member.children, &Value::is_map));
}

bool is_fleet_document(const Value& document, const providers::Registry& kinds) {
  if (!document.is_map()) return false;
  if (document.find("fleet") != nullptr) return true;
  const Value* version = document.find("version");
  const auto others = std::ssize(document.children) - (version == nullptr ? 0 : 1);
  if (others == 0) return version != nullptr && version->text == kManifestVersion;
  const auto is_ours = [](const Value& member) {
    if (member.is_text()) return false;
    return is_among(member.key, language_sections()) ||
           (std::ranges::any_of(member.children, &Value::is_map) && nearest_spelling(member.key, language_sections()));
  };
  if (std::ranges::count_if(document.children, is_ours) == others) return true;
  return std::ranges::any_of(schemas_of(kinds), [&](const Schema* schema) {
    return std::ranges::any_of(document.children,
                               [&](const Value& member) { return looks_like_section(member, *schema, others == 1); });
  });
}

}  // namespace

std::vector<const Schema*> schemas_of(const providers::Registry& kinds) {
  std::vector<const Schema*> schemas;
  for (const auto& provider : kinds.all()) {
    if (provider->schema() != nullptr) schemas.push_back(provider->schema());
  }
  return schemas;
}

std::vector<std::string> top_level_keys(const providers::Registry& kinds) {
  std::vector<std::string> keys{"version", "fleet"};
  for (const Schema* schema : schemas_of(kinds)) keys.push_back(schema->section);
  keys.insert(keys.end(), language_sections().begin(), language_sections().end());
  return keys;
}

const std::vector<std::string>& language_sections() {
  static const std::vector<std::string> sections{"variables", "modules", "outputs", "checks", "moved"};
  return sections;
}

bool looks_like_fleet(std::span<const Value> documents, const providers::Registry& kinds) {
  return std::ranges::any_of(documents, [&](const Value& document) { return is_fleet_document(document, kinds); });
}

}  // namespace space::planner
