#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "support/base/codec.hpp"

namespace space::wire {

using Environment = std::map<std::string, std::string>;

enum class SourceType { kBuiltin, kArchive, kDebian, kImage, kImageLayout, kTemplate, kSnapshot };
constexpr auto enum_names(SourceType /*unused*/) {
  return std::array{"builtin", "archive", "debian", "image", "image_layout", "template", "snapshot"};
}

// Where a template's root file system comes from. Local files reach the node as blobs, named by digest.
struct Source {
  SourceType type = SourceType::kBuiltin;
  // By type: the builtin's name, the archive's digest, the Debian suite, the image's reference in a registry, the
  // digest of the image's manifest in a local layout, or the id of the template or snapshot that it is built on.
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

// A program that runs in each of a template's sandboxes from the start.
struct Service {
  std::string command;        // for /bin/sh
  CommandDefaults defaults;   // over the template's
  uint16_t ready_port = 0;    // it is ready once this takes a connection,
  std::string ready_path;     // and answers a GET of this with a status below 400,
  std::string ready_command;  // or once this exits with 0
  int64_t ready_timeout = 0;  // seconds
  SPACE_FIELDS(command, defaults, ready_port, ready_path, ready_command, ready_timeout)
  bool operator==(const Service&) const = default;
};

using Services = std::map<std::string, Service>;

struct Recipe {
  Source source;
  std::vector<GuestFile> files;  // written before `run`
  std::vector<std::string> run;
  CommandDefaults defaults;
  Services services;
  SPACE_FIELDS(source, files, run, defaults, services)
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
