#pragma once

#include <optional>
#include <string_view>

#include "support/base/embedded.hpp"

namespace space::server {

// The page may load and call this server alone, and no text can become markup or a script.
constexpr std::string_view kPagePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

struct Asset {
  std::string_view content_type;
  std::string_view text;
};

// The files of assets/. The build writes it.
EmbeddedFiles web_files();

std::optional<Asset> find_asset(std::string_view name);

}  // namespace space::server
