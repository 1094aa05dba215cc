#include "server/e2b/table.hpp"

namespace space::server::e2b {
namespace {

void refuse(Table& table, std::string method, std::string path, const Error& error) {
  table.control("refused", std::move(method), std::move(path), Role::kRead,
                [error](const Call& /*call*/) -> Reply { throw Error(error); });
}

Error no_templates() {
  return {"bad_request", "space does not build or tag templates through the SDK",
          "declare a template and a pool in the manifest, run `space apply`, and give the pool's name as the template"};
}

}  // namespace

void add_tag_refusal(Table& table) { refuse(table, "*", "/templates/tags", no_templates()); }

void add_refusal_routes(Table& table) {
  for (const char* path : {"/templates/{rest*}", "/v2/templates/{rest*}", "/v3/templates/{rest*}"}) {
    refuse(table, "*", path, no_templates());
  }
  for (const char* path : {"/volumes/{rest*}", "/volumecontent/{rest*}"}) {
    refuse(table, "*", path,
           {"bad_request", "space has no volumes",
            "write the files to the sandbox, put them in its template, or start sandboxes from a snapshot"});
  }
  refuse(table, "*", "/secrets/{rest*}",
         {"bad_request", "space keeps no secrets through the SDK",
          "declare a credential in the manifest, which the gateway adds to a sandbox's requests"});
  refuse(table, "PUT", "/sandboxes/{id}/network",
         {"bad_request", "a sandbox's network options are fixed when it is created",
          "create another sandbox, or change the pool's `egress` in the manifest, which holds at once"});
  for (const char* path : {"/sandboxes/{rest*}", "/v2/sandboxes/{rest*}"}) {
    refuse(table, "*", path, {"bad_request", "space does not offer this call", "docs/e2b.md lists those that it does"});
  }
}

}  // namespace space::server::e2b
