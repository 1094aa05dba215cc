#include "providers/store/store.hpp"

#include "providers/sdk/types.hpp"
#include "providers/store/services.hpp"
#include "support/base/error.hpp"
#include "support/policy/url.hpp"

namespace space::providers {
namespace {

Json complete_addressing(Json s3, const Value& value, Reading& /*reading*/) {
  if (s3["addressing"] == "virtual_host" && s3["endpoint"].is_string() &&
      policy::Url::parse(s3["endpoint"].as_string()).address) {
    throw Error("bad_url", "virtual_host needs an endpoint with a name, and this is an address", "remove addressing");
  }
  if (value.find("addressing") != nullptr) return s3;
  // AWS's certificates cover no bucket with a dot in its name.
  const bool has_dot = s3["bucket"].is_string() && s3["bucket"].as_string().find('.') != std::string::npos;
  s3.set("addressing", has_dot || value.find("endpoint") != nullptr ? "path" : "virtual_host");
  return s3;
}

Type bucket() {
  Record record{{{.name = "bucket",
                  .type = types::parsed("name", wire::checked_bucket),
                  .doc = "It must exist. Another makes this another store.",
                  .required = true},
                 {.name = "prefix",
                  .type = types::parsed("path", wire::checked_prefix),
                  .doc = "Where in the bucket all objects go. Another makes this another store."},
                 {.name = "region",
                  .type = types::parsed("name", wire::checked_region),
                  .doc = "The bucket's.",
                  .fallback = "us-east-1"},
                 {.name = "endpoint",
                  .type = types::parsed("URL", wire::checked_endpoint),
                  .doc = "A server that speaks as S3 does.",
                  .fallback_doc = "AWS's, in the region"},
                 {.name = "addressing",
                  .type = types::choice({"path", "virtual_host"}),
                  .doc = "Whether the bucket's name goes in a request's path, or before the host's name.",
                  .fallback_doc = "`path` with an `endpoint` or a dot in the bucket's name, else `virtual_host`"}}};
  for (Field& field : aws_fields()) record.fields.push_back(std::move(field));
  return types::refined(types::record(record), complete_addressing);
}

void complete(Json& attributes, const Value& body, Reading& reading) {
  if (!has_one_service(body, {"s3", "folder"}, "s3: {bucket: my-sandboxes, region: eu-west-1}", reading)) return;
  if (attributes["folder"].is_null() && attributes["s3"]["bucket"].is_null()) return;
  attributes.set("location", store_of(attributes).location());
}

Schema store_schema() {
  return {.kind = std::string(kStoreKind),
          .section = "stores",
          .doc = "Where suspended sandboxes and backups lie, encrypted. It has one of `s3` and `folder`.",
          .body = {{{.name = "s3", .type = bucket(), .doc = "A bucket of S3, or of a server that is compatible."},
                    {.name = "folder",
                     .type = types::parsed("path", wire::checked_node_path),
                     .doc = "A folder on the node, by its whole path. Another makes this another store."}}},
          .complete = complete,
          .derived = {{"location", Effect::kReplace}}};
}

class StoreProvider final : public SchemaProvider {
 public:
  StoreProvider() : SchemaProvider(store_schema()) {}

  Json goal(const Resource& resource, const IdOf& /*id_of*/) const override {
    return to_json(store_of(resource.attributes));
  }
};

}  // namespace

std::unique_ptr<Provider> store_provider() { return std::make_unique<StoreProvider>(); }

wire::StoreSpec store_of(const Json& attributes) {
  auto spec = from_json<wire::StoreSpec>(attributes);
  if (spec.s3) spec.s3->path_style = attributes["s3"]["addressing"] == "path";
  return spec;
}

}  // namespace space::providers
