#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "providers/sdk/provider.hpp"
#include "providers/sdk/reading.hpp"
#include "providers/sdk/value.hpp"

// A kind's keys are written once, as a Schema. Validation, canonical attributes, the effect of a change, the JSON
// Schema and the reference page all come from it.
namespace space::providers {

struct Field;

struct Type {
  std::string name;  // for the reference, such as "size" or "list of text"
  Json json_schema;
  // Gives the canonical form. For a mistake it throws Error, or tells `reading` and returns null. Call read() instead.
  std::function<Json(const Value& value, Reading& reading)> convert;
  std::vector<Field> fields;  // of the map that it is or holds, if that has fixed keys

  // The canonical form, or null once the mistake has been reported.
  Json read(const Value& value, Reading& reading) const;
};

struct Field {
  std::string name;
  Type type;
  std::string doc;
  bool required = false;
  Json fallback;             // the canonical default
  std::string fallback_doc;  // describes a default that is worked out instead
  Effect effect = Effect::kInPlace;
  bool is_common = false;   // every kind has it, and the manifest's reader reads it, so it is no attribute
  bool is_literal = false;  // no expression may stand for it
};

// A map with fixed keys.
struct Record {
  std::vector<Field> fields;

  const Field* find(std::string_view name) const;
  // An object of what could be read, with defaults, and without what is empty: a stored resource must still compare
  // equal once a later release has added a key.
  Json read(const Value& value, Reading& reading) const;
  Json json_schema() const;
};

struct Schema {
  std::string kind;     // "sandbox"
  std::string section;  // "sandboxes"
  std::string doc;
  Record body;
  // Fills in what is inherited or derived, and checks keys against each other. A key with a mistake is missing.
  std::function<void(Json& attributes, const Value& body, Reading& reading)> complete;
  // The attributes that complete() adds, and what a change to each does.
  std::vector<std::pair<std::string, Effect>> derived;
};

// A provider that takes its name and its effects from its schema.
class SchemaProvider : public Provider {
 public:
  // Adds the common fields.
  explicit SchemaProvider(Schema schema);

  const Schema* schema() const final { return &schema_; }
  std::string_view kind() const final { return schema_.kind; }
  Effect effect_of(std::string_view attribute) const final;

 private:
  Schema schema_;
};

// A JSON Schema that also accepts text with an expression.
Json or_expression(Json json_schema);

// The mistake of a key that is not among `known`, with the nearest that is.
Mistake unknown_key(const Value& member, const std::vector<std::string>& known);
// The mistake of a value that is not `wanted`, such as "a list".
Mistake wrong_shape(const Value& value, std::string_view wanted);

}  // namespace space::providers
