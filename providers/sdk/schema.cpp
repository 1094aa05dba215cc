#include "providers/sdk/schema.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "providers/sdk/common_fields.hpp"
#include "support/base/error.hpp"
#include "support/base/suggest.hpp"
#include "support/base/text.hpp"

namespace space::providers {
namespace {

bool is_empty(const Json& json) {
  return json.is_null() || (json.is_string() && json.as_string().empty()) ||
         (json.is_array() && json.items().empty()) || (json.is_object() && json.members().empty());
}

std::vector<std::string> names_of(const std::vector<Field>& fields) {
  std::vector<std::string> names;
  names.reserve(fields.size());
  for (const Field& field : fields) names.push_back(field.name);
  return names;
}

// A required key that is only misspelt has been reported once already.
bool is_misspelt_in(const Value& map, const Field& field) {
  return std::ranges::any_of(map.children, [&](const Value& member) {
    return nearest_spelling(member.key, std::array{std::string_view(field.name)}).has_value();
  });
}

}  // namespace

Json Type::read(const Value& value, Reading& reading) const {
  if (value.shape == Value::Shape::kFaulty) return {};
  try {
    return convert(value, reading);
  } catch (const Error& error) {
    reading.error({value.place(), error.cause(), error.remedy()});
    return {};
  }
}

const Field* Record::find(std::string_view name) const {
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found == fields.end() ? nullptr : &*found;
}

Json Record::read(const Value& value, Reading& reading) const {
  if (!value.is_map() && value.shape != Value::Shape::kNothing) {
    if (value.shape != Value::Shape::kFaulty) reading.error(wrong_shape(value, "a map"));
    return {};
  }
  Json::Members members;
  members.reserve(fields.size());
  for (const Value& member : value.children) {
    const Field* field = find(member.key);
    if (field == nullptr) {
      reading.error(unknown_key(member, names_of(fields)));
    } else if (field->is_common) {
      continue;
    } else if (Json canonical = field->type.read(member, reading); !is_empty(canonical)) {
      members.emplace_back(field->name, std::move(canonical));
    }
  }
  for (const Field& field : fields) {
    if (value.find(field.name) != nullptr) continue;
    if (!field.fallback.is_null()) members.emplace_back(field.name, field.fallback);
    if (field.required && !is_misspelt_in(value, field)) {
      reading.error({value.place(), fmt::format("{} needs the key \"{}\"", value.label(), field.name),
                     fmt::format("add {}: <{}>", field.name, field.type.name)});
    }
  }
  std::ranges::sort(members, {}, &Json::Member::first);
  return Json::object(std::move(members));
}

Json Record::json_schema() const {
  Json schema = Json::object({{"type", "object"}, {"additionalProperties", false}});
  Json properties;
  Json required;
  for (const Field& field : fields) {
    Json property = field.is_literal ? field.type.json_schema : or_expression(field.type.json_schema);
    property.set("description", field.doc);
    if (!field.fallback.is_null()) property.set("default", field.fallback);
    properties.set(field.name, std::move(property));
    if (field.required) required.push_back(field.name);
  }
  schema.set("properties", std::move(properties));
  if (required.is_null()) {
    schema.set("type", Json::array({"object", "null"}));
  } else {
    schema.set("required", std::move(required));
  }
  return schema;
}

Json or_expression(Json json_schema) {
  const Json& type = json_schema["type"];
  const bool takes_text = type == "string" || (type.is_array() && std::ranges::count(type.items(), "string") != 0);
  if (json_schema.members().empty() || (takes_text && json_schema["pattern"].is_null())) return json_schema;
  Json choices = json_schema["anyOf"].is_null() ? Json::array({json_schema}) : json_schema["anyOf"];
  const Json expression = Json::object({{"type", "string"}, {"pattern", R"(\$\{\{)"}});
  if (std::ranges::count(choices.items(), expression) == 0) choices.push_back(expression);
  return Json::object({{"anyOf", std::move(choices)}});
}

SchemaProvider::SchemaProvider(Schema schema) : schema_(std::move(schema)) {
  for (Field& field : common_fields(schema_.body.fields)) schema_.body.fields.push_back(std::move(field));
}

Effect SchemaProvider::effect_of(std::string_view attribute) const {
  for (const auto& [name, effect] : schema_.derived) {
    if (name == attribute) return effect;
  }
  const Field* field = schema_.body.find(attribute);
  return field == nullptr ? Effect::kInPlace : field->effect;
}

Mistake unknown_key(const Value& member, const std::vector<std::string>& known) {
  Mistake mistake{member.key_span, "unknown key " + in_quotes(member.key)};
  if (member.key.find(':') != std::string_view::npos) {
    mistake.help = "put a space after the colon";
  } else if (const auto nearest = nearest_spelling(member.key, known)) {
    mistake.help = fmt::format("did you mean \"{}\"?", *nearest);
  } else {
    mistake.help = "the keys here are " + join(known, ", ");
  }
  return mistake;
}

Mistake wrong_shape(const Value& value, std::string_view wanted) {
  if (value.shape == Value::Shape::kNothing) {
    return {value.place(), fmt::format("{} has no value", value.label()),
            wanted == "text"
                ? fmt::format("give it one, or remove it; to mean the text itself, write \"{}\"", value.text)
                : fmt::format("give it {}, or remove it", wanted)};
  }
  if (value.is_resource()) {
    return {value.span, fmt::format("{} must be {}, not the resource {}", value.label(), wanted, value.text),
            "for its name or its address as text, add .name or .address"};
  }
  const std::string_view found = value.is_text() ? "text" : (value.is_list() ? "a list" : "a map");
  Mistake mistake{value.place(), fmt::format("{} must be {}, not {}", value.label(), wanted, found)};
  if (value.is_map() && wanted == "text") {
    mistake.help = "if the colon or the braces are part of the text, put all of it in quotes";
  } else if (wanted == "a map") {
    mistake.help = "write \"key: value\" on each line below it, with a space after the colon and no dash";
  }
  return mistake;
}

}  // namespace space::providers
