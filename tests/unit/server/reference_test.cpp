#include <fmt/core.h>

#include <algorithm>

#include "support/base/text.hpp"
#include "tests/kit/catch.hpp"
#include "tests/unit/server/fixture.hpp"

// Writes docs/api.md from the document that the server serves.
namespace space::test {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kIntroduction = R"(# The HTTP API
Every operation, error and schema of `space server`. [The server's manual](server.md) has tokens, retries and limits.
This page is generated from the OpenAPI document at `/v1/openapi.json`: `SPACE_UPDATE_GOLDEN=1 ./dev test` renews it.

Each operation may also answer with an [error](#errors). One that is marked *change* takes `Idempotency-Key` and
`Prefer: respond-async`, and may then answer 202 with an [Operation](#operation).
)";

std::string text_of(const Json& text) { return text.is_string() ? std::string(trim(text.as_string())) : ""; }

std::string row(const Words& cells) {
  std::string line = "|";
  for (const std::string& cell : cells) {
    line += ' ';
    for (const char letter : cell) line += letter == '|' ? "\\|" : std::string(1, letter == '\n' ? ' ' : letter);
    line += " |";
  }
  return line + '\n';
}

std::string table(const Words& heading, const std::string& rows) {
  return rows.empty() ? "" : '\n' + row(heading) + row(Words(heading.size(), "---")) + rows;
}

std::string range_of(const Json& least, const Json& most, const std::string& unit) {
  if (least.is_null() && most.is_null()) return "";
  if (most.is_null()) return fmt::format(", at least {}{}", least.dump(), unit);
  return fmt::format(", {} to {}{}", least.is_null() ? "up" : least.dump(), most.dump(), unit);
}

std::string type_of(const Json& schema) {
  if (const Json* reference = schema.find("$ref")) {
    const std::string name(split(reference->as_string(), '/').back());
    return fmt::format("[{}](#{})", name, to_lower(name));
  }
  Words forms;
  for (const Json& value : schema["enum"].items()) {
    if (!value.is_null()) forms.push_back(fmt::format("`{}`", value.is_string() ? value.as_string() : value.dump()));
  }
  for (const char* keyword : {"oneOf", "anyOf", "allOf"}) {
    for (const Json& form : schema[keyword].items()) {
      if (form.find("$ref") != nullptr || form.find("type") != nullptr) forms.push_back(type_of(form));
    }
  }
  std::string text = join(forms, schema["allOf"].is_null() ? " or " : " and ");
  if (forms.empty()) text = text_of(schema["format"].is_null() ? schema["type"] : schema["format"]);
  if (schema["items"].is_object()) text = fmt::format("list of ({})", type_of(schema["items"]));
  if (schema["additionalProperties"].is_object())
    text = fmt::format("map of ({})", type_of(schema["additionalProperties"]));
  if (text.empty()) text = "any";
  if (schema["nullable"] == Json(true)) text += " or null";
  text += range_of(schema["minimum"], schema["maximum"], "") + range_of({}, schema["maxLength"], " characters") +
          range_of(schema["minItems"], schema["maxItems"], " items") + range_of({}, schema["maxProperties"], " keys");
  if (const Json* fallback = schema.find("default")) text += fmt::format(", by default `{}`", fallback->dump());
  return text;
}

// Those of objects that have no name of their own too.
std::string field_rows(const Json& schema, const std::string& prefix = {}) {
  std::string rows;
  for (const auto& [name, field] : schema["properties"].members()) {
    const bool required = std::ranges::count(schema["required"].items(), Json(name)) > 0;
    rows += row({fmt::format("`{}{}`{}", prefix, name, required ? "" : " (optional)"), type_of(field),
                 text_of(field["description"])});
    rows += field_rows(field, prefix + name + '.') + field_rows(field["items"], prefix + name + "[].");
  }
  for (const Json& part : schema["allOf"].items()) rows += field_rows(part, prefix);
  return rows;
}

std::string fields_of(const Json& schema) { return table({"field", "type", "meaning"}, field_rows(schema)); }

std::string content_of(const std::string& label, const Json& part) {
  Words forms;
  std::string fields;
  for (const auto& [type, content] : part["content"].members()) {
    const bool is_named = content["schema"].find("$ref") != nullptr;
    if (type != "application/json") {
      forms.push_back(fmt::format("`{}`{}", type, is_named ? " of " + type_of(content["schema"]) : ""));
    } else {
      forms.push_back(is_named ? type_of(content["schema"]) : "JSON");
    }
    fields += fields_of(content["schema"]);
  }
  const std::string line = fmt::format("**{}**{}{}. {}", label, forms.empty() ? "" : ": ", join(forms, " or "),
                                       text_of(part["description"]));
  return fmt::format("\n{}\n{}", trim(line), fields);
}

std::string operation_text(const Json& document, const std::string& path, std::string method, const Json& operation) {
  const Json& responses = operation["responses"];
  const bool is_change = responses["202"].find("$ref") != nullptr;
  std::ranges::transform(method, method.begin(), toupper);
  if (operation["x-any-method"] == Json(true)) method = "ANY";
  std::string text =
      fmt::format("\n### `{} {}`\n{}. `{}`, role: {}{}.\n", method, path, text_of(operation["summary"]),
                  text_of(operation["operationId"]), text_of(operation["x-role"]), is_change ? ", *change*" : "");
  if (operation["description"].is_string()) text += '\n' + text_of(operation["description"]) + '\n';
  std::string rows;
  for (const Json& entry : operation["parameters"].items()) {
    const Json& parameter = server::resolve(document, entry);
    const std::string name = text_of(parameter["name"]);
    if (is_change && (name == "Idempotency-Key" || name == "Prefer")) continue;
    rows += row({fmt::format("`{}`{}", name, parameter["required"] == Json(true) ? "" : " (optional)"),
                 text_of(parameter["in"]), type_of(parameter["schema"]), text_of(parameter["description"])});
  }
  text += table({"parameter", "in", "type", "meaning"}, rows);
  if (const Json* body = operation.find("requestBody")) text += content_of("Body", server::resolve(document, *body));
  for (const auto& [status, response] : responses.members()) {
    if (status.ends_with("XX") || (is_change && status == "202")) continue;
    text += content_of(status, server::resolve(document, response));
  }
  return text;
}

std::string errors_text(const Json& document) {
  Json::Members errors = document["x-errors"].members();
  std::ranges::stable_sort(errors, {}, [](const Json::Member& error) { return error.second["status"].as_integer(); });
  std::string rows;
  for (const auto& [code, error] : errors) {
    rows += row({error["status"].dump(), fmt::format("`{}`", code), error["retryable"] == Json(true) ? "yes" : "no",
                 text_of(error["description"])});
  }
  return "\n## Errors\nEach is an [ErrorReply](#errorreply). A code that is not listed has the status 500.\n" +
         table({"status", "code", "retryable", "meaning"}, rows);
}

std::string reference_of(const Json& document) {
  std::string text = kIntroduction;
  for (const Json& tag : document["tags"].items()) {
    text += fmt::format("\n## {}\n{}\n", text_of(tag["name"]), text_of(tag["description"]));
    for (const auto& [path, methods] : document["paths"].members()) {
      for (const auto& [method, operation] : methods.members()) {
        if (operation["tags"].items().at(0) == tag["name"]) text += operation_text(document, path, method, operation);
      }
    }
  }
  text += errors_text(document) + "\n## Schemas\n";
  for (const auto& [name, schema] : document["components"]["schemas"].members()) {
    const std::string about = fmt::format("Type: {}. {}", type_of(schema), text_of(schema["description"]));
    text += fmt::format("\n### {}\n{}\n{}", name, trim(about), fields_of(schema));
  }
  return text;
}

TEST_CASE("the API's reference is that of the document, and lists every operation") {
  const Json document = AllRoutes().router.document();
  const std::string reference = reference_of(document);

  check_golden("../../docs/api.md", reference);
  for (const auto& [path, methods] : document["paths"].members()) {
    for (const auto& method : methods.members()) {
      CHECK(reference.find('`' + method.second["operationId"].as_string() + "`, role") != std::string::npos);
    }
  }
}

}  // namespace
}  // namespace space::test
