#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "server/api/routes.hpp"

namespace space::server {

// One server-sent event. Its data is an object on one line, which gains `type` as a copy of the event's name. An empty
// `id` is left out.
std::string event_text(std::string_view type, Json data, std::string_view id = {});

// Begins a reply of server-sent events, and sends what `next` adds to its text until it returns false. Where it adds
// nothing, a comment shows that the stream is alive. An Error that it throws becomes the last event.
void stream_events(const Request& request, http::Exchange& exchange, const std::function<bool(std::string&)>& next);

}  // namespace space::server
