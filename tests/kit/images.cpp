#include "tests/kit/images.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <array>
#include <memory>

#include "support/crypto/hash.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {
namespace tar {
namespace {

void write_entry(archive* tar, const Entry& entry) {
  constexpr std::array<mode_t, 6> kFileTypes{AE_IFREG, AE_IFDIR, AE_IFLNK, AE_IFREG, AE_IFCHR, AE_IFIFO};
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> owner(archive_entry_new(), archive_entry_free);
  archive_entry* header = owner.get();
  const size_t size = entry.type == Entry::Type::kFile ? entry.text.size() : 0;
  archive_entry_set_pathname(header, entry.path.c_str());
  archive_entry_set_mode(header, kFileTypes.at(static_cast<size_t>(entry.type)) | entry.mode);
  archive_entry_set_uid(header, entry.owner);
  archive_entry_set_gid(header, entry.owner);
  archive_entry_set_mtime(header, kModified, 0);
  archive_entry_set_size(header, static_cast<la_int64_t>(size));
  if (entry.type == Entry::Type::kSymlink) archive_entry_set_symlink(header, entry.text.c_str());
  if (entry.type == Entry::Type::kHardLink) archive_entry_set_hardlink(header, entry.text.c_str());
  for (const auto& [name, value] : entry.xattrs) {
    archive_entry_xattr_add_entry(header, name.c_str(), value.data(), value.size());
  }
  if (archive_write_header(tar, header) < ARCHIVE_WARN || archive_write_data(tar, entry.text.data(), size) < 0) {
    FAIL(archive_error_string(tar));
  }
}

la_ssize_t append(archive* /*tar*/, void* bytes, const void* block, size_t size) {
  static_cast<std::string*>(bytes)->append(static_cast<const char*>(block), size);
  return static_cast<la_ssize_t>(size);
}

}  // namespace

Entry file(std::string path, std::string content) { return {.path = std::move(path), .text = std::move(content)}; }

Entry folder(std::string path) { return {.path = std::move(path), .type = Entry::Type::kFolder, .mode = 0755}; }

Entry symlink(std::string path, std::string target) {
  return {.path = std::move(path), .type = Entry::Type::kSymlink, .text = std::move(target), .mode = 0777};
}

Entry hard_link(std::string path, std::string target) {
  return {.path = std::move(path), .type = Entry::Type::kHardLink, .text = std::move(target)};
}

std::string pack(const Entries& entries, const std::string& compression) {
  std::string bytes;
  const std::unique_ptr<archive, decltype(&archive_write_free)> writer(archive_write_new(), archive_write_free);
  archive_write_set_format_pax_restricted(writer.get());
  if (!compression.empty()) REQUIRE(archive_write_add_filter_by_name(writer.get(), compression.c_str()) == ARCHIVE_OK);
  archive_write_set_bytes_in_last_block(writer.get(), 1);
  archive_write_open(writer.get(), &bytes, nullptr, append, nullptr);
  for (const Entry& entry : entries) write_entry(writer.get(), entry);
  archive_write_close(writer.get());
  return bytes;
}

Entries shell_root() {
  Entries entries{{.path = "usr/bin/busybox", .text = read_file(build_folder() / "lib/space/busybox"), .mode = 0755},
                  symlink("bin", "usr/bin"),
                  file("etc/passwd", "root:x:0:0::/root:/bin/sh\napp:x:1234:1234::/tmp:/bin/sh\n"),
                  file("etc/group", "root:x:0:\napp:x:1234:\n")};
  for (const std::string applet : {"sh", "cat", "chown", "id", "ls", "stat"}) {
    entries.push_back(symlink("usr/bin/" + applet, "busybox"));
  }
  return entries;
}

}  // namespace tar

OciLayout::OciLayout(fs::path folder) : folder_(std::move(folder)) {
  make_folders(folder_ / "blobs/sha256");
  write_file(folder_ / "oci-layout", R"({"imageLayoutVersion": "1.0.0"})");
}

Json OciLayout::add_blob(const std::string& media_type, const std::string& bytes) const {
  const std::string digest = crypto::digest_of(bytes);
  write_file(path_of(digest), bytes);
  return Json::object({{"mediaType", media_type}, {"digest", digest}, {"size", bytes.size()}});
}

Json OciLayout::add_image(const std::vector<tar::Entries>& layers, const Json& config,
                          const std::string& architecture) const {
  Json descriptors = Json::array();
  Json unpacked_digests = Json::array();
  for (const tar::Entries& layer : layers) {
    descriptors.push_back(add_blob("application/vnd.oci.image.layer.v1.tar+gzip", tar::pack(layer, "gzip")));
    unpacked_digests.push_back(crypto::digest_of(tar::pack(layer)));
  }
  const Json platform = Json::object({{"os", "linux"}, {"architecture", architecture}});
  Json document = platform;
  document.set("config", config);
  document.set("rootfs", Json::object({{"type", "layers"}, {"diff_ids", unpacked_digests}}));
  const Json manifest = Json::object({{"schemaVersion", 2},
                                      {"config", add_blob("application/vnd.oci.image.config.v1+json", document.dump())},
                                      {"layers", descriptors}});
  Json descriptor = add_blob("application/vnd.oci.image.manifest.v1+json", manifest.dump());
  descriptor.set("platform", platform);
  return descriptor;
}

Json OciLayout::add_index(const Json::Array& entries) const {
  return add_blob("application/vnd.oci.image.index.v1+json",
                  Json::object({{"schemaVersion", 2}, {"manifests", entries}}).dump());
}

void OciLayout::tag(const std::string& name, Json descriptor) {
  descriptor.set("annotations", Json::object({{"org.opencontainers.image.ref.name", name}}));
  tagged_.push_back(std::move(descriptor));
  write_file(folder_ / "index.json", Json::object({{"schemaVersion", 2}, {"manifests", tagged_}}).dump());
}

fs::path OciLayout::path_of(const std::string& digest) const {
  return folder_ / "blobs/sha256" / digest.substr(digest.find(':') + 1);
}

}  // namespace space::test
