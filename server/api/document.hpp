#pragma once

#include "support/base/embedded.hpp"
#include "support/base/json.hpp"

namespace space::server {

// The files of openapi/. The build writes it.
EmbeddedFiles openapi_files();

// One OpenAPI document, in which each operation has its file's name for a tag. Throws "bad_document".
Json merge_document(EmbeddedFiles files);
// That of openapi_files().
const Json& api_document();

// What a `$ref` points to, or else the part itself. Throws "bad_document".
const Json& resolve(const Json& document, const Json& part);

}  // namespace space::server
