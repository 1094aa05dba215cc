#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Each port of a sandbox has the host name PORT-ID.DOMAIN. A domain may end in the :PORT at which clients reach it.
namespace space::server::e2b {

struct SandboxPort {
  std::string sandbox_id;
  uint16_t port = 0;
};

// Without its :PORT.
std::string_view name_of_domain(std::string_view domain);
// Its :PORT, or 443.
uint16_t port_of_domain(std::string_view domain);
// Whether it is a name in lower case, of two labels or more as wildcard certificates need, with room for one more.
bool is_domain(std::string_view domain);

// `host` is a request's Host, whose own :PORT does not count.
std::optional<SandboxPort> parse_host(std::string_view host, std::string_view domain);
// The mask with each ${PORT} filled in.
std::string masked_host(std::string mask, uint16_t port);

}  // namespace space::server::e2b
