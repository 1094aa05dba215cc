#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "server/api/metrics.hpp"
#include "support/base/error.hpp"
#include "support/base/json.hpp"
#include "support/http/server.hpp"

// What each face of the server logs and counts in the same way.
namespace space::server {

struct Sandbox;

// `fields` are for the log, and hold `operation`.
void account_for_request(Metrics& metrics, const http::Exchange& exchange, std::chrono::steady_clock::time_point start,
                         Json fields, const std::optional<Error>& error);
// For a request that has reached no route.
void account_for_refusal(Metrics& metrics, const std::string& request_id, const Error& error, int status);
void account_for_claim(Metrics& metrics, const Sandbox& made, std::chrono::steady_clock::time_point start);

// Counts a stream for as long as it lives.
class OpenStream {
 public:
  OpenStream(Metrics& metrics, std::string operation);
  OpenStream(const OpenStream&) = delete;
  OpenStream& operator=(const OpenStream&) = delete;
  ~OpenStream();

 private:
  Metrics* metrics_;
  Labels labels_;
};

}  // namespace space::server
