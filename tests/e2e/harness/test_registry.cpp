#include "tests/e2e/harness/test_registry.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "support/base/text.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {
namespace {

constexpr const char* kPasswordFile = "ann:$2b$04$fuF3riq9wkUrVU/b/ADhheR6o6IfG75fb2D8VnGmkmI8BoadStDNK\n";
constexpr const char* kConfig = R"(
version: 0.1
http: {{addr: "127.0.0.1:0"}}
storage: {{filesystem: {{rootdirectory: {0}/storage}}}}
middleware: {{storage: [{{name: redirect, options: {{baseurl: "{1}"}}}}]}}
)";
constexpr const char* kTokenLogin =
    R"(auth: {{token: {{realm: "{1}/token", service: tests, issuer: tests, rootcertbundle: {0}/certificate.pem}}}})";
constexpr const char* kBasicLogin = "auth: {{htpasswd: {{realm: tests, path: {0}/passwords}}}}";

Process spawn_logging(std::vector<std::string> argv, const fs::path& log) {
  const Fd output = Fd::open(log, O_WRONLY | O_CREAT);
  return Process::spawn({.argv = std::move(argv), .out = output.get(), .err = output.get()});
}

}  // namespace

std::string wait_for_text(const fs::path& file, const std::string& before, char after) {
  std::string found;
  wait_until("a port is in " + file.string(), [&] {
    const std::string text = read_file_if_present(file).value_or("");
    const size_t start = text.find(before);
    const size_t end = text.find(after, start);
    if (end != std::string::npos) found = text.substr(start + before.size(), end - start - before.size());
    return !found.empty();
  });
  return found;
}

Service::Service(std::vector<std::string> argv, const fs::path& log) : process_(spawn_logging(std::move(argv), log)) {}

TestRegistry::TestRegistry(Login login) {
  const fs::path& folder = folder_.path();
  run_checked({.argv = {"openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=tests", "-keyout",
                        "key.pem", "-out", "certificate.pem"},
               .cwd = folder},
              120s);
  write_file(folder / "passwords", kPasswordFile);
  spoil_downloads("");
  using Argv = std::vector<std::string>;
  services_.emplace(Argv{"python3", source_folder() / "tests/e2e/harness/registry_services.py", folder},
                    folder / "services.log");
  const std::string services = "http://127.0.0.1:" + wait_for_text(folder / "port", "", '\n');

  const std::string config = std::string(kConfig) + (login == Login::kToken ? kTokenLogin : kBasicLogin);
  write_file(folder / "config.yml", fmt::format(fmt::runtime(config), folder.string(), services));
  registry_.emplace(Argv{"docker-registry", "serve", folder / "config.yml"}, folder / "registry.log");
  host_ = wait_for_text(folder / "registry.log", "listening on ", '"');
}

std::string TestRegistry::push(const fs::path& layout, const std::string& tag, const std::string& name,
                               const std::string& format) const {
  std::string reference = host_ + "/" + name;
  run_checked({.argv = {"skopeo", "--insecure-policy", "copy", "--all", "--format", format, "--dest-tls-verify=false",
                        "--dest-creds", "ann:right-password", fmt::format("oci:{}:{}", layout.string(), tag),
                        "docker://" + reference}},
              180s);
  return reference;
}

}  // namespace space::test
