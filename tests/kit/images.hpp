#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/base/files.hpp"
#include "support/base/json.hpp"

// Makes the sources of templates: tar files, which may be hostile, and OCI layouts.
namespace space::test {

namespace tar {

struct Entry {
  enum class Type { kFile, kFolder, kSymlink, kHardLink, kDevice, kFifo };

  std::string path;
  Type type = Type::kFile;
  std::string text;  // a file's content, or a link's target
  mode_t mode = 0644;
  int64_t owner = 0;  // and group
  std::map<std::string, std::string> xattrs;
};
using Entries = std::vector<Entry>;

constexpr time_t kModified = 1'000'000'000;

Entry file(std::string path, std::string content = "x");
Entry folder(std::string path);
Entry symlink(std::string path, std::string target);
Entry hard_link(std::string path, std::string target);

// `compression` is "gzip", "zstd", "xz", "bzip2" or empty.
std::string pack(const Entries& entries, const std::string& compression = {});

// A small root file system in which /bin is a link, with a shell and the accounts root and app.
Entries shell_root();

}  // namespace tar

// Each `add_` writes a blob and returns its descriptor.
class OciLayout {
 public:
  explicit OciLayout(fs::path folder);

  Json add_blob(const std::string& media_type, const std::string& bytes) const;
  // `config` holds the likes of Env and WorkingDir.
  Json add_image(const std::vector<tar::Entries>& layers, const Json& config = {},
                 const std::string& architecture = "amd64") const;
  Json add_index(const Json::Array& entries) const;
  void tag(const std::string& name, Json descriptor);

  const fs::path& path() const { return folder_; }
  fs::path path_of(const std::string& digest) const;

 private:
  fs::path folder_;
  Json::Array tagged_;
};

}  // namespace space::test
