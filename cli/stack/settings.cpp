#include "cli/stack/settings.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <map>
#include <memory>

#include "support/base/error.hpp"
#include "support/base/program.hpp"
#include "support/base/text.hpp"

namespace space::cli {
namespace {

// libpq's own message would quote the URL, password and all.
Error bad_database_url() {
  return {"bad_setting", "SPACE_DATABASE_URL is not a PostgreSQL URL",
          "write it as postgresql://USER:PASSWORD@HOST/DATABASE, with %40 for an @ and %2F for a / in the password"};
}

std::string without_password(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(PQconninfoParse(url.c_str(), nullptr),
                                                                               PQconninfoFree);
  if (!options) throw bad_database_url();
  std::map<std::string, std::string> parts;
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) parts[option->keyword] = option->val;
  }
  // A bare @ or / in a password spills the rest of it into these, which errors do show.
  if ((parts["host"] + parts["dbname"]).find('@') != std::string::npos ||
      parts["port"].find_first_not_of("0123456789,") != std::string::npos) {
    throw bad_database_url();
  }
  const std::string& host = parts["host"].empty() ? parts["hostaddr"] : parts["host"];
  return printable(fmt::format("postgresql://{}{}{}{}{}/{}", parts["user"], parts["user"].empty() ? "" : "@", host,
                               parts["port"].empty() ? "" : ":", parts["port"], parts["dbname"]));
}

}  // namespace

std::optional<std::string> accelerator_setting() {
  auto accelerator = setting("SPACE_ACCEL");
  if (!accelerator || accelerator == "kvm" || accelerator == "tcg" || accelerator == "none") return accelerator;
  throw Error("bad_setting", fmt::format("SPACE_ACCEL is `{}`", *accelerator),
              "set it to kvm, tcg or none, or unset it to use KVM where it works");
}

std::optional<Bytes> store_size_setting() {
  const auto size = setting("SPACE_STORE_SIZE");
  if (!size) return std::nullopt;
  try {
    return Bytes::parse(*size);
  } catch (const Error& error) {
    throw Error("bad_setting", "SPACE_STORE_SIZE: " + error.cause(), "write a size such as 50GiB");
  }
}

std::optional<Duration> keep_disks_setting() {
  const auto time = setting("SPACE_KEEP_DISKS");
  if (!time) return std::nullopt;
  try {
    return parse_duration(*time);
  } catch (const Error& error) {
    throw Error("bad_setting", "SPACE_KEEP_DISKS: " + error.cause(), "write a time such as 7d, or 0 to keep none");
  }
}

std::optional<DatabaseSetting> database_setting() {
  const auto url = setting("SPACE_DATABASE_URL");
  if (!url) return std::nullopt;
  return DatabaseSetting{.url = *url, .shown = without_password(*url)};
}

void refuse_server_setting() {
  // An empty one of these two also shows a pipeline that meant to reach a server.
  setting("SPACE_TOKEN");
  setting("SPACE_CA");
  if (setting("SPACE_SERVER")) {
    throw Error("not_supported", "SPACE_SERVER is set, and this command cannot go through a server",
                "run it on the server's host, with SPACE_SERVER unset");
  }
}

}  // namespace space::cli
