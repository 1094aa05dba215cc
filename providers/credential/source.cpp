#include "providers/credential/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "agent/wire/credentials.hpp"
#include "providers/sdk/types.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::providers {
namespace {

constexpr std::string_view kUsualRefresh = "5m";
constexpr std::array<std::string_view, 3> kOwnSecrets{"SPACE_CREDENTIAL_KEY", "SPACE_DATABASE_URL", "SPACE_TOKEN"};

Type source_variable() {
  return types::refined(types::variable(), [](Json name, const Value&, Reading&) {
    if (std::ranges::count(kOwnSecrets, name.as_string()) != 0) {
      throw Error("bad_source", name.as_string() + " is a secret of the installation itself, and cannot be a source");
    }
    return name;
  });
}

// The disk is left alone: the file may exist only where the apply runs.
Json read_file_path(const Value& value, Reading& reading) {
  const std::string_view text = value.text;
  if (text.empty() || text.ends_with('/') || printable(text) != text || text.find('\n') != std::string_view::npos) {
    throw Error("bad_path", in_quotes(text) + " is not the path of a file", "write one such as /run/secrets/token");
  }
  if (text.starts_with("~/")) return "~/" + std::filesystem::path(text.substr(2)).lexically_normal().string();
  const std::string path = (reading.folder_of(value) / text).lexically_normal();
  return path.starts_with('~') ? "./" + path : path;
}

std::string checked_field(std::string_view text) {
  if (text.empty()) throw Error("bad_source", "field is empty", "name a field of the secret, such as token");
  return std::string(text);
}

std::vector<Field> local_fields() {
  return {{.name = "env", .type = source_variable(), .doc = "A variable in the environment of `space apply`."},
          {.name = "file",
           .type = types::scalar("path", read_file_path),
           .doc = "A file that `space apply` reads. It may lie outside the repository."}};
}

Json complete_vault_keys(Json source, const Value& value, Reading& reading) {
  if (value.find("vault") == nullptr) {
    for (const char* key : {"field", "refresh"}) {
      if (const Value* stray = value.find(key)) {
        reading.error({stray->key_span, fmt::format("{} goes with vault only", key), "remove it"});
      }
    }
    return source;
  }
  if (value.find("field") == nullptr) {
    throw Error("bad_source", "vault needs the key \"field\" beside it", "add the field to read, such as field: token");
  }
  if (value.find("refresh") == nullptr) source.set("refresh", kUsualRefresh);
  return source;
}

// `choices` is how messages list the kinds of source.
Type one_source(const Record& record, const std::string& choices) {
  const auto has_one = [record, choices](Json source, const Value& value, Reading&) {
    const auto is_source = [](const Value& key) { return key.key == "env" || key.key == "file" || key.key == "vault"; };
    const auto is_known = [&](const Value& key) { return record.find(key.key) != nullptr; };
    if (std::ranges::all_of(value.children, is_known) && std::ranges::count_if(value.children, is_source) != 1) {
      throw Error("bad_source", fmt::format("{} takes exactly one of {}", value.label(), choices),
                  fmt::format("write, for example, {}: {{env: API_TOKEN}}", value.label()));
    }
    return source;
  };
  return types::refined(types::record(record), has_one);
}

}  // namespace

Type credential_source() {
  Record record{local_fields()};
  record.fields.push_back({.name = "vault",
                           .type = types::parsed("path", wire::checked_vault_path),
                           .doc = "A secret in the operator's HashiCorp Vault, as `vault kv get` names it."});
  record.fields.push_back(
      {.name = "field", .type = types::parsed("name", checked_field), .doc = "With `vault`: the field to read."});
  record.fields.push_back({.name = "refresh",
                           .type = interval("refresh"),
                           .doc = "With `vault`: how often the node reads it again.",
                           .fallback_doc = std::string(kUsualRefresh)});
  return types::refined(one_source(record, "env, file and vault"), complete_vault_keys);
}

Type interval(const std::string& name) {
  return types::parsed("1s to 24h", [name](std::string_view text) {
    const Duration time = parse_duration(text);
    if (time < 1s || time > 24h || time % 1s != 0s) {
      throw Error("bad_duration", name + " must be a whole number of seconds, from 1s to 24h");
    }
    if (time % 1h == 0s) return fmt::format("{}h", time / 1h);
    return time % 1min == 0s ? fmt::format("{}m", time / 1min) : fmt::format("{}s", time / 1s);
  });
}

Type local_source() { return one_source({local_fields()}, "env and file"); }

std::string describe_source(const Json& source) {
  if (const Json* name = source.find("env")) return "env " + name->as_string();
  if (const Json* path = source.find("file")) return "file " + path->as_string();
  if (const Json* path = source.find("vault")) {
    return fmt::format("vault {}#{}", path->as_string(), source["field"].as_string());
  }
  return {};
}

}  // namespace space::providers
