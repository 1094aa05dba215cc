#include <fmt/core.h>

#include "tests/e2e/harness/in_guest.hpp"
#include "tests/e2e/network/world.hpp"
#include "tests/e2e/trust/fixtures.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {
namespace {

constexpr const char* kTiny = "templates: {tiny: {from: {builtin: busybox}, memory: 256MiB}}\n";
constexpr const char* kServed = "site serves good.test/\n";
constexpr const char* kShowBundle = "cat $SSL_CERT_FILE";

TEST_CASE("builds and sandboxes trust the root, and its rotation breaks none that runs, is paused or is stopped") {
  const World world;
  const Home home;
  write_tls_tools(home);
  const auto apply = [&](std::string_view paused, std::string_view stopped, std::string_view late) {
    home.apply(fmt::format(R"(
      egress: {{web: {{allow: [good.test]}}}}
      templates:
        tools:
          from: {{builtin: busybox}}
          memory: 256MiB
          egress: web
          files: {{/tools.tar: {{source: tools.tar}}, /fetch: {{source: fetch}}}}
          run: [tar -xf /tools.tar -C /, sh /fetch >/fetched]
      sandboxes:
        running: {{template: tools, egress: web}}
        paused: {{template: tools, egress: web, state: {}}}
        stopped: {{template: tools, egress: web, state: {}}}
        late: {{template: tools{}}})",
                           paused, stopped, late));
  };
  apply("running", "running", "");
  const std::string first = root_of(home);
  CHECK_THAT(printed_in(home, "late", "cat /fetched"), contains(kServed) && contains("space intermediate"));
  CHECK(printed_in(home, "late", "env | grep CERT; find /etc /usr/local /run -name '*.crt'").empty());
  // The copy stands for a program that has read its roots and runs on.
  for (const char* name : {"running", "paused", "stopped"}) {
    CHECK_THAT(printed_in(home, name, "cp $SSL_CERT_FILE /first.pem; sh /fetch"), contains(kServed));
  }
  CHECK_THAT(printed_in(home, "running", "SSL_CERT_FILE=/dev/null sh /fetch"), !contains(kServed));

  apply("paused", "stopped", "");
  home.checked({"ca", "rotate"});
  home.kill_agent();
  const Json rotated = home.json({"ca", "rotate"});
  CHECK(rotated["earlier_roots"] == 2);
  const std::string last = root_of(home);
  CHECK(rotated["certificate"] == last);
  CHECK(last != first);
  CHECK(home.space({"drift"}).exit_code == 0);

  apply("running", "running", ", egress: web");
  for (const char* name : {"running", "paused", "stopped", "late"}) {
    INFO(name);
    CHECK(printed_in(home, name, "cat $SSL_CERT_FILE $NODE_EXTRA_CA_CERTS") == last + last);
    CHECK_THAT(printed_in(home, name, "sh /fetch"), contains(kServed));
  }
  for (const char* name : {"running", "paused", "stopped"}) {
    CHECK_THAT(printed_in(home, name, "SSL_CERT_FILE=/first.pem sh /fetch"), contains(kServed));
  }
}

TEST_CASE("the root joins each kind of system bundle, and a sandbox's variables follow its policies with no reboot") {
  const Home home;
  const auto apply = [&](std::string_view rule) {
    home.apply(fmt::format(R"({}
credentials: {{api: {{placeholder_env: API_TOKEN, placeholder: a-stand-in-for-the-token}}}}
egress: {{web: {{allow: [{}]}}}}
sandboxes: {{dev: {{template: tiny, egress: web, env: {{PIP_CERT: /mine}}}}}})",
                           kTiny, rule));
  };
  apply("good.test");
  const Json pid = home.sandbox("sandbox.dev")["pid"];
  CHECK(printed_in(home, "dev", "echo $PIP_CERT $API_TOKEN") == "/mine\n");
  CHECK(printed_in(home, "dev", "cat /etc/ssl/certs/ca-certificates.crt") == root_of(home));
  apply("{host: good.test, credential: api}");
  CHECK(printed_in(home, "dev", "echo $API_TOKEN") == "a-stand-in-for-the-token\n");

  // An image with no roots could not check a server whose TLS is passed through.
  apply("{host: good.test, protocol: passthrough}");
  CHECK_THAT(printed_in(home, "dev", kShowBundle),
             contains(root_of(home)) && contains(read_file("/etc/ssl/certs/ca-certificates.crt")));
  CHECK(printed_in(home, "dev", "echo $API_TOKEN") == "\n");
  CHECK(home.sandbox("sandbox.dev")["pid"] == pid);

  const auto check_layout = [&](const std::string& bundle, const std::string& link, const std::string& anchors) {
    INFO(bundle);
    CHECK(printed_in(home, "dev",
                     fmt::format("rm -r /etc/ssl; mkdir -p /etc/ssl $(dirname {0}) $(dirname {1}); ln -s {0} {1}; "
                                 "printf -- '-----BEGIN its own' >{0}",
                                 bundle, link))
              .empty());
    const std::string root = home.json({"ca", "rotate"})["certificate"].as_string();
    CHECK(printed_in(home, "dev", kShowBundle) == "-----BEGIN its own\n" + root);
    CHECK(printed_in(home, "dev", fmt::format("[ -L {0} ] && cmp {0} $SSL_CERT_FILE && cat {1}/*", link, anchors)) ==
          root);
  };
  check_layout("/etc/ssl/certs/ca-certificates.crt", "/etc/ssl/cert.pem", "/usr/local/share/ca-certificates");
  check_layout("/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/pki/tls/certs/ca-bundle.crt",
               "/etc/pki/ca-trust/source/anchors");

  // As the agent does for a guest whose daemon is too old for the task.
  home.checked({"cp", build_folder() / "lib/space/space-daemon", "sandbox.dev:/run/space/lent-daemon"});
  CHECK(printed_in(home, "dev",
                   "/run/space/lent-daemon task.trust 'lent\n'; cat $SSL_CERT_FILE; ls /run/space | grep lent") ==
        "-----BEGIN its own\nlent\n");
}

TEST_CASE("slow: a guest that stalls or refuses the root holds up no tightening and no other sandbox") {
  const World world;
  const Home home;
  const auto apply = [&](std::string_view hosts) {
    home.apply(
        fmt::format("{}egress: {{web: {{allow: [{}]}}}}\nsandboxes: {{dev: {{count: 2, template: tiny, egress: web}}}}",
                    kTiny, hosts));
  };
  apply("good.test, other.test");
  // Its disk takes no write until it has lost other.test.
  printed_in(home, "dev[0]", R"(setsid sh -c 'fsfreeze --freeze /
    while wget -q -O- http://other.test/frozen; do sleep 0.5; done
    fsfreeze --unfreeze /' >/dev/null 2>&1 &)");
  wait_until("the guest to freeze its disk", [&] { return world.site_log().find("/frozen") != std::string::npos; });

  const std::string root = home.json({"ca", "rotate"})["certificate"].as_string();
  CHECK(printed_in(home, "dev[1]", kShowBundle) == root);
  apply("good.test");
  wait_until("the guest to take the root", [&] { return printed_in(home, "dev[0]", kShowBundle) == root; });

  printed_in(home, "dev[1]", "rm -r /etc/ssl; touch /etc/ssl");
  home.checked({"ca", "rotate"});
  CHECK(printed_in(home, "dev[1]", "wget -q -O- http://good.test/") == kServed);
  CHECK_THAT(home.agent_log(), contains("has not taken the node's root"));
}

TEST_CASE("a node that boots nothing has a root too, and a home with no node says so") {
  const Home home(Environment{{"SPACE_ACCEL", "none"}});
  CHECK_THAT(home.space({"ca", "show"}).err, contains("the agent of node local is not running"));
  home.apply(kTiny);
  const std::string fingerprint = home.json({"ca", "show"})["fingerprint"].as_string();
  CHECK_THAT(home.checked({"ca", "show"}), contains(fingerprint) && !contains("PRIVATE"));
  home.checked({"local", "down"});
  CHECK(home.json({"ca", "show"})["fingerprint"] == fingerprint);
  CHECK_THAT(home.checked({"ca", "rotate"}), !contains(fingerprint));
}

}  // namespace
}  // namespace space::test
