#include <fmt/core.h>

#include "support/crypto/hash.hpp"
#include "tests/e2e/injection/echo_site.hpp"
#include "tests/e2e/network/stand_in.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using policy::CredentialForm;

// NOLINTNEXTLINE(modernize-use-string-view): the tests join it to other text
std::string token() { return "tok_9fQ2xLm47RbZ0pWc81Kd"; }
std::string masked_header() { return "Bearer " + std::string(token().size(), '*'); }

policy::Rule injecting(std::string_view path, CredentialForm as = CredentialForm::kHeader) {
  policy::Rule result = rule("good.test", {8081, 8443, 8444});
  result.paths = {policy::PathPattern::parse(path)};
  result.credential = "credential.api";
  result.as = as;
  return result;
}

struct Scene {
  // The guest may reach both sites, and `with_credential` says where it has the credential.
  void allow(policy::Rule with_credential, wire::Grant given = grant("credential.api", token())) {
    const Policies policies =
        allowing({std::move(with_credential), rule("good.test", {8081, 8443, 8444}), rule("other.test", {8443})});
    node.networks->enforce(guest.with(policies, {std::move(given)}));
  }

  Node node;
  EchoSite site{node.world};
  StandIn guest{"dev"};
};

TEST_CASE("curl's requests get the credential only where its rule says") {
  Scene scene;
  scene.allow(injecting("/api/**"));
  const auto curl = [&](const std::string& arguments) {
    return scene.guest.curl("-H 'Authorization: Bearer placeholder-api' " + arguments);
  };

  CHECK(curl("-H 'Connection: Authorization' https://good.test:8443/api/a") == "you sent " + masked_header() + "\n");
  CHECK(curl("-w '%{http_version}' https://good.test:8444/api/a") == "you sent " + masked_header() + "\n2");
  CHECK(scene.site.log() ==
        fmt::format("ready\nGET good.test:8443/api/a with Bearer {0}\nGET good.test:8444/api/a with Bearer {0}\n",
                    token()));

  const size_t seen = scene.site.log().size();
  CHECK(curl("https://good.test:8443/a") == "you sent Bearer placeholder-api\n");
  CHECK(curl("https://other.test:8443/api/a") == "you sent Bearer placeholder-api\n");
  CHECK_THAT(curl("http://good.test:8081/api/a"), contains("credential.api is sent only over HTTPS"));
  CHECK_THAT(curl("-X TRACE https://good.test:8443/api/a"), contains("a method that echoes it"));
  CHECK_THAT(curl("-H 'Host: other.test:8443' https://good.test:8443/api/a"), contains("its TLS connection is for"));
  scene.allow(injecting("/api/**"), grant("credential.api", ""));
  CHECK_THAT(curl("-i https://good.test:8443/api/a"), contains(" 403 ") && contains("credential.api has no value"));
  CHECK_THAT(scene.site.log().substr(seen), !contains(token()));
  CHECK_THAT(scene.node.gateway_log(), !contains(token()));
}

TEST_CASE("a site's echo of a credential is masked, however it is sent") {
  Scene scene;
  scene.allow(injecting("/**"));
  for (const int port : {8443, 8444}) {
    INFO(port);
    const auto curl = [&](const std::string& how, const std::string& flags = "") {
      return scene.guest.curl(fmt::format("{} https://good.test:{}/{}", flags, port, how));
    };
    for (const std::string how : {"plain", "split", "gzip", "deflate", "br", "zstd"}) {
      INFO(how);
      CHECK(curl(how, "--compressed") == "you sent " + masked_header() + "\n");
    }
    CHECK_THAT(curl("head", "-i"), contains(": " + masked_header()) && !contains(token()));
    CHECK_THAT(curl("split", "-i --raw"), !contains(token()));
    CHECK(curl("base64") == "eW91IHNlbnQgQmVhcmVyI" + std::string(33, '*') + "o=");
    CHECK(curl("range", "-r 13-19") == "er ****");
    CHECK_THAT(curl("rot13", "-i"), contains(" 502 ") && contains("cannot be masked") && !contains(token()));
    // The site never ends this stream, so the event must come by itself.
    CHECK_THAT(scene.guest.shell(fmt::format(R"(
    pipe=$(mktemp -u); mkfifo $pipe
    curl -sSN https://good.test:{}/events >$pipe &
    head -n 1 $pipe; kill $!; rm $pipe)",
                                             port)),
               contains("data: you sent " + masked_header() + "\n"));
  }
  CHECK_THAT(scene.guest.shell(R"(
    printf 'GET /websocket HTTP/1.1\r\nHost: good.test:8443\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n' |
      openssl s_client -quiet -connect good.test:8443)"),
             contains(" 101 ") && contains(std::string(token().size(), '*') + "\n\x88") && !contains("tok_"));
}

TEST_CASE("git clones and pushes with a password that it does not have") {
  Scene scene;
  wire::Grant given = grant("credential.api", token());
  given.use.user = "robot";
  scene.allow(injecting("/git/ours.git/**", CredentialForm::kBasic), given);

  const std::string output = scene.guest.shell(fmt::format(R"(
    export HOME={0} GIT_TERMINAL_PROMPT=0; mkdir $HOME; cd
    git init -q --bare -b main ours.git; git init -q --bare theirs.git; git init -q -b main work
    head -c 300000 /dev/urandom >work/data; git -C work add data
    git -C work -c user.name=test -c user.email=test@example.com commit -q -m first
    git -C work push -q https://good.test:8443/git/ours.git main
    git clone -q https://good.test:8443/git/ours.git copy && cmp work/data copy/data && echo same
    git clone -q https://good.test:8443/git/theirs.git)",
                                                           scene.site.repositories().string()));
  CHECK(output.starts_with("same\n"));
  CHECK_THAT(output, contains("could not read Username"));
  CHECK_THAT(scene.site.log(), contains("git-upload-pack with Basic " + crypto::to_base64("robot:" + token())));
}

TEST_CASE("sandboxes that use up a credential's rate get 429 with Retry-After") {
  Scene scene;
  wire::Grant given = grant("credential.api", token());
  given.use.rate_limit = policy::Rate{.count = 2, .seconds = 3600};
  scene.allow(injecting("/api/**"), given);
  const StandIn sibling("sibling");
  scene.node.networks->enforce(sibling.with(allowing({injecting("/api/**")}), {given}));

  CHECK_THAT(scene.guest.curl("https://good.test:8443/api/1"), contains("you sent"));
  CHECK_THAT(sibling.curl("https://good.test:8443/api/2"), contains("you sent"));
  CHECK_THAT(scene.guest.curl("-i https://good.test:8443/api/3"),
             contains(" 429 ") && contains("Retry-After: 1") && contains("credential.api is limited to"));
  CHECK_THAT(sibling.curl("-i https://good.test:8444/api/3"), contains("HTTP/2 429") && contains("retry-after: 1"));
  CHECK_THAT(scene.site.log(), !contains("/api/3"));
  CHECK_THAT(scene.guest.curl("https://good.test:8443/free"), contains("you sent nothing"));
}

TEST_CASE("a form gets its password in chunks, after 100 Continue, and in HTTP/2") {
  Scene scene;
  scene.allow(injecting("/session", CredentialForm::kForm));
  for (const std::string place : {"8443/session -H 'Transfer-Encoding: chunked'",
                                  "8443/session -H 'Expect: 100-continue' --expect100-timeout 600", "8444/session"}) {
    INFO(place);
    const size_t seen = scene.site.log().size();
    CHECK_THAT(scene.guest.curl("-i -d password=placeholder-api https://good.test:" + place), contains(" 303 "));
    CHECK_THAT(scene.site.log().substr(seen), contains("urlencoded with " + token() + "\n"));
  }
}

TEST_CASE("slow: Chromium logs in with a placeholder, at that origin alone") {
  if (!find_program("chromium") || !find_program("certutil")) {
    WARN("SKIPPED: this needs chromium, and certutil of libnss3-tools");
    return;
  }
  const std::string password = "c0rrect h\u00f6rse & \"<battery>\" 100%";
  Scene scene;
  scene.allow(injecting("/session", CredentialForm::kForm), grant("credential.api", password));
  const std::string pages = scene.guest.shell(
      fmt::format("python3 {0} {1} placeholder-api {2} '{2}?enctype=multipart/form-data' '{2}?script=1' "
                  "'{2}?action=https://other.test:8443/session' https://good.test:8444/login",
                  script("browser_login.py"), scene.node.root().string(), "https://good.test:8443/login"));

  INFO(pages);
  for (const std::string type : {"application/x-www-form-urlencoded", "multipart/form-data", "application/json"}) {
    CHECK_THAT(scene.site.log(), contains(fmt::format("login at good.test:8443 by {} with {}\n", type, password)));
  }
  CHECK_THAT(scene.site.log(), contains("good.test:8444 by application/x-www-form-urlencoded with " + password));
  CHECK_THAT(scene.site.log(), contains("other.test:8443 by application/x-www-form-urlencoded with placeholder-api\n"));
  CHECK_THAT(pages, contains("page: cookie session=opened, password ****") && !contains("c0rrect"));
}

}  // namespace
}  // namespace space::test
