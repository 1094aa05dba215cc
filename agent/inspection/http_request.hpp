#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "agent/inspection/http_message.hpp"

namespace space::inspection {

// The canonical host of a request that came to `port`. A request is refused if a server could take it to be for
// another host, or to end at another byte. One that passes is changed into the form in which it may be sent on:
// with that spelling of its host, and with no offer to switch protocols other than to WebSocket.
std::variant<std::string, HttpRefusal> vet_request(HttpHead& request, uint16_t port);

// Whether a request offers, or a response accepts, the switch to WebSocket.
bool upgrades_to_websocket(const HttpHead& head);

}  // namespace space::inspection
