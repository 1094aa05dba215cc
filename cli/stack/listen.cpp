#include "cli/stack/listen.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <utility>

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::cli {

ListenAddress ListenAddress::parse(const std::string& text, std::string_view name) {
  const size_t colon = text.rfind(':');
  const int64_t port = colon == std::string::npos ? -1 : parse_integer(text.substr(colon + 1)).value_or(-1);
  if (!std::in_range<uint16_t>(port) || colon == 0) {
    throw Error("usage", fmt::format("{} is `{}`", name, text), "write ADDRESS:PORT, such as 127.0.0.1:7443");
  }
  std::string address = text.substr(0, colon);
  if (address.starts_with('[') && address.ends_with(']')) address = address.substr(1, address.size() - 2);
  return {.address = address, .port = static_cast<uint16_t>(port)};
}

std::string ListenAddress::text() const {
  return fmt::format("{}:{}", address.find(':') == std::string::npos ? address : "[" + address + "]", port);
}

void allow_many_descriptors() {
  rlimit limit{};
  check_errno(getrlimit(RLIMIT_NOFILE, &limit), "read the limit on descriptors");
  limit.rlim_cur = limit.rlim_max;
  check_errno(setrlimit(RLIMIT_NOFILE, &limit), "raise the limit on descriptors");
}

}  // namespace space::cli
