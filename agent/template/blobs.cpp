#include "agent/template/blobs.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <vector>

#include "support/base/error.hpp"
#include "support/base/fd.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"
#include "support/crypto/hash.hpp"

namespace space::agent {
namespace {

constexpr std::string_view kDraft = "draft-";
constexpr auto kKeptUnused = 72h;

}  // namespace

Blobs::Blobs(fs::path folder) : folder_(std::move(folder)) {
  make_folders(folder_);
  for (const std::string& name : list_folder(folder_)) {
    if (name.starts_with(kDraft)) fs::remove(folder_ / name);
  }
  drop_unused();
}

// Asking counts as a use, so a blob stays for the build that the asker is about to start.
bool Blobs::contains(const std::string& digest) const {
  return utimensat(AT_FDCWD, path_of(digest).c_str(), nullptr, 0) == 0;
}

fs::path Blobs::path_of(const std::string& digest) const {
  if (!crypto::is_digest(digest)) {
    throw Error("bad_request", fmt::format("\"{}\" is not a SHA-256 digest", printable(digest.substr(0, 80))));
  }
  return folder_ / digest;
}

fs::path Blobs::require(const std::string& digest) const {
  if (!contains(digest)) {
    throw Error("missing_blob", fmt::format("the node does not have the file {}", digest), "apply again to send it");
  }
  return path_of(digest);
}

void Blobs::add(const std::string& digest, const std::function<size_t(std::span<char>)>& read) {
  add_from(digest, [&](const Write& write) {
    std::vector<char> buffer(256 << 10);
    while (const size_t count = read(buffer)) write({buffer.data(), count});
  });
}

void Blobs::add_from(const std::string& digest, const std::function<void(const Write&)>& produce) {
  const fs::path path = path_of(digest);
  drop_unused();
  const fs::path draft = folder_ / fmt::format("{}{}", kDraft, to_hex(random_bytes(8)));
  const Fd file = Fd::open(draft, O_WRONLY | O_CREAT | O_EXCL);
  Undo remove_draft([&] { fs::remove(draft); });
  crypto::Sha256 hash;
  uint64_t size = 0;
  produce([&](std::string_view bytes) {
    size += bytes.size();
    if (size > kSizeLimit.count()) throw Error("too_large", "a template's file is larger than " + kSizeLimit.text());
    hash.add(bytes);
    write_all(file.get(), bytes);
  });
  if (const std::string actual = hash.digest(); actual != digest) {
    throw Error("digest_mismatch", fmt::format("the file that should have the digest {} has {}", digest, actual),
                "it is damaged, or it changed while it was sent");
  }
  check_errno(fsync(file.get()), "store a template's file");
  fs::rename(draft, path);
}

void Blobs::drop_unused() const {
  const auto oldest = fs::file_time_type::clock::now() - kKeptUnused;
  for (const std::string& name : list_folder(folder_)) {
    std::error_code gone;
    if (fs::last_write_time(folder_ / name, gone) < oldest && !gone) fs::remove(folder_ / name, gone);
  }
}

}  // namespace space::agent
