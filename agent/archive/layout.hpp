#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/base/codec.hpp"

// How an archive lies in a store. docs/archives.md has the reasons.
//
// A file is cut into segments, and those into chunks, at fixed offsets: disks and memory change in place. An upload
// sends one pack for each segment that has changed, with its new chunks and then its index. A catalogue comes last.
namespace space::agent::archive {

constexpr int kFormat = 1;
constexpr uint64_t kChunkSize = 64 << 10;
constexpr uint64_t kSegmentSize = 16 << 20;
constexpr std::string_view kPackStart = "space pack 1\n";

constexpr const char* kCatalogues = "archives/";
constexpr const char* kPacks = "packs/";  // then the upload's id, "/", and the numbers of the file and the segment
constexpr const char* kLeases = "leases/";
constexpr const char* kSweeps = "sweeps/";

// Of a chunk or an index.
struct Place {
  std::string pack;
  uint64_t offset = 0;
  uint64_t length = 0;
  std::string digest;  // of its plain bytes
  SPACE_FIELDS(pack, offset, length, digest)
  bool operator==(const Place&) const = default;
};

// A segment's chunks. One of zeros has no place.
using Index = std::vector<std::optional<Place>>;

struct File {
  uint64_t size = 0;
  std::vector<std::optional<Place>> indexes;  // a segment of zeros has none
  SPACE_FIELDS(size, indexes)
};

// By name, with their sizes.
using Packs = std::map<std::string, uint64_t>;

// The part of a catalogue that can be read without a key, so that garbage can be collected without one.
struct Header {
  int format = kFormat;
  std::string name;
  std::string upload;
  std::string key;  // the data key's id
  Packs packs;      // all that it needs
  SPACE_FIELDS(format, name, upload, key, packs)
};

struct Contents {
  Json note;
  std::map<std::string, File> files;
  SPACE_FIELDS(note, files)
};

constexpr uint64_t pieces_in(uint64_t size, uint64_t piece) { return (size + piece - 1) / piece; }

}  // namespace space::agent::archive
