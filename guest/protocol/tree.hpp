#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "guest/protocol/encoding.hpp"

// A file or a folder as a stream of bytes, for `space cp`. Both the daemon and the CLI pack and unpack.
//
// The stream is a row of records, each after its length. An entry comes first. A file's is followed by the pieces of
// its content, and a folder's by its entries; an empty record ends either. Unlike in tar, an entry has a name and no
// path, so that there is no way to spell a place outside the target.
namespace space::guest {

constexpr size_t kMaxTreeRecord = 64 << 10;
constexpr size_t kMaxTreeDepth = 256;

struct TreeEntry {
  static constexpr uint8_t kFile = 'f';
  static constexpr uint8_t kFolder = 'd';
  static constexpr uint8_t kLink = 'l';

  uint8_t type = 0;
  std::string name;  // empty for the first
  uint32_t mode = 0;
  std::string target;  // a link's
  SPACE_FIELDS(type, name, mode, target)
};

using ByteSink = std::function<void(std::string_view)>;
// Fills some of the buffer, and returns 0 at the end.
using ByteSource = std::function<size_t(std::span<char>)>;

// Follows `path` if it is a link, and no link below it. Devices, sockets and pipes are left out, each with a warning.
void pack_tree(const std::string& path, const ByteSink& sink, const std::function<void(const std::string&)>& warn);

// What a copy of `path` is called inside a folder. It is "." for a path such as "dir/.", which means its content.
std::string copy_name(std::string_view path);

// Makes `target`, or `target`/`name` if `target` is a folder. The stream may be hostile: no link below the target is
// followed, and only the permission bits of a mode arrive. A file replaces another only once it is whole.
// Throws "bad_tree" for a malformed stream.
void unpack_tree(const ByteSource& source, const std::string& target, const std::string& name);

}  // namespace space::guest
