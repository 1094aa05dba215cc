#include <fmt/core.h>

#include "support/crypto/hash.hpp"
#include "tests/kit/catch.hpp"
#include "tests/unit/inspection/fixture.hpp"

namespace space::inspection {
namespace {

using namespace std::string_literals;
using policy::CredentialForm;
using policy::Outcome;
using test::contains;

constexpr Arrival kOverHttp2{.tls = true, .server_name = "good.test", .port = 443, .http2 = true};
constexpr const char* kUrlEncoded = "application/x-www-form-urlencoded";
constexpr const char* kMultipart = "multipart/form-data; boundary=b";

wire::Terms public_reading() { return terms_of({rule_for("good.test", {"GET", "POST"}, "/pub/**")}); }

wire::Terms login_form(const std::string& password) {
  return terms_of({with_credential(rule_for("good.test", {}, "/login"), CredentialForm::kForm), rule_for("good.test"),
                   rule_for("other.test")},
                  password);
}

// The body that would be sent on, or the refusal.
std::string post(TestVm& vm, const std::string& type, std::string body, HttpHead request = request_of("POST /login")) {
  request.set("Content-Type", type);
  request.set("Content-Length", std::to_string(body.size()));
  Exchange exchange = vm.open(request);
  if (!exchange.holds_form()) return body;
  if (const auto refused = exchange.fill_form(request, body, vm.now)) return refused->response.reason;
  CHECK(request.content_length() == static_cast<int64_t>(body.size()));
  return body;
}

std::string part(const std::string& parameters, const std::string& value) {
  return fmt::format("--b\r\nContent-Disposition: form-data; {}\r\n\r\n{}\r\n", parameters, value);
}

bool refuses_body(TestVm& vm, const std::string& type, std::string_view body) {
  HttpHead request = request_of("POST /pub/a", {{"Content-Type", type}});
  Exchange exchange = vm.open(request);
  return std::ranges::any_of(body,
                             [&](const char& byte) { return exchange.check_request_body({&byte, 1}).has_value(); });
}

TEST_CASE("a request's two names must agree, though both are allowed") {
  TestVm vm;
  for (const Arrival& arrival : {kOverTls, kOverHttp2}) {
    const Refusal refusal = vm.refusal(request_of("GET /a?key=1", {{"host", "other.test"}}), arrival);
    CHECK(refusal.response.status == 403);
    CHECK_THAT(refusal.response.reason, contains("other.test") && contains("good.test") && contains("egress.web"));
    CHECK(refusal.event.outcome == Outcome::kMalformed);
    CHECK(refusal.event.path == "/a");
    CHECK_THAT(vm.send(request_of("GET /", {{"host", "GOOD.test.:443"}}), arrival),
               contains("Host: good.test:443\r\n"));
    CHECK(vm.send(request_of("GET /", {{"host", "good.test"}, {"host", "other.test"}}), arrival).starts_with("400 "));
  }
  CHECK(vm.send(request_of("GET /"), {.tls = true, .port = 443}).starts_with("403 "));
}

TEST_CASE("a look-alike of an allowed name is refused") {
  TestVm vm;
  for (const std::string& host : {"good.test.evil.test"s, "notgood.test"s, "good.test@other.test"s, "g\u043eod.test"s,
                                  "good.test\0"s, "good.test:444"s, "good.test:0443"s, "good.test:"s}) {
    INFO(host);
    CHECK(vm.send(request_of("GET /", {{"host", host}}), {.tls = true, .server_name = host, .port = 443})
              .starts_with("403 "));
  }
}

TEST_CASE("a refusal names the request, the host and the policy") {
  TestVm vm(public_reading());
  const Refusal refusal = vm.refusal(request_of("DELETE /pub/a?key=1"));
  CHECK(refusal.response.body() == "space gateway: DELETE good.test:443/pub/a is not allowed by egress.web\n");
  CHECK(refusal.event.outcome == Outcome::kUnlisted);
  CHECK(refusal.event.protocol == "https");
}

TEST_CASE("a path that could leave its rule is refused") {
  TestVm vm(public_reading());
  for (const std::string path : {"/pub/../x", "/pub/%2e%2e/x", "/pub/..%2fx", "/pub/..\\x", "//pub/x", "/pub/..;/x",
                                 "/pub/%252e%252e/x", "/public", "https://good.test/pub/x"}) {
    INFO(path);
    CHECK(vm.send(request_of("GET " + path)).starts_with("403 "));
  }
  CHECK(vm.send(request_of("GET /pub/%61?b=../c")) == "GET /pub/%61?b=../c HTTP/1.1\r\nHost: good.test\r\n\r\n");
}

TEST_CASE("nothing in an HTTP/2 head can start another line or request") {
  TestVm vm(public_reading());
  for (const HttpField& field : std::vector<HttpField>{{"x", "a\r\nHost: other.test"},
                                                       {"x", "a\nb"},
                                                       {"x", "a\0"s},
                                                       {"x: y", "z"},
                                                       {"", "z"},
                                                       {":path", "/x"},
                                                       {"transfer-encoding", "chunked"},
                                                       {"content-length", "5"}}) {
    INFO(field.name);
    CHECK(vm.send(request_of("GET /pub/a", {field}), kOverHttp2).starts_with("400 "));
  }
  for (const char* line : {"GET /pub/a HTTP/1.1\r\n\r\nGET /x", "GET /pub/a#/x", "get /pub/a", "GET\t/x /pub/a"}) {
    CHECK(vm.send(request_of(line), kOverHttp2).starts_with("400 "));
  }
  CHECK_THAT(vm.send(request_of("GET /pub/a", {{"cookie", "a=1"}, {"cookie", "b=2"}}), kOverHttp2),
             contains("cookie: a=1; b=2\r\n"));
}

TEST_CASE("fields for the gateway, and fields that name another host, are not sent on") {
  TestVm vm(public_reading());
  CHECK(vm.send(request_of("GET /pub/a", {{"Connection", "close, X-Hop"},
                                          {"X-Hop", "1"},
                                          {"TE", "gzip, trailers"},
                                          {"X-Forwarded-Host", "other.test"},
                                          {"Forwarded", "host=other.test"},
                                          {"Transfer_Encoding", "chunked"},
                                          {"Content_Length", "9"}})) ==
        "GET /pub/a HTTP/1.1\r\nHost: good.test\r\nte: trailers\r\n\r\n");
}

TEST_CASE("a GET with a body is the last request that its server reads") {
  TestVm vm;
  HttpHead request = request_of("GET /", {{"Content-Length", "1"}});
  request.has_body = true;
  vm.open(request);
  CHECK_FALSE(request.keep_alive);
}

TEST_CASE("an override is refused only where a rule turns on what it overrides") {
  TestVm narrow(public_reading());
  TestVm open(terms_of({rule_for("good.test")}));
  for (const HttpHead& request :
       {request_of("GET /pub/a", {{"X-HTTP-Method-Override", "DELETE"}}),
        request_of("GET /pub/a", {{"x_http_method", "PUT"}}), request_of("GET /pub/a", {{"X-Original-URL", "/x"}}),
        request_of("GET /pub/a?a=1&_method=DELETE"), request_of("GET /pub/a?%5Fmethod=DELETE"),
        request_of("GET /pub/a?a;+.method[]=DELETE")}) {
    INFO(request.text());
    CHECK_THAT(narrow.send(request), contains("403 ") && contains("another method or path"));
    CHECK(open.send(request).starts_with("GET "));
  }
  CHECK(narrow.send(request_of("GET /pub/a?payment_method=card&q=_method")).starts_with("GET "));
}

TEST_CASE("a form's field cannot override a method that a rule limits") {
  TestVm vm(public_reading());
  CHECK(refuses_body(vm, kUrlEncoded, "a=1&_%6dethod=DELETE"));
  CHECK(refuses_body(vm, "", "_method=DELETE"));
  CHECK(refuses_body(vm, kMultipart, part("name=\"_method\"", "DELETE")));
  CHECK(refuses_body(vm, kMultipart, part("NAME=_method; x=y", "DELETE")));
  CHECK(refuses_body(vm, "application/json", R"({"a": ["\""], "\u005fmethod" : "DELETE"})"));
  CHECK_FALSE(refuses_body(vm, kUrlEncoded, "payment_method=_method"));
  CHECK_FALSE(refuses_body(vm, kMultipart, part("name=\"page\"", "<input name=\"_method\"\n>")));
  CHECK_FALSE(refuses_body(vm, "application/json", R"({"a": {"_method": 1}, "b": "_method"})"));
  CHECK_FALSE(refuses_body(vm, "text/plain", "_method=DELETE"));
}

TEST_CASE("a response that is not the HTTP which was asked for is refused") {
  TestVm vm;
  for (const HttpHead& response : {response_of(101, {{"Upgrade", "websocket"}}), response_of(101, {{"Upgrade", "h2c"}}),
                                   response_of(200, {{"Transfer-Encoding", "gzip, chunked"}}),
                                   response_of(200, {{"Content-Length", "1"}, {"Content-Length", "2"}})}) {
    CHECK(vm.receive("", response).starts_with("502 "));
  }
}

TEST_CASE("a credential replaces the guest's header, whatever Connection says") {
  TestVm vm;
  HttpHead request = request_of(
      "GET /", {{"authorization", "Bearer " + placeholder()}, {"AUTHORIZATION", "x"}, {"Connection", "Authorization"}});
  const Exchange exchange = vm.open(request);
  CHECK(request.text() == "GET / HTTP/1.1\r\nHost: good.test\r\nAccept-Encoding: identity\r\nAuthorization: Bearer " +
                              token() + "\r\n\r\n");
  CHECK(exchange.event().credential == "credential.api");
  CHECK(exchange.event().policy == "egress.web");
  CHECK_THAT(to_json(exchange.event()).dump(), !contains(token()));
}

TEST_CASE("a credential takes its own header and format, or basic authentication") {
  wire::Terms terms = terms_of({with_credential(rule_for("good.test", {}, "/api/**")),
                                with_credential(rule_for("good.test", {}, "/git/**"), CredentialForm::kBasic)},
                               "{secret}$1");
  terms.grants[0].use.header = "X-Api-Key";
  terms.grants[0].use.format = "key={secret};";
  TestVm vm(terms);
  CHECK_THAT(vm.send(request_of("GET /api/a", {{"x_api_key", "mine"}})),
             contains("X-Api-Key: key={secret}$1;\r\n") && !contains("mine"));
  CHECK_THAT(vm.send(request_of("GET /git/a")),
             contains("Authorization: Basic " + crypto::to_base64("git:{secret}$1")) && !contains("X-Api-Key"));
}

TEST_CASE("a credential goes with no request that its rule does not match") {
  TestVm vm(terms_of({with_credential(rule_for("good.test", {"GET"}, "/api/**")), rule_for("*")}));
  const HttpField own{"Authorization", placeholder()};
  for (HttpHead request : {request_of("GET /apix", {own}), request_of("PUT /api/a", {own}),
                           request_of("GET /api/a", {own, {"host", "other.test"}})}) {
    CHECK(vm.open(request).event().credential.empty());
    CHECK_THAT(request.text(), contains(placeholder()) && !contains(token()));
  }
  CHECK(vm.send(request_of("GET /api/../x")).starts_with("403 "));
  CHECK_THAT(vm.send(request_of("GET /api/a?key=" + placeholder())), contains("?key=" + placeholder()));
}

TEST_CASE("a request whose credential cannot be sent is told why") {
  TestVm vm;
  const Refusal plain = vm.refusal(request_of("GET /"), {.port = 80});
  CHECK(plain.response.reason ==
        "GET good.test:80/ is allowed by egress.web, but credential.api is sent only over HTTPS");
  CHECK(plain.event.outcome == Outcome::kNoCredential);
  CHECK(plain.event.credential == "credential.api");
  CHECK_THAT(vm.send(request_of("TRACE /")), contains("403 ") && contains("echoes"));
  CHECK(vm.send(request_of("POST /", {{"X-HTTP-Method-Override", "TRACE"}})).starts_with("403 "));

  vm.inspector.set_terms(terms_of({with_credential(rule_for("good.test"))}, ""));
  CHECK_THAT(vm.send(request_of("GET /")), contains("403 ") && contains("space credential set"));
  vm.inspector.set_terms(terms_of({with_credential(rule_for("good.test"))}, "a\r\nX-Evil: 1"));
  CHECK_THAT(vm.send(request_of("GET /")), contains("control character") && !contains("Evil"));
}

TEST_CASE("the VMs of a gateway share a credential's rate limit") {
  wire::Terms terms = terms_of({with_credential(rule_for("good.test")), rule_for("other.test")});
  terms.grants[0].use.rate_limit = policy::Rate::parse("2/min");
  TestVm vm(terms);
  Inspector sibling(vm.limits);
  sibling.set_terms(terms);
  HttpHead request = request_of("GET /");
  CHECK(std::holds_alternative<Exchange>(sibling.inspect(request, kOverTls, vm.now)));
  CHECK(vm.send(request_of("GET /")).starts_with("GET "));

  vm.now += 10s;
  const Refusal refusal = vm.refusal(request_of("GET /"));
  CHECK_THAT(refusal.response.text(), contains(" 429 ") && contains("Retry-After: 2") && contains("2/min"));
  CHECK(refusal.event.outcome == Outcome::kLimited);
  CHECK(vm.send(request_of("GET /", {{"host", "other.test"}}), {.port = 80}).starts_with("GET "));
  vm.now += std::chrono::seconds(refusal.response.retry_after_seconds);
  CHECK(vm.send(request_of("GET /")).starts_with("GET "));
  CHECK(vm.send(request_of("GET /")).starts_with("429 "));
}

TEST_CASE("a VM with its own value has its own count, and only so many counts are kept") {
  const auto grant_of = [](const std::string& value) {
    return wire::Grant{.use = {.name = "credential.api", .rate_limit = policy::Rate{.count = 1, .seconds = 3600}},
                       .value = {Secret(value)}};
  };
  CredentialLimits limits;
  Moment now;
  const auto passes = [&](const std::string& value) { return limits.take(grant_of(value), now += 1ms) == 0s; };
  CHECK(passes("mine"));
  CHECK(passes("theirs"));
  CHECK_FALSE(passes("mine"));
  for (size_t count = 1; count < CredentialLimits::kMaxCounts; ++count) passes(std::to_string(count));
  CHECK_FALSE(passes("mine"));
  CHECK(passes("theirs"));
}

TEST_CASE("a long path is cut in its event and judged whole, and a longer one is refused") {
  const std::string start = "/" + std::string(16000, '*');
  TestVm vm(terms_of({rule_for("good.test", {}, "/*/a")}));
  HttpHead request = request_of("GET " + start + "/a?b");
  const Exchange exchange = vm.open(request);
  CHECK(exchange.event().path.size() == 2048);
  CHECK(exchange.memory() > start.size());
  CHECK(exchange.memory() < 2 * start.size());
  CHECK(exchange.still_allowed());
  vm.inspector.set_terms(terms_of({rule_for("good.test", {}, "/*")}));
  CHECK_FALSE(exchange.still_allowed());
  for (const Arrival& arrival : {kOverTls, kOverHttp2}) {
    CHECK(vm.send(request_of("GET /a?" + std::string(16384, 'b')), arrival).starts_with("414 "));
  }
}

TEST_CASE("a WebSocket needs what a POST to its path would") {
  const HttpHead upgrade = request_of("GET /chat", {{"Connection", "Upgrade"}, {"Upgrade", "websocket"}});
  const policy::Rule reading = rule_for("good.test", {"GET"});
  TestVm vm(terms_of({reading, rule_for("good.test", {"POST"}, "/chat")}));
  HttpHead request = upgrade;
  const Exchange exchange = vm.open(request);
  CHECK(exchange.offers_websocket());
  CHECK(exchange.still_allowed());

  wire::Terms denying = terms_of({rule_for("good.test")});
  denying.policies[0].deny = {rule_for("good.test", {"POST"})};
  for (const auto& [terms, verdict] : std::vector<std::pair<wire::Terms, std::string>>{
           {terms_of({reading, rule_for("good.test", {"POST"}, "/other")}), "not allowed by egress.web"},
           {denying, "denied by egress.web"},
           {terms_of({with_credential(reading), rule_for("good.test")}), "not given credential.api"}}) {
    vm.inspector.set_terms(terms);
    CHECK_THAT(vm.send(upgrade),
               contains("403 ") && contains("a WebSocket also sends, and a POST to that path is " + verdict));
    CHECK(vm.send(request_of("GET /chat")).starts_with("GET "));
    CHECK_FALSE(exchange.still_allowed());
  }
}

TEST_CASE("a placeholder in a form becomes the password, escaped as that form needs") {
  const std::string password = "p&ss \"w\\rd\"=\u00e9";
  TestVm vm(login_form(password));
  CHECK(post(vm, kUrlEncoded, "user=me&pass=" + placeholder() + "&go=1") ==
        "user=me&pass=p%26ss%20%22w%5Crd%22%3D%C3%A9&go=1");
  const std::string json = post(vm, "application/json; charset=UTF-8", R"({"a": "\"", "p": ")" + placeholder() + "\"}");
  CHECK(Json::parse(json)["p"] == password);
  CHECK(post(vm, kMultipart, part("name=\"u\"", "me") + part("name=\"p\"", placeholder()) + "--b--\r\n") ==
        part("name=\"u\"", "me") + part("name=\"p\"", password) + "--b--\r\n");
}

TEST_CASE("a placeholder anywhere else is never swapped") {
  TestVm vm(login_form(token()));
  const std::string field = "p=" + placeholder();
  const std::vector<std::pair<std::string, std::string>> bodies{
      {kUrlEncoded, placeholder() + "=1"},
      {kUrlEncoded, "p=%4" + placeholder()},
      {kUrlEncoded, field + "x"},
      {kUrlEncoded + "; charset=utf-16"s, field},
      {kUrlEncoded, field + "&pad=" + std::string(kMaxForm, 'a')},
      {"text/plain", field},
      {"application/json", fmt::format(R"({{"{0}" : "\"{0}"}})", placeholder())},
      {kMultipart, part(R"(name="f"; filename="a")", placeholder()) + "--b--"},
      {kMultipart, part("name=\"" + placeholder() + "\"", "x\r\n\r\n" + placeholder()) + "--b--"}};
  for (const auto& [type, body] : bodies) CHECK(post(vm, type, body) == body);
  CHECK(post(vm, kUrlEncoded, field, request_of("POST /comment")) == field);
  CHECK(post(vm, kUrlEncoded, field, request_of("POST /login", {{"host", "other.test"}})) == field);
  CHECK_THAT(vm.send(request_of("GET /login?" + field, {{"X-Password", placeholder()}})), !contains(token()));
}

TEST_CASE("only a form that holds the placeholder uses the credential") {
  TestVm vm(login_form(""));
  CHECK(post(vm, kUrlEncoded, "p=guess") == "p=guess");
  CHECK_THAT(post(vm, kUrlEncoded, "p=" + placeholder()), contains("has no value"));

  vm.inspector.set_terms(login_form(token()));
  HttpHead request = request_of("POST /login", {{"Content-Type", kUrlEncoded}, {"Expect", "100-continue"}});
  HttpHead plain = request;
  Exchange exchange = vm.open(request);
  CHECK(exchange.expects_continue());
  CHECK(exchange.event().credential.empty());
  std::string body(kMaxForm + 1, 'a');
  CHECK(exchange.fill_form(request, body, vm.now).value().response.status == 413);
  body = "p=" + placeholder();
  CHECK_FALSE(exchange.fill_form(request, body, vm.now));
  CHECK(exchange.event().credential == "credential.api");
  CHECK(request.find("expect") == nullptr);

  body = "p=" + placeholder();
  auto over_http = std::get<Exchange>(vm.inspector.inspect(plain, {.port = 80}, vm.now));
  CHECK_THAT(over_http.fill_form(plain, body, vm.now).value().response.reason, contains("only over HTTPS"));
}

TEST_CASE("new terms end the exchanges that they forbid, and no others") {
  TestVm vm;
  HttpHead first = request_of("GET /a");
  HttpHead second = request_of("GET /a", {{"host", "other.test"}});
  const Exchange injected = vm.open(first);
  const Exchange unmasked = vm.open(second);
  const auto allowed_under = [&](wire::Terms terms) {
    vm.inspector.set_terms(std::move(terms));
    return std::pair(injected.still_allowed(), unmasked.still_allowed());
  };
  const policy::Rule good = with_credential(rule_for("good.test"));
  CHECK(allowed_under(terms_of({good, rule_for("other.test")}, "replaced-value")) == std::pair(true, true));
  CHECK(allowed_under(terms_of({good, rule_for("other.test")}, "")) == std::pair(false, true));
  CHECK(allowed_under(terms_of({rule_for("*")})) == std::pair(false, true));
  CHECK(allowed_under(terms_of({good, rule_for("other.test", {}, "/b")})) == std::pair(true, false));
  CHECK(allowed_under(terms_of({good, with_credential(rule_for("other.test"))})) == std::pair(true, false));
}

}  // namespace
}  // namespace space::inspection
