#include "server/client/guest.hpp"

#include <fmt/core.h>

#include "agent/wire/exec_client.hpp"
#include "support/base/text.hpp"

namespace space::server {
namespace {

std::string path_of(const std::string& sandbox_id) { return "/v1/sandboxes/" + http::percent_encode(sandbox_id); }

}  // namespace

void require_sandbox(const Client& client, const std::string& id) { client.call("GET", path_of(id)); }

std::string id_of_sandbox(const Client& client, const std::string& fleet, const std::string& address) {
  const Json page = client.call("GET", fmt::format("/v1/sandboxes?fleet={}&address={}", http::percent_encode(fleet),
                                                   http::percent_encode(address)));
  if (page["items"].items().empty()) {
    throw Error("not_found", fmt::format("the fleet {} has no sandbox {}", fleet, printable(address)),
                "`space ls` lists its sandboxes");
  }
  return page["items"].items()[0]["id"].as_string();
}

wire::CallDaemon call_through_server(const Client& client, const std::string& sandbox_id) {
  return wire::call_over_http([client](const http::Request& request) { return client.send(request); },
                              path_of(sandbox_id) + "/channel");
}

std::string fetch_console(const Client& client, const std::string& sandbox_id) {
  return client.send({.target = path_of(sandbox_id) + "/console"}).checked().body;
}

}  // namespace space::server
