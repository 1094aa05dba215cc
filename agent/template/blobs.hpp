#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "support/base/units.hpp"

namespace space::agent {

// Files that builds need, named by digest: uploads, and layers from registries. It is a cache, which drops what has
// not been used for a while. Any thread may call it. Throws "bad_request" for a name that is no digest.
class Blobs {
 public:
  using Write = std::function<void(std::string_view)>;
  static constexpr Bytes kSizeLimit = Bytes::gib(64);

  explicit Blobs(std::filesystem::path folder);

  bool contains(const std::string& digest) const;
  std::filesystem::path path_of(const std::string& digest) const;
  // The path of a blob that is there. Throws "missing_blob".
  std::filesystem::path require(const std::string& digest) const;
  // `read` fills the buffer that it is given, and returns 0 at the end. Throws "digest_mismatch".
  void add(const std::string& digest, const std::function<size_t(std::span<char>)>& read);
  // The same, for a source that pushes its bytes.
  void add_from(const std::string& digest, const std::function<void(const Write&)>& produce);

 private:
  void drop_unused() const;

  std::filesystem::path folder_;
};

}  // namespace space::agent
