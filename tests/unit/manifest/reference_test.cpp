#include <fmt/core.h>

#include <cstdlib>

#include "planner/manifest/json_schema.hpp"
#include "planner/manifest/top_level.hpp"
#include "providers/registry.hpp"
#include "tests/kit/paths.hpp"
#include "tests/unit/manifest/folder.hpp"

namespace space::test {
namespace {

using providers::Field;

fs::path page() { return source_folder() / "docs/manifest.md"; }

std::string default_of(const Field& field) {
  if (field.required) return "required";
  if (field.fallback.is_null()) return field.fallback_doc;
  return fmt::format("`{}`", field.fallback.is_string() ? field.fallback.as_string() : field.fallback.dump());
}

// The keys inside a key have its effect, so they show none.
std::string rows_of(const std::vector<Field>& fields, const std::string& prefix) {
  constexpr std::array kEffects{"in place", "restarts", "replaces"};
  std::string rows;
  for (const Field& field : fields) {
    if (field.is_common) continue;
    const bool has_effect = prefix.empty();
    rows += fmt::format("| `{}{}` | {} | {} | {} | {} |\n", prefix, field.name, field.type.name, default_of(field),
                        has_effect ? kEffects.at(static_cast<size_t>(field.effect)) : "", field.doc);
    const char* step = field.type.name.starts_with("list") ? "[]." : (field.type.name.ends_with("map") ? "." : ".*.");
    rows += rows_of(field.type.fields, prefix + field.name + step);
  }
  return rows;
}

}  // namespace

TEST_CASE("the reference's tables are those of the schemas") {
  const std::string written = read_file(page());
  std::string expected = written;
  for (const providers::Schema* schema : planner::schemas_of(providers::builtin_kinds())) {
    const std::string marker = fmt::format("<!-- from the schema of {} -->\n", schema->section);
    REQUIRE_THAT(expected, contains(marker));
    const size_t start = expected.find(marker) + marker.size();
    expected.replace(
        start, expected.find("<!-- end -->", start) - start,
        fmt::format("{}\n\n| key | type | default | a change | meaning |\n| --- | --- | --- | --- | --- |\n{}",
                    schema->doc, rows_of(schema->body.fields, "")));
  }
  if (std::getenv("SPACE_UPDATE_GOLDEN") != nullptr) return write_file(page(), expected, 0644);

  INFO("SPACE_UPDATE_GOLDEN=1 writes the tables again");
  CHECK(written == expected);
}

TEST_CASE("the reference's first example is a valid fleet") {
  const std::string text = read_file(page());
  const size_t start = text.find("```yaml\n") + 8;

  const Folder folder(text.substr(start, text.find("```", start) - start));

  CHECK(folder.report().empty());
  CHECK(folder.load().resources.size() == 6);
}

TEST_CASE("the JSON Schema has each kind's keys, with their defaults, and allows no others") {
  const Json schema = planner::manifest_json_schema(providers::builtin_kinds());
  const Json& sandbox = schema["properties"]["sandboxes"]["additionalProperties"];

  CHECK(schema["additionalProperties"] == false);
  CHECK(sandbox["additionalProperties"] == false);
  CHECK(sandbox["required"] == Json::array({"template"}));
  CHECK(sandbox["properties"]["state"]["anyOf"].items().at(0)["enum"] ==
        Json::array({"running", "paused", "stopped", "suspended"}));
  CHECK(sandbox["properties"]["count"].is_object());
  CHECK(schema["properties"]["templates"]["additionalProperties"]["properties"]["memory"]["default"] == "512MiB");
}

}  // namespace space::test
