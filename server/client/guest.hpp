#pragma once

#include <string>

#include "agent/wire/exec.hpp"
#include "server/client/client.hpp"

// A sandbox's guest, through a server.
namespace space::server {

// These two throw "not_found". The first only checks that the token sees it.
void require_sandbox(const Client& client, const std::string& id);
std::string id_of_sandbox(const Client& client, const std::string& fleet, const std::string& address);

// As wire::call_over_http().
wire::CallDaemon call_through_server(const Client& client, const std::string& sandbox_id);
// The end of its console, as the guest wrote it.
std::string fetch_console(const Client& client, const std::string& sandbox_id);

}  // namespace space::server
