#include "tests/unit/inspection/fixture.hpp"

#define ZLIB_CONST
#include <fmt/core.h>
#include <zlib.h>

#include <random>
#include <utility>

#include "tests/kit/catch.hpp"

namespace space::inspection {

policy::Rule rule_for(std::string_view host, std::vector<std::string> methods, std::string_view path) {
  policy::Rule rule{.host = policy::HostPattern::parse(host), .methods = std::move(methods)};
  if (!path.empty()) rule.paths = {policy::PathPattern::parse(path)};
  return rule;
}

policy::Rule with_credential(policy::Rule rule, policy::CredentialForm as) {
  rule.credential = "credential.api";
  rule.as = as;
  return rule;
}

wire::Terms terms_of(std::vector<policy::Rule> allow, const std::string& value) {
  return {.address = "sandbox.dev",
          .policies = {{.name = "egress.web", .allow = std::move(allow)}},
          .grants = {{.use = {.name = "credential.api", .user = "git", .placeholder = placeholder()},
                      .value = {Secret(value)}}}};
}

HttpHead request_of(std::string_view line, std::vector<HttpField> fields) {
  HttpHead head{.method = std::string(line.substr(0, line.find(' '))),
                .target = std::string(line.substr(line.find(' ') + 1)),
                .fields = std::move(fields),
                .keep_alive = true};
  head.has_body = head.method == "POST";
  if (head.find("host") == nullptr) head.set("host", "good.test");
  return head;
}

HttpHead response_of(int status, std::vector<HttpField> fields) {
  return {.status = status, .reason = "Fine", .fields = std::move(fields), .has_body = true};
}

TestVm::TestVm(wire::Terms terms) { inspector.set_terms(std::move(terms)); }

std::string TestVm::send(HttpHead request, const Arrival& arrival) {
  const auto result = inspector.inspect(request, arrival, now);
  const auto* refused = std::get_if<Refusal>(&result);
  return refused == nullptr ? request.text() : fmt::format("{} {}", refused->response.status, refused->response.reason);
}

Exchange TestVm::open(HttpHead& request) {
  const std::string host = *request.find("host");
  auto result = inspector.inspect(request, {.tls = true, .server_name = host, .port = 443}, now);
  if (const auto* refused = std::get_if<Refusal>(&result)) FAIL(refused->response.reason);
  return std::get<Exchange>(std::move(result));
}

Refusal TestVm::refusal(HttpHead request, const Arrival& arrival) {
  auto result = inspector.inspect(request, arrival, now);
  if (std::holds_alternative<Exchange>(result)) FAIL("this passed: " << request.text());
  return std::get<Refusal>(std::move(result));
}

std::string TestVm::receive(std::string_view body, HttpHead response, unsigned seed) {
  HttpHead request = request_of("GET /");
  Exchange exchange = open(request);
  if (const auto refused = exchange.rewrite_response_head(response)) {
    return fmt::format("{} {}", refused->response.status, refused->response.reason);
  }
  return feed_all(exchange, body, seed);
}

std::string feed(Exchange& exchange, std::string_view piece) {
  std::string output;
  Exchange::Flow flow = Exchange::Flow::kHasMore;
  while (flow == Exchange::Flow::kHasMore) flow = exchange.rewrite_response_body(piece, output);
  return flow == Exchange::Flow::kBroken ? output + "<broken>" : output;
}

std::string feed_all(Exchange& exchange, std::string_view body, unsigned seed) {
  std::mt19937 random(seed);
  const size_t longest = size_t{1} << (seed % 12);
  std::string output;
  while (!body.empty()) {
    const std::string_view piece = body.substr(0, seed == 0 ? body.size() : 1 + (random() % longest));
    body.remove_prefix(piece.size());
    output += feed(exchange, piece);
    if (output.ends_with("<broken>")) return output;
  }
  std::vector<HttpField> trailers;
  return exchange.end_response(trailers, output) ? output : output + "<broken>";
}

std::string deflated(std::string_view bytes, int window_bits) {
  z_stream stream{};
  REQUIRE(deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, window_bits, 8, Z_DEFAULT_STRATEGY) == Z_OK);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  REQUIRE(deflate(&stream, Z_FINISH) == Z_STREAM_END);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

}  // namespace space::inspection
