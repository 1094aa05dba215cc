#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace space::http {

// The URL of the proxy for a host, by https_proxy, http_proxy and no_proxy, in lower or upper case. Loopback has none.
std::optional<std::string> proxy_for(std::string_view scheme, std::string_view host, int port,
                                     const std::function<const char*(const char*)>& environment);

}  // namespace space::http
