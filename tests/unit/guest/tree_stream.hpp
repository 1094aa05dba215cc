#pragma once

#include <cstdint>
#include <string>

#include "guest/protocol/tree.hpp"

// The pieces of a copy's stream, as a guest may spell them.
namespace space::guest {

inline std::string record(const std::string& bytes) {
  std::string out;
  append_number(out, bytes.size(), kLengthSize);
  return out + bytes;
}

inline std::string file(const std::string& name, uint32_t mode = 0644) {
  return record(encode(TreeEntry{TreeEntry::kFile, name, mode})) + record("from the guest") + record("");
}

inline std::string link(const std::string& name, const std::string& target) {
  return record(encode(TreeEntry{TreeEntry::kLink, name, 0, target}));
}

inline std::string folder(const std::string& name, const std::string& entries, uint32_t mode = 0755) {
  return record(encode(TreeEntry{TreeEntry::kFolder, name, mode})) + entries + record("");
}

}  // namespace space::guest
