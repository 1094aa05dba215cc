#include "agent/firecracker/setup/release.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <memory>
#include <optional>

#include "agent/firecracker/setup/program.hpp"
#include "agent/wire/registry_http.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"
#include "support/http/client.hpp"

namespace space::agent::firecracker {
namespace {

constexpr size_t kMaxBytes = 128 << 20;  // of an archive, and of each file that is taken from it
constexpr int kMaxRedirects = 8;
constexpr std::string_view kMachineSuffix = "-x86_64";
constexpr std::string_view kVersionCharacters = "0123456789.-abcdefghijklmnopqrstuvwxyz";

Error bad_archive(std::string_view cause) {
  return {"bad_archive", fmt::format("the archive {}", cause), "use a release's firecracker-vVERSION-x86_64.tgz"};
}

wire::Url parse_url(std::string_view text, const wire::Url& base = {}) {
  try {
    return wire::Url::parse(text, base);
  } catch (const Error&) {
    throw Error("bad_url", "it is no http or https URL of a host, or leads to none");
  }
}

// The checksum vouches for the bytes, wherever they come from.
std::string download(const std::string& source) {
  wire::Url url = parse_url(source);
  for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
    http::Response reply = http::Client({.origin = url.origin}).send({.target = url.target, .body_limit = kMaxBytes});
    if (reply.status == 200) return std::move(reply.body);
    if (reply.status / 100 != 3 || !reply.headers.contains("location")) {
      throw Error("http_status", fmt::format("{} answered with the status {}", url.origin, reply.status));
    }
    url = parse_url(reply.headers.at("location"), url);
  }
  throw Error("http_status", fmt::format("it redirects more than {} times", kMaxRedirects));
}

// "1.16.1" of "jailer-v1.16.1-x86_64". The files of debugging symbols end otherwise.
std::optional<std::string> version_in(std::string_view name, std::string_view program) {
  const std::string start = fmt::format("{}-v", program);
  if (!name.starts_with(start)) return std::nullopt;
  name.remove_prefix(start.size());
  if (!name.ends_with(kMachineSuffix)) return std::nullopt;
  name.remove_suffix(kMachineSuffix.size());
  if (name.find_first_not_of(kVersionCharacters) != std::string_view::npos) return std::nullopt;
  return std::string(name);
}

bool is_document(std::string_view name) {
  return name == "LICENSE" || name == "NOTICE" || name == "THIRD-PARTY" || name.starts_with("firecracker_spec-v");
}

std::string read_member(archive* reader, archive_entry* entry) {
  const la_int64_t size = archive_entry_size(entry);
  if (std::cmp_greater(size, kMaxBytes)) throw bad_archive("holds a file of more than 128MiB");
  std::string bytes(size, '\0');
  if (archive_read_data(reader, bytes.data(), bytes.size()) != size) throw bad_archive("is cut short");
  return bytes;
}

}  // namespace

std::string fetch_archive(const std::string& source) {
  if (source.find("://") == std::string::npos) return read_file(source, kMaxBytes);
  try {
    return download(source);
  } catch (const Error& error) {
    throw Error(error.code(), "cannot download Firecracker: " + error.cause(),
                "download the archive by other means, and name the file with --from");
  }
}

Release open_release(std::string_view bytes, std::string_view sha256) {
  if (const std::string digest = crypto::digest_of(bytes); digest != fmt::format("sha256:{}", sha256)) {
    throw Error("bad_checksum",
                fmt::format("the archive's SHA-256 is {}, and must be {}", digest.substr(digest.find(':') + 1), sha256),
                "nothing was installed: download it again, or give another release's checksum with --sha256");
  }
  const std::unique_ptr<archive, int (*)(archive*)> reader(archive_read_new(), archive_read_free);
  archive_read_support_filter_gzip(reader.get());
  archive_read_support_format_tar(reader.get());
  int status = archive_read_open_memory(reader.get(), bytes.data(), bytes.size());

  Release release;
  std::map<std::string, std::string> versions;
  archive_entry* entry = nullptr;
  while (status == ARCHIVE_OK && (status = archive_read_next_header(reader.get(), &entry)) == ARCHIVE_OK) {
    const char* path = archive_entry_pathname(entry);
    if (path == nullptr || archive_entry_filetype(entry) != AE_IFREG) continue;
    const std::string name = fs::path(path).filename();
    if (is_document(name)) release.files[name] = read_member(reader.get(), entry);
    for (const char* program : {"firecracker", "jailer"}) {
      if (const auto version = version_in(name, program)) {
        versions[program] = *version;
        release.files[program] = read_member(reader.get(), entry);
      }
    }
  }
  if (status != ARCHIVE_EOF) throw bad_archive("is no whole .tgz file");
  if (versions.size() != 2 || versions["firecracker"] != versions["jailer"]) {
    throw bad_archive("lacks firecracker and jailer of one version for x86_64");
  }
  release.version = versions["firecracker"];
  require_supported(release.version, "the archive holds");
  release.files[kProvenanceFile] = fmt::format("{}\n", sha256);
  return release;
}

void install_release(const Release& release, const fs::path& prefix) {
  const fs::path folder = fs::absolute(prefix) / "lib/firecracker" / release.version;
  const fs::path link = installed_link(prefix);
  if (fs::exists(link) && !fs::is_symlink(link)) {
    throw Error("in_the_way", link.string() + " was installed by other means", "move it away, or use another --prefix");
  }
  make_folders(folder, 0755);
  make_folders(link.parent_path(), 0755);
  for (const auto& [name, bytes] : release.files)
    replace_file(folder / name, bytes, is_document(name) || name == kProvenanceFile ? 0644 : 0755);

  const std::string doing = "make the link " + link.string();
  const fs::path draft = link.string() + ".new";
  unlink(draft.c_str());
  check_errno(symlink((folder / "firecracker").c_str(), draft.c_str()), doing);
  check_errno(std::rename(draft.c_str(), link.c_str()), doing);
  sync_path(link.parent_path());
}

fs::path installed_link(const fs::path& prefix) { return fs::absolute(prefix) / "bin/firecracker"; }

}  // namespace space::agent::firecracker
