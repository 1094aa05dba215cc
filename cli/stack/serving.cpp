#include "cli/stack/serving.hpp"

#include <unistd.h>

#include <array>
#include <climits>
#include <memory>

#include "cli/installation/key.hpp"
#include "cli/stack/installation.hpp"
#include "cli/stack/local_agent.hpp"
#include "cli/stack/local_server.hpp"
#include "cli/stack/tls_files.hpp"
#include "cli/terminal.hpp"
#include "server/api/server.hpp"
#include "support/base/log_json.hpp"
#include "support/base/program.hpp"

namespace space::cli {
namespace {

constexpr Duration kRotationInterval = 10s;

// One of an earlier release, which that release's command may have started, would pass over parts of our goals.
std::vector<wire::Endpoint> locate_agent(const Home& home) {
  const auto agent = running_agent(home);
  return {agent && !agent->is_outdated() ? endpoint_of(home, *agent) : wire::Endpoint{.name = "local"}};
}

http::Tls own_tls(const Home& home, const ListenAddress& listen) {
  std::array<char, HOST_NAME_MAX + 1> name{};
  check_errno(gethostname(name.data(), HOST_NAME_MAX), "read this machine's name");
  return issue_server_tls(home, {listen.address, name.data()});
}

std::unique_ptr<server::Server> start(const Home& home, const std::string& database_url, const ListenAddress& listen,
                                      std::optional<http::Tls> tls) {
  allow_many_descriptors();
  return std::make_unique<server::Server>(server::ServerOptions{.address = listen.address,
                                                                .port = listen.port,
                                                                .tls = tls ? std::move(*tls) : own_tls(home, listen),
                                                                .database_url = database_url,
                                                                .locate_nodes = [home] { return locate_agent(home); },
                                                                .keys = installation_key,
                                                                .home = home.path()});
}

void announce(const server::Server& server, ListenAddress listen, const std::string& setup) {
  listen.port = server.port();
  const ServerRecord record{.url = "https://" + listen.text(), .process = *identify_process(getpid()), .setup = setup};
  log::info("listening on {}", record.url);
  print(to_json(record).dump() + "\n");
}

uint16_t last_port(const Home& home) {
  const auto last = last_server(home);
  return last ? ListenAddress::parse(last->url, "the last server's URL").port : 0;
}

}  // namespace

void serve_in_foreground(const ListenAddress& listen, std::optional<http::Tls> tls) {
  log::use_json();
  const Installation installation = open_installation(Need::kServe);
  const std::stop_token stop = stop_on_signals();
  const auto server = start(Home::find(), installation.database_url, listen, std::move(tls));
  announce(*server, listen, "");
  while (!stop.stop_requested()) Deadline(1h, stop).pause(1h);
  log::info("shutting down");
}

void serve_for_stack() {
  log::use_json();
  const Home home = Home::find();
  const auto database_url = url_of_running_database(home);
  if (!database_url) throw Error("not_running", "the embedded database is not running");
  const std::stop_token stop = stop_on_signals();
  const auto chosen = listen_setting();
  const ListenAddress listen = chosen.value_or(ListenAddress{.address = "127.0.0.1", .port = last_port(home)});
  std::unique_ptr<server::Server> server;
  try {
    server = start(home, *database_url, listen, std::nullopt);
  } catch (const Error& error) {
    if (chosen || error.code() != "address_in_use") throw;
    server = start(home, *database_url, {.address = listen.address}, std::nullopt);
  }
  announce(*server, listen, setting(kSetupVariable).value_or(""));
  while (!stop.stop_requested()) {
    Deadline(kRotationInterval, stop).pause(kRotationInterval);
    try {
      ServiceLog::rotate_stderr(home.server_log());
    } catch (const std::exception& failure) {
      log::warning("{}", failure.what());
    }
  }
  log::info("shutting down");
}

}  // namespace space::cli
