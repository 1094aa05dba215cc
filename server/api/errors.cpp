#include "server/api/errors.hpp"

#include "server/api/document.hpp"

namespace space::server {
namespace {

const Json& entry_of(const Error& error) { return api_document()["x-errors"][error.code()]; }

}  // namespace

int status_of(const Error& error) {
  const Json& status = entry_of(error)["status"];
  return status.is_null() ? 500 : static_cast<int>(status.as_integer());
}

bool is_retryable(const Error& error) { return entry_of(error)["retryable"] == Json(true); }

Json error_json(const Error& error, const std::string& request_id) {
  // Its cause says where the database is, and comes before any token has been checked.
  const bool is_private = error.code() == "database_unreachable";
  return Json::object(
      {{"error", Json::object({{"code", error.code()},
                               {"cause", is_private ? "the server cannot reach its database" : error.cause()},
                               {"remedy", is_private ? "try again; the server's log says more" : error.remedy()},
                               {"retryable", is_retryable(error)},
                               {"request_id", request_id}})}});
}

Error as_error(const std::exception& failure) {
  const auto* error = dynamic_cast<const Error*>(&failure);
  return error != nullptr ? *error : Error("internal", failure.what());
}

http::HeaderList headers_for(int status) {
  http::HeaderList headers = {{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}};
  if (status == 401) headers.emplace_back("WWW-Authenticate", "Bearer");
  if (status == 429 || status == 503) headers.emplace_back("Retry-After", "1");
  return headers;
}

}  // namespace space::server
