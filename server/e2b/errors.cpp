#include "server/e2b/errors.hpp"

#include <algorithm>
#include <initializer_list>
#include <map>

#include "server/api/errors.hpp"

namespace space::server::e2b {
namespace {

bool is_any(const Error& error, std::initializer_list<std::string_view> codes) {
  return std::ranges::find(codes, error.code()) != codes.end();
}

bool is_gone(const Error& error) { return is_any(error, {"not_found", "not_running", "deleted"}); }

std::string message_of(const Error& error) {
  const Json shown = error_json(error, "")["error"];
  const std::string& remedy = shown["remedy"].as_string();
  return shown["cause"].as_string() + (remedy.empty() ? "" : "; " + remedy);
}

// The SDK looks for "was not found".
std::string sandbox_message_of(const Error& error) {
  return (is_gone(error) ? "The sandbox was not found running: " : "") + message_of(error);
}

http::Refusal refusal_of(int status, const Json& code, const std::string& message) {
  return {
      .status = status, .headers = headers_for(status), .body = Json::object({{"code", code}, {"message", message}})};
}

int sandbox_status_of(const Error& error) {
  if (is_gone(error)) return 502;
  if (is_any(error, {"not_a_folder", "is_a_folder", "not_a_file"})) return 400;
  if (error.code() == "no_such_user") return 401;
  const int status = status_of(error);
  return status == 502 ? 500 : status;
}

}  // namespace

http::Refusal control_refusal(const Error& error) {
  int status = status_of(error);
  // The SDK takes a 409 for a pause that is done already.
  if (status == 409) status = is_retryable(error) ? 503 : 400;
  if (error.code() == "already_paused") status = 409;
  return refusal_of(status, status, message_of(error));
}

http::Refusal sandbox_refusal(const Error& error) {
  const int status = sandbox_status_of(error);
  return refusal_of(status, status, sandbox_message_of(error));
}

http::Refusal rpc_refusal(const Error& error) {
  static const std::map<int, std::pair<const char*, int>> by_status = {
      {400, {"invalid_argument", 400}},   {401, {"unauthenticated", 401}},    {403, {"permission_denied", 403}},
      {404, {"not_found", 404}},          {408, {"deadline_exceeded", 504}},  {409, {"failed_precondition", 400}},
      {413, {"resource_exhausted", 429}}, {429, {"resource_exhausted", 429}}, {502, {"unavailable", 503}},
      {503, {"unavailable", 503}},        {504, {"deadline_exceeded", 504}},  {507, {"resource_exhausted", 429}}};
  const std::string message = sandbox_message_of(error);
  if (error.code() == "already_exists") return refusal_of(409, "already_exists", message);
  const auto found = by_status.find(sandbox_status_of(error));
  if (found == by_status.end()) return refusal_of(500, "internal", message);
  return refusal_of(found->second.second, found->second.first, message);
}

}  // namespace space::server::e2b
