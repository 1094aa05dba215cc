#include "planner/manifest/lock_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "agent/wire/image_reference.hpp"
#include "planner/manifest/encoding.hpp"
#include "support/base/error.hpp"
#include "support/base/fd.hpp"
#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"

namespace space::planner {
namespace {

constexpr int64_t kVersion = 1;
constexpr size_t kLargestLockFile = 4 << 20;
constexpr const char* kMend = "restore it from git, or delete it and run `space init`, which pins everything anew";

[[noreturn]] void refuse(const std::string& cause, const std::string& remedy = kMend) {
  throw Error("bad_lock_file", cause, remedy);
}

bool is_conflict_marker(std::string_view line) {
  return line.starts_with("<<<<<<<") || line.starts_with("=======") || line.starts_with(">>>>>>>");
}

// From the end, since a path may have blanks in it.
std::string_view take_last_word(std::string_view& text) {
  const std::string_view word = text.substr(text.rfind(' ') + 1);
  text = trim(text.substr(0, text.size() - word.size()));
  return word;
}

void check_version(std::string_view line) {
  const auto version = line.starts_with("version ") ? parse_integer(trim(line.substr(8))) : std::nullopt;
  if (!version || *version < 1) refuse("it does not start with its version");
  if (*version > kVersion) {
    refuse(fmt::format("it has version {}, and this release of space reads only {}", *version, kVersion),
           "upgrade space");
  }
}

template <typename Key>
void add_pin(std::map<Key, std::string>& pins, Key key, std::string_view pin) {
  if (pins.emplace(std::move(key), pin).first->second != pin) {
    refuse("an earlier line pins the same thing to something else", "delete the one that you do not want");
  }
}

void read_pin(std::string_view line, LockFile& lock) {
  const std::string_view pin = take_last_word(line);
  if (line.starts_with("git ")) {
    line.remove_prefix(4);
    const std::string_view ref = take_last_word(line);
    if (!is_commit(pin)) refuse("the line does not end with a whole commit");
    if (is_commit(ref) && ref != pin) refuse("a commit is pinned to another commit");
    add_pin(lock.commits, GitSource::parse(line, ref), pin);
  } else if (line.starts_with("image ")) {
    if (!crypto::is_digest(pin)) refuse("the line does not end with a digest");
    add_pin(lock.digests, wire::ImageReference::parse(trim(line.substr(6))).text(), pin);
  } else {
    refuse(R"(the line is neither "git URL REF COMMIT" nor "image TAG DIGEST")");
  }
}

}  // namespace

LockFile LockFile::parse(std::string_view text) {
  LockFile lock;
  size_t number = 0;
  bool has_version = false;
  try {
    const std::string decoded = decode_text(std::string(text));
    for (std::string_view line : split(decoded, '\n')) {
      ++number;
      line = trim(line);
      if (line.empty() || line.starts_with('#')) continue;
      if (is_conflict_marker(line)) {
        refuse("a merge conflict is not resolved",
               "keep the pins that you want, delete the conflict markers, and run `space init`");
      }
      if (std::exchange(has_version, true)) {
        read_pin(line, lock);
      } else {
        check_version(line);
      }
    }
    if (!has_version) check_version("");
  } catch (const Error& error) {
    refuse(fmt::format("{}:{}: {}", kLockFileName, number, error.cause()),
           error.code() == "bad_lock_file" ? error.remedy() : kMend);
  }
  return lock;
}

std::optional<LockFile> LockFile::read(const fs::path& folder) {
  const fs::path path = folder / kLockFileName;
  std::error_code missing;
  const fs::file_status status = fs::symlink_status(path, missing);
  if (status.type() == fs::file_type::not_found) return std::nullopt;
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    refuse(fmt::format("{} is a link, or not a regular file", kLockFileName));
  }
  const Fd file = Fd::open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  return parse(read_all(file.get(), kLargestLockFile, kLockFileName));
}

std::string LockFile::text() const {
  std::string text = fmt::format(
      "# Written by `space init`. Commit it. `space init --upgrade [NAME]` moves its pins.\nversion {}\n", kVersion);
  for (const auto& [source, commit] : commits) text += fmt::format("\ngit {} {} {}\n", source.url, source.ref, commit);
  for (const auto& [image, digest] : digests) text += fmt::format("\nimage {} {}\n", image, digest);
  return text;
}

void LockFile::write(const fs::path& folder) const { replace_file(folder / kLockFileName, text(), 0644); }

}  // namespace space::planner
