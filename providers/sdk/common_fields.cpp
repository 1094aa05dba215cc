#include "providers/sdk/common_fields.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "providers/sdk/types.hpp"
#include "support/base/error.hpp"
#include "support/base/suggest.hpp"
#include "support/base/text.hpp"

namespace space::providers {
namespace {

constexpr int64_t kHighestCount = 100'000;

Type ignored_key(const std::vector<Field>& own) {
  std::vector<std::string> names;
  std::vector<std::string> maps;
  for (const Field& field : own) {
    names.push_back(field.name);
    if (field.type.name.starts_with("map of")) maps.push_back(field.name);
  }
  return types::parsed("key", [names, maps](std::string_view text) {
    const std::string_view name = text.substr(0, text.find('.'));
    if (std::ranges::find(names, name) == names.end()) {
      const auto nearest = nearest_spelling(name, names);
      throw Error("bad_key", fmt::format("there is no key {} to ignore", in_quotes(name)),
                  nearest ? fmt::format("did you mean \"{}\"?", *nearest) : "the keys here are " + join(names, ", "));
    }
    if (name != text && (std::ranges::find(maps, name) == maps.end() || text.size() == name.size() + 1)) {
      throw Error("bad_key", fmt::format("{} is not one key of a map", in_quotes(text)),
                  fmt::format("write {} to ignore all of it", name));
    }
    return std::string(text);
  });
}

Type lifecycle(const std::vector<Field>& own) {
  return types::record({{{.name = "prevent_destroy",
                          .type = types::boolean(),
                          .doc = "Fails a plan that would delete or replace it, until `false` is applied."},
                         {.name = "ignore_changes",
                          .type = types::set(ignored_key(own)),
                          .doc = "Keys, or keys of a map such as `env.TAG`, that count only when it is created."}}});
}

Type keys_or_map() {
  Type type = types::anything();
  type.name = "list of text, or map";
  type.json_schema = Json::object({{"type", Json::array({"array", "object"})}});
  return type;
}

}  // namespace

Type written_address() {
  Type type = types::anything();
  type.name = "address";
  type.json_schema = Json::object({{"type", "string"}});
  return type;
}

std::vector<Field> common_fields(const std::vector<Field>& own) {
  std::vector<Field> fields{{.name = "count",
                             .type = types::integer(0, kHighestCount),
                             .doc = "Makes this many, numbered from `[0]`. `${{ count.index }}` is each one's number."},
                            {.name = "for_each",
                             .type = keys_or_map(),
                             .doc = "Makes one for each key. `${{ each.key }}` and `${{ each.value }}` are its own."},
                            {.name = "depends_on",
                             .type = types::list(written_address()),
                             .doc = "Resources and modules to create before it, and to delete after it."},
                            {.name = "lifecycle", .type = lifecycle(own), .doc = "Limits what an apply may do to it."}};
  for (Field& field : fields) field.is_common = true;
  return fields;
}

}  // namespace space::providers
