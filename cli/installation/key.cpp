#include "cli/installation/key.hpp"

#include <fmt/core.h>

#include "cli/stack/home.hpp"
#include "cli/terminal.hpp"
#include "planner/manifest/encoding.hpp"
#include "support/base/program.hpp"

namespace space::cli {
namespace {

using crypto::SealingKey;

constexpr const char* kSetting = "SPACE_CREDENTIAL_KEY";

SealingKey parse_key(const std::string& text, const std::string& place) {
  try {
    return SealingKey::parse(planner::decode_text(text));
  } catch (const Error&) {
    throw Error("bad_key", fmt::format("{} is not a key of 64 hexadecimal digits", place),
                "nothing is lost: put the right key back; for a new installation, `openssl rand -hex 32` makes one");
  }
}

std::optional<SealingKey> read_key(const Home& home) {
  const auto text = read_file_if_present(home.credential_key());
  return text ? std::optional(parse_key(*text, home.credential_key())) : std::nullopt;
}

SealingKey make_key(const Home& home) {
  const Fd lock = home.lock();
  if (auto made_meanwhile = read_key(home)) return std::move(*made_meanwhile);
  SealingKey key = SealingKey::generate();
  replace_file(home.credential_key(), key.text().reveal() + '\n');
  tell(
      fmt::format("Made the key that seals this installation's credentials. Keep a copy of {}, apart from the "
                  "database's backups.",
                  home.credential_key().string()));
  return key;
}

}  // namespace

planner::KeySource installation_key() {
  if (const auto given = setting(kSetting)) {
    const auto key = [parsed = parse_key(*given, kSetting)] { return parsed; };
    return {kSetting, key, key};
  }
  const Home home = Home::find();
  return {home.credential_key(), [home] { return read_key(home); }, [home] { return make_key(home); }};
}

}  // namespace space::cli
