#include "tests/e2e/credentials/fixtures.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "support/base/text.hpp"
#include "support/base/undo.hpp"
#include "support/http/server.hpp"
#include "tests/e2e/harness/vault_program.hpp"

namespace space::test {
namespace {

std::string stderr_of(const Finished& run) {
  INFO(run.out << run.err);
  REQUIRE(run.exit_code == 0);
  return run.err;
}

}  // namespace

Lines listed_values(const Home& home) {
  const Json listed = home.json({"credential", "ls"});
  Lines lines;
  for (const Json& value : listed.items()) {
    lines.push_back(fmt::format("{} {} {}{}", value["name"].as_string(),
                                value[value["holder"].is_null() ? "scope" : "holder"].as_string(),
                                value["status"].as_string(), value["declared"].as_bool() ? "" : "?"));
  }
  return lines;
}

std::string set_value(const Home& home, const std::string& value, Arguments arguments) {
  arguments.insert(arguments.begin(), {"credential", "set"});
  return stderr_of(home.space(arguments, value + "\n"));
}

std::string apply_again(const Home& home) { return stderr_of(home.space({"apply", "--auto-approve"})); }

bool TestVault::is_installed() { return has_vault(); }

TestVault::TestVault(bool with_tls) {
  // Vault does not say which port it got for port 0.
  const std::string place = fmt::format("127.0.0.1:{}", http::Server({}, {}).port());
  url_ = (with_tls ? "https://" : "http://") + place;
  const fs::path log = folder_.path() / "log";
  const Fd output = Fd::open(log, O_WRONLY | O_CREAT);
  write_file(folder_.path() / "settings.hcl", "disable_clustering = true\n");
  Spawn server{.argv = {vault_program().value(), "server", with_tls ? "-dev-tls" : "-dev", "-dev-no-store-token",
                        "-dev-listen-address=" + place, "-config=" + (folder_.path() / "settings.hcl").string()},
               .env = {{"VAULT_DEV_ROOT_TOKEN_ID", kRootToken}, {"HOME", folder_.path()}},
               .inherit_env = false,
               .out = output.get(),
               .err = output.get()};
  if (with_tls) server.argv.push_back("-dev-tls-cert-dir=" + folder_.path().string());
  process_ = Process::spawn(server);
  Undo stop([&] { process_->kill(); });
  wait_until("Vault's start",
             [&] { return !process_->alive() || read_file(log).find("Root Token:") != std::string::npos; });
  INFO(read_file(log));
  REQUIRE(process_->alive());
  run({"secrets", "enable", "-path=old", "-version=1", "kv"});
  stop.commit();
}

std::string TestVault::run(Arguments arguments, std::string_view input) const {
  arguments.insert(arguments.begin(), vault_program().value());
  Spawn command{.argv = std::move(arguments),
                .env = {{"VAULT_ADDR", url_}, {"VAULT_TOKEN", kRootToken}, {"HOME", folder_.path()}},
                .inherit_env = false};
  if (fs::exists(ca_file())) command.env["VAULT_CACERT"] = ca_file();
  return std::string(trim(run_checked(command, 120s, input)));
}

}  // namespace space::test
