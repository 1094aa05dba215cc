#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// What the two services, the agent and the server, need in order to listen.
namespace space::cli {

struct ListenAddress {
  // Reads ADDRESS:PORT, with brackets around an IPv6 address. Throws "usage", which calls the text `name`.
  static ListenAddress parse(const std::string& text, std::string_view name);

  std::string text() const;

  std::string address;
  uint16_t port = 0;
};

// Each client takes descriptors, and the usual soft limit is 1,024.
void allow_many_descriptors();

}  // namespace space::cli
