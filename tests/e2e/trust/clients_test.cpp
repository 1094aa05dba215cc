#include <fmt/core.h>

#include "support/crypto/certificates.hpp"
#include "support/http/server.hpp"
#include "tests/e2e/harness/in_guest.hpp"
#include "tests/e2e/trust/fixtures.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

// Installing these in an emulated guest would take most of an hour, so they are only unpacked, and Python's are
// compiled beforehand. That leaves the image with no bundle, as before ca-certificates is set up.
constexpr const char* kMakeImage = R"(
mmdebstrap --quiet --variant=extract --aptopt='Acquire::Retries 0' \
  --include=apt,base-files,base-passwd,coreutils,curl,dash,debianutils,dpkg,findutils,git,grep,npm,python3-pip,python3-requests,sed \
  bookworm root || exit 3
cp root/usr/share/base-passwd/passwd.master root/etc/passwd
cp root/usr/share/base-passwd/group.master root/etc/group
rm -rf root/usr/share/doc root/usr/share/man root/usr/share/locale root/usr/include root/usr/share/perl
chroot root python3 -m compileall -q /usr/lib/python3.11 /usr/lib/python3 >/dev/null || true
tar -cf "$1" -C root .
rm -rf root)";

// What the package's own set-up does, for one public root.
constexpr const char* kSetUpCertificates = R"(
cd /usr/share/ca-certificates
ls mozilla/* | head -n 1 >/etc/ca-certificates.conf
update-ca-certificates --fresh >/dev/null 2>&1)";

http::Route page(std::string path, const char* type, const char* body) {
  return {"GET", std::move(path), [=](http::Exchange& exchange) { exchange.reply(200, type, body); }};
}

std::vector<http::Route> site() {
  return {page("/", "text/plain", "hello\n"),
          page("/repo.git/info/refs", "text/plain", "1111111111111111111111111111111111111111\trefs/heads/main\n"),
          page("/repo.git/HEAD", "text/plain", "ref: refs/heads/main\n"),
          page("/simple/widget/", "text/html", R"(<a href="widget-1.2.3.tar.gz">widget-1.2.3.tar.gz</a>)"),
          page("/widget", "application/json", R"({"name": "widget", "dist-tags": {"latest": "1.2.3"},
                                                  "versions": {"1.2.3": {"name": "widget", "version": "1.2.3"}}})")};
}

TEST_CASE("slow: on Debian curl, git, apt, pip, npm, Node and requests all use TLS with no setting") {
  const Home home;
  const Finished made =
      run({.argv = {"sh", "-ec", kMakeImage, "sh", home.fleet() / "debian.tar"}, .cwd = home.scratch()}, 1h);
  if (made.exit_code == 3) {
    WARN("SKIPPED: Debian cannot be downloaded from here: " << made.err);
    return;
  }
  REQUIRE(made.exit_code == 0);

  const crypto::Certified authority = crypto::make_authority("the site's authority", 24h);
  const crypto::Certified own = crypto::issue_certificate(authority, {.name = "site.test", .hosts = {"site.test"}});
  const http::Server server({.tls = http::Tls{.certificate = own.certificate, .key = own.key}}, site());
  home.write("site.pem", authority.certificate);
  home.write("set-up", kSetUpCertificates);
  home.apply(fmt::format(R"(
    egress: {{web: {{allow: [{{host: site.test, port: 443, upstream: "127.0.0.1:{}", ca: site.pem}}]}}}}
    templates:
      debian:
        from: {{archive: debian.tar}}
        memory: 768MiB
        egress: web
        files: {{/set-up: {{source: set-up}}}}
        run: ["curl -fsS https://site.test/", sh -e /set-up, "env -i curl -fsS https://site.test/"]
    sandboxes:
      open: {{template: debian, egress: web}}
      closed: {{template: debian}})",
                         server.port()));

  const std::string count_roots = "grep -c BEGIN /etc/ssl/certs/ca-certificates.crt";
  CHECK(printed_in(home, "closed",
                   count_roots + "; find /etc /usr/local -name 'space-root*' -o -lname '*space-root*'") == "1\n");
  CHECK(printed_in(home, "open", count_roots) == "2\n");

  // GnuTLS, too, finds its way from an earlier root.
  printed_in(home, "open", "cp $NODE_EXTRA_CA_CERTS /earlier.crt");
  home.checked({"ca", "rotate"});
  const std::string gnutls_client = "git ls-remote https://site.test/repo.git";
  CHECK_THAT(printed_in(home, "open", "GIT_SSL_CAPATH=/srv GIT_SSL_CAINFO=/earlier.crt " + gnutls_client),
             contains("refs/heads/main"));

  CHECK(printed_in(home, "open", "sh -e /set-up; " + count_roots) == "2\n");
  CHECK(printed_in(home, "open", "curl -sS https://site.test/") == "hello\n");
  CHECK_THAT(printed_in(home, "open", gnutls_client), contains("refs/heads/main"));
  CHECK_THAT(
      printed_in(home, "open", "/usr/lib/apt/apt-helper download-file https://site.test/ /tmp/page && cat /tmp/page"),
      contains("hello\n"));
  CHECK(printed_in(home, "open",
                   R"sh(python3 -c "import requests; print(requests.get('https://site.test/').text, end='')")sh") ==
        "hello\n");
  CHECK(printed_in(home, "open",
                   R"sh(node -e "https.get('https://site.test/', reply => reply.pipe(process.stdout))")sh") ==
        "hello\n");
  CHECK_THAT(printed_in(home, "open", "pip index versions widget --index-url https://site.test/simple"),
             contains("widget (1.2.3)"));
  CHECK_THAT(printed_in(home, "open", "npm view widget version --no-update-notifier --registry https://site.test/"),
             contains("1.2.3\n"));
}

}  // namespace
}  // namespace space::test
