#include "planner/manifest/json_schema.hpp"

#include <fmt/core.h>

#include "planner/manifest/top_level.hpp"
#include "support/base/text.hpp"

namespace space::planner {

Json manifest_json_schema(const providers::Registry& kinds) {
  const std::string name = fmt::format("^[A-Za-z0-9][A-Za-z0-9_-]{{0,{}}}$", providers::kLongestName - 1);
  Json properties = Json::object(
      {{"version", Json::object({{"description", "The version of the manifest's format. One file must give it."},
                                 {"enum", Json::array({*parse_integer(kManifestVersion), kManifestVersion})}})},
       {"fleet", Json::object({{"description", "The fleet's name. One file must give it."},
                               {"type", Json::array({"string", "integer"})},
                               {"pattern", name}})}});
  for (const providers::Schema* schema : schemas_of(kinds)) {
    properties.set(schema->section, Json::object({{"description", schema->doc},
                                                  {"type", Json::array({"object", "null"})},
                                                  {"propertyNames", Json::object({{"pattern", name}})},
                                                  {"additionalProperties", schema->body.json_schema()}}));
  }
  return Json::object({{"$schema", "http://json-schema.org/draft-07/schema#"},
                       {"title", "A manifest of space"},
                       {"type", "object"},
                       {"properties", std::move(properties)},
                       {"additionalProperties", false}});
}

}  // namespace space::planner
