#pragma once

#include <optional>
#include <string>

#include "agent/inspection/http_message.hpp"
#include "agent/inspection/inspection.hpp"

// What holds for every message, whatever the policy says.
namespace space::inspection {

// Refuses a request that a server could take to be for another host, or to end at another byte. One that passes has
// the canonical spelling of its host, and no field that is meant for the gateway or that names another host.
// `host` is set as soon as it is known.
std::optional<HttpRefusal> vet_request(HttpHead& request, const Arrival& arrival, std::string& host);

// Why a response cannot be sent on. One that passes has no field that is meant for the gateway.
std::optional<std::string_view> vet_response(HttpHead& response, bool offered_websocket);

// Whether a server behind CGI would take `name` for `lower`: it reads "_" and "." as "-".
bool is_alias(std::string_view name, std::string_view lower);

// The value of Content-Type in lower case, without its parameters.
std::string media_type(const HttpHead& head);

}  // namespace space::inspection
