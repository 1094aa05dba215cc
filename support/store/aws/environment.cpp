#include "support/store/aws/environment.hpp"

#include <array>
#include <cstdlib>
#include <filesystem>
#include <string_view>

namespace space::aws {
namespace {

constexpr std::array kSettings{"AWS_ACCESS_KEY_ID",
                               "AWS_SECRET_ACCESS_KEY",
                               "AWS_SESSION_TOKEN",
                               "AWS_PROFILE",
                               "AWS_SHARED_CREDENTIALS_FILE",
                               "AWS_CONFIG_FILE",
                               "AWS_ROLE_ARN",
                               "AWS_ROLE_SESSION_NAME",
                               "AWS_WEB_IDENTITY_TOKEN_FILE",
                               "AWS_ENDPOINT_URL_STS",
                               "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
                               "AWS_CONTAINER_CREDENTIALS_FULL_URI",
                               "AWS_CONTAINER_AUTHORIZATION_TOKEN",
                               "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
                               "AWS_EC2_METADATA_DISABLED",
                               "AWS_EC2_METADATA_SERVICE_ENDPOINT"};

}  // namespace

Environment environment() {
  Environment found;
  for (const char* name : kSettings) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') found.emplace(name, value);
  }
  const char* home = std::getenv("HOME");
  if (home != nullptr) {
    found.emplace("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials");
    found.emplace("AWS_CONFIG_FILE", "~/.aws/config");
  }
  for (auto& [name, value] : found) {
    if (!name.ends_with("_FILE")) continue;
    if (home != nullptr && value.starts_with("~/")) value.replace(0, 1, home);
    value = std::filesystem::absolute(value);
  }
  return found;
}

}  // namespace space::aws
