#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "support/base/codec.hpp"

namespace space::wire {

using Environment = std::map<std::string, std::string>;

enum class SourceType { kBuiltin, kArchive, kDebian, kImage, kImageLayout, kTemplate };
constexpr auto enum_names(SourceType /*unused*/) {
  return std::array{"builtin", "archive", "debian", "image", "image_layout", "template"};
}

// Where a template's root file system comes from. Local files reach the node as blobs, named by digest.
struct Source {
  SourceType type = SourceType::kBuiltin;
  // By type: the builtin's name, the archive's digest, the Debian suite, the image's reference in a registry, the
  // digest of the image's manifest in a local layout, or the id of the template that it is built on.
  std::string name;
  std::vector<std::string> packages;  // Debian only
  std::string mirror;                 // Debian only; empty for the default
  SPACE_FIELDS(type, name, packages, mirror)
};

struct GuestFile {
  std::string path;
  uint32_t mode = 0644;
  std::string content;
  std::string blob;  // if set, the digest of the content
  SPACE_FIELDS(path, mode, content, blob)
};

// What commands in a guest get unless they ask otherwise. Empty means the image's own, or else root and its home.
struct CommandDefaults {
  std::string user;
  std::string workdir;
  Environment env;
  SPACE_FIELDS(user, workdir, env)
  bool operator==(const CommandDefaults&) const = default;
};

struct Recipe {
  Source source;
  std::vector<GuestFile> files;  // written before `run`
  std::vector<std::string> run;
  CommandDefaults defaults;
  SPACE_FIELDS(source, files, run, defaults)
};

// A name and a password, or a token that the registry's login service gave in exchange for them.
struct RegistryLogin {
  std::string username;
  std::string password;
  std::string identity_token;
  SPACE_FIELDS(username, password, identity_token)
};

// The secrets of a template's goal.
struct BuildSecrets {
  RegistryLogin registry_login;
  SPACE_FIELDS(registry_login)
};

}  // namespace space::wire
