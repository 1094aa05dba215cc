#pragma once

#include <exception>
#include <string>

#include "support/base/error.hpp"
#include "support/base/json.hpp"
#include "support/http/duplex.hpp"

// The API's one shape of error, by the document's `x-errors`.
namespace space::server {

int status_of(const Error& error);
bool is_retryable(const Error& error);
// {"error": {"code", "cause", "remedy", "retryable", "request_id"}}
Json error_json(const Error& error, const std::string& request_id);
// Itself, or one with the code "internal".
Error as_error(const std::exception& failure);

// For a reply in JSON with this status.
http::HeaderList headers_for(int status);

}  // namespace space::server
