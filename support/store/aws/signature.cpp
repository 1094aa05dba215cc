#include "support/store/aws/signature.hpp"

#include <fmt/core.h>

#include <vector>

#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"
#include "support/crypto/hmac.hpp"

namespace space::aws {
namespace {

std::string encoded_path(std::string_view path) {
  std::vector<std::string> segments;
  for (const std::string_view segment : split(path, '/')) segments.push_back(http::percent_encode(segment));
  return join(segments, "/");
}

// Our names need no encoding, so the map's order is the canonical one.
std::string encoded_query(const std::map<std::string, std::string>& query) {
  std::vector<std::string> pairs;
  pairs.reserve(query.size());
  for (const auto& [name, value] : query) pairs.push_back(name + '=' + http::percent_encode(value));
  return join(pairs, "&");
}

}  // namespace

std::string Call::target() const { return encoded_path(path) + (query.empty() ? "" : '?' + encoded_query(query)); }

std::string payload_hash(std::string_view body) {
  const std::string digest = crypto::digest_of(body);
  return digest.substr(digest.find(':') + 1);
}

http::Headers signed_headers(const Call& call, const std::string& payload_hash, const Scope& scope,
                             const Credentials& credentials, Time now) {
  const std::string time = compact_time(now);
  http::Headers headers = call.headers;
  headers["host"] = scope.host;
  headers["x-amz-date"] = time;
  // S3 compares it with what has arrived, so it is the checksum too.
  if (scope.service == "s3") headers["x-amz-content-sha256"] = payload_hash;
  if (!credentials.session_token.empty()) headers["x-amz-security-token"] = credentials.session_token.reveal();

  std::string lines;
  std::vector<std::string> names;
  for (const auto& [name, value] : headers) {
    lines += fmt::format("{}:{}\n", name, trim(value));
    names.push_back(name);
  }
  const std::string request = join(
      {call.method, encoded_path(call.path), encoded_query(call.query), lines, join(names, ";"), payload_hash}, "\n");

  const std::vector<std::string> parts{time.substr(0, 8), scope.region, scope.service, "aws4_request"};
  std::string key = "AWS4" + credentials.secret_key.reveal();
  for (const std::string& part : parts) key = crypto::hmac_sha256(key, part);
  const std::string message = join({"AWS4-HMAC-SHA256", time, join(parts, "/"), aws::payload_hash(request)}, "\n");
  headers["authorization"] =
      fmt::format("AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}", credentials.access_key,
                  join(parts, "/"), join(names, ";"), to_hex(crypto::hmac_sha256(key, message)));
  return headers;
}

}  // namespace space::aws
