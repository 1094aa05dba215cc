#include "providers/key/key.hpp"

#include <fmt/core.h>

#include "providers/credential/source.hpp"
#include "providers/sdk/types.hpp"
#include "providers/store/services.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::providers {
namespace {

Type transit_key() {
  return types::record({{{.name = "name",
                          .type = types::parsed("name", wire::checked_transit_name),
                          .doc = "The key's. It must exist.",
                          .required = true},
                         {.name = "mount",
                          .type = types::parsed("path", wire::checked_transit_mount),
                          .doc = "The path of its engine.",
                          .fallback = "transit"}}});
}

Json complete_region(Json kms, const Value& value, Reading& /*reading*/) {
  if (!kms["key"].is_string()) return kms;
  const std::vector<std::string_view> parts = split(kms["key"].as_string(), ':');
  if (parts.size() < 6 || parts[0] != "arn") {
    if (value.find("region") != nullptr) return kms;
    throw Error("bad_region", "aws_kms needs a region, unless its key is an ARN", "add one, such as region: eu-west-1");
  }
  const std::string region = wire::checked_region(parts[3]);
  if (kms["region"].is_string() && kms["region"] != region) {
    throw Error("bad_region", fmt::format("the key's ARN is in the region {}", region), "remove region");
  }
  kms.set("region", region);
  return kms;
}

Type kms_key() {
  Record record{{{.name = "key",
                  .type = types::parsed("text", wire::checked_kms_key),
                  .doc = "The ARN or id of a symmetric key, or `alias/NAME`.",
                  .required = true},
                 {.name = "region",
                  .type = types::parsed("name", wire::checked_region),
                  .doc = "The key's.",
                  .fallback_doc = "that of the ARN"},
                 {.name = "endpoint",
                  .type = types::parsed("URL", wire::checked_private_endpoint),
                  .doc = "A server that speaks as KMS does.",
                  .fallback_doc = "AWS's, in the region"}}};
  for (Field& field : aws_fields()) record.fields.push_back(std::move(field));
  return types::refined(types::record(record), complete_region);
}

Type key_file() {
  return types::parsed("path", [](std::string_view text) {
    if (text.size() >= 32 && to_lower(text).find_first_not_of("0123456789abcdef") == std::string::npos) {
      throw Error("bad_path", "file takes a path, and a key never belongs in a manifest",
                  "make a new key in a file on the node, and name that");
    }
    return wire::checked_node_path(text);
  });
}

void complete(Json& /*attributes*/, const Value& body, Reading& reading) {
  has_one_service(body, {"vault_transit", "aws_kms", "file"}, "vault_transit: {name: sandboxes}", reading);
}

Schema key_schema() {
  return {
      .kind = std::string(kKeyKind),
      .section = "keys",
      .doc =
          "A key of yours, which wraps the keys of stored data. It has one of `vault_transit`, `aws_kms` and `file`.",
      .body = {{{.name = "vault_transit", .type = transit_key(), .doc = "A Transit key in the operator's Vault."},
                {.name = "aws_kms", .type = kms_key(), .doc = "A key in AWS KMS."},
                {.name = "file", .type = key_file(), .doc = "A key file on the node, by its whole path."},
                {.name = "cache",
                 .type = interval("cache"),
                 .doc = "How long a node may use a data key without asking again, and so how late a revocation bites.",
                 .fallback = "5m"}}},
      .complete = complete};
}

class KeyProvider final : public SchemaProvider {
 public:
  KeyProvider() : SchemaProvider(key_schema()) {}

  Json goal(const Resource& resource, const IdOf& /*id_of*/) const override {
    return to_json(key_of(resource.attributes));
  }
};

}  // namespace

std::unique_ptr<Provider> key_provider() { return std::make_unique<KeyProvider>(); }

wire::KeySpec key_of(const Json& attributes) {
  auto spec = from_json<wire::KeySpec>(attributes);
  spec.cache_seconds = parse_duration(attributes["cache"].as_string()) / 1s;
  return spec;
}

}  // namespace space::providers
