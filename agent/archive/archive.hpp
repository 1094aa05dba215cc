#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "support/base/json.hpp"
#include "support/keys/shelf.hpp"

// An archive is the plain files of one folder, on a shelf, in compressed and encrypted chunks that it may share with
// others. Its name is 1 to 120 of a-z, 0-9, "." and "-". Any thread of any node may make these calls at the same time.
// Their memory does not grow with the files. They throw what the store and the keyring throw, and "newer_format".
namespace space::agent::archive {

// Bytes of the files that are done, and in all.
using Progress = std::function<void(uint64_t done, uint64_t total)>;

struct Upload {
  std::string name;
  std::filesystem::path folder;  // nothing may write to it meanwhile
  Json note;                     // the caller's own, kept encrypted
  // Archives that it may resemble, the longest-lived first. A chunk that one of them has at the same place of the same
  // file is not sent again. It does not depend on them afterwards, and one that is missing is passed over.
  std::vector<std::string> bases;
  Progress progress;
};

struct Uploaded {
  uint64_t sent = 0;    // bytes that went to the store
  uint64_t stored = 0;  // bytes there that it needs, shared ones included
  // The bases that are in the store, but damaged or under another data key.
  std::vector<std::string> unfit;
};

// Once it returns, the store has been seen to hold all that the archive needs. Until then there is no such archive, or
// the earlier one of that name.
Uploaded upload(const keys::Shelf& shelf, const Upload& what, const std::stop_token& stop);

struct Download {
  std::string name;
  // It may hold files of the same names already, such as copies that share their blocks with a template's. What is
  // right in those is left alone.
  std::filesystem::path folder;
  Progress progress;
};

// Returns the note, once the files are whole and on the disk. Throws "archive_missing", or "archive_damaged", which
// names the chunk and its object.
Json download(const keys::Shelf& shelf, const Download& what, const std::stop_token& stop);

// Nothing if there is no such archive.
std::optional<Json> read_note(const keys::Shelf& shelf, const std::string& name, std::stop_token stop);

// These three need no key.
std::vector<std::string> list(store::ObjectStore& objects, const std::string& prefix, std::stop_token stop);
void remove(store::ObjectStore& objects, const std::string& name, std::stop_token stop);
// Frees what no archive and no upload under way needs, and returns the number of bytes.
uint64_t collect_garbage(store::ObjectStore& objects, const std::stop_token& stop);

}  // namespace space::agent::archive
