#include "server/api/document.hpp"

#include <fmt/core.h>

#include "planner/manifest/yaml.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::server {
namespace {

using planner::Value;

Json json_of(const Value& value) {
  Json json = value.is_map() ? Json::object() : Json();
  if (value.is_list()) json = Json::array();
  for (const Value& child : value.children) {
    value.is_map() ? json.set(child.key, json_of(child)) : json.push_back(json_of(child));
  }
  if (!value.is_text()) return json;
  return value.scalar == Value::Scalar::kString ? Json(value.text) : Json::parse(to_lower(value.text));
}

Json read_yaml(const EmbeddedFile& file) {
  Sources sources;
  planner::ValueStore store;
  uint64_t weight = 0;
  const auto yaml = planner::parse_yaml(sources.add(std::string(file.name), std::string(file.text)), store, weight);
  if (yaml.mistakes.empty()) return json_of(yaml.documents.at(0));
  const Mistake& first = yaml.mistakes[0];
  throw Error("bad_document", fmt::format("{}: {}", sources.locate(first.span).text(), first.cause), first.help);
}

// Joins objects down to `depth` levels, below which a name may be in only one.
Json joined(Json all, const Json& more, int depth) {
  for (const auto& [name, part] : more.members()) {
    if (depth == 1 && all.find(name) != nullptr) throw Error("bad_document", name + " is defined twice");
    all.set(name, depth == 1 ? part : joined(all[name], part, depth - 1));
  }
  return all;
}

Json joined_errors(Json all, const Json& more) {
  for (const auto& [code, error] : more.members()) {
    const Json* known = all.find(code);
    if (known == nullptr) {
      all.set(code, error);
    } else if ((*known)["status"] != error["status"] || (*known)["retryable"] != error["retryable"]) {
      throw Error("bad_document", fmt::format("the code {} has another status or `retryable` elsewhere", code));
    }
  }
  return all;
}

// Each operation gets its tag, and the parameters that its path has for all.
Json completed_paths(const Json& paths, std::string_view tag) {
  Json all = Json::object();
  for (const auto& [path, operations] : paths.members()) {
    Json completed;
    for (auto [method, operation] : operations.members()) {
      if (method == "parameters") continue;
      Json parameters = Json::array(operations["parameters"].items());
      for (const Json& parameter : operation["parameters"].items()) parameters.push_back(parameter);
      operation.set("parameters", std::move(parameters));
      operation.set("tags", Json::array({tag}));
      completed.set(method, std::move(operation));
    }
    all.set(path, std::move(completed));
  }
  return all;
}

void add_file(Json& document, const EmbeddedFile& file) {
  const Json content = read_yaml(file);
  for (const auto& [key, part] : content.members()) {
    if (key == "paths") {
      document.set(key, joined(document[key], completed_paths(part, file.name.substr(0, file.name.find('.'))), 2));
    } else if (key == "components") {
      document.set(key, joined(document[key], part, 2));
    } else if (key == "x-errors") {
      document.set(key, joined_errors(document[key], part));
    } else if (key == "tags") {
      Json tags = document[key];
      for (const Json& tag : part.items()) tags.push_back(tag);
      document.set(key, std::move(tags));
    } else {
      document = joined(std::move(document), Json::object({{key, part}}), 1);
    }
  }
}

}  // namespace

Json merge_document(EmbeddedFiles files) {
  Json document;
  for (const EmbeddedFile& file : files) {
    try {
      add_file(document, file);
    } catch (const Error& error) {
      throw Error("bad_document", fmt::format("in the API's {}: {}", file.name, error.cause()), error.remedy());
    }
  }
  return document;
}

const Json& api_document() {
  static const Json document = merge_document(openapi_files());
  return document;
}

const Json& resolve(const Json& document, const Json& part) {
  const Json* reference = part.find("$ref");
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is a part of the document
  if (reference == nullptr) return part;
  const Json* target = &document;
  for (const std::string_view step : split(reference->as_string(), '/')) {
    if (step != "#") target = &(*target)[step];
  }
  if (target->is_null()) throw Error("bad_document", reference->as_string() + " is not defined");
  return resolve(document, *target);
}

}  // namespace space::server
