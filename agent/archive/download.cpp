#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <span>
#include <tuple>
#include <vector>

#include "agent/archive/archive.hpp"
#include "agent/archive/catalogue.hpp"
#include "agent/archive/segments.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"

namespace space::agent::archive {
namespace {

// Reading past this much that is not needed costs less than another call.
constexpr uint64_t kLargestGap = 512 << 10;

struct Wanted {
  size_t chunk = 0;
  Place place;
};

void make_files(const fs::path& folder, const std::map<std::string, File>& files) {
  make_folders(folder);
  for (const auto& [name, file] : files) {
    if (name != fs::path(name).filename() || file.indexes.size() != pieces_in(file.size, kSegmentSize)) {
      throw Error("archive_damaged", fmt::format("the archive's file {} is malformed", printable(name)));
    }
    const Fd made = Fd::open(folder / name, O_WRONLY | O_CREAT | O_NOFOLLOW);
    check_errno(ftruncate(made.get(), static_cast<off_t>(file.size)), "write " + name);
  }
}

// Clears what should be zeros, and returns the chunks that the file lacks, in the order in which they are stored.
std::vector<Wanted> compare(Segment& segment, const Index& index) {
  std::vector<Wanted> wanted;
  for (size_t chunk = 0; chunk < index.size(); ++chunk) {
    const std::string_view has = segment.read(chunk);
    if (const std::optional<Place>& place = index[chunk]) {
      if (has.empty() || crypto::digest_of(has) != place->digest) wanted.push_back({chunk, *place});
    } else if (!has.empty()) {
      segment.clear(chunk);
    }
  }
  std::ranges::sort(wanted, {}, [](const Wanted& one) { return std::tie(one.place.pack, one.place.offset); });
  return wanted;
}

void fetch(store::ObjectStore& objects, std::span<const Wanted> wanted, Segment& segment, Cipher& cipher,
           const std::stop_token& stop) {
  const auto are_apart = [](const Wanted& one, const Wanted& next) {
    return one.place.pack != next.place.pack || next.place.offset > one.place.offset + one.place.length + kLargestGap;
  };
  while (!wanted.empty()) {
    const size_t before_gap = std::ranges::adjacent_find(wanted, are_apart) - wanted.begin();
    const std::span<const Wanted> run = wanted.first(std::min(before_gap + 1, wanted.size()));
    const Place& first = run.front().place;
    const Place& last = run.back().place;
    const PackPart part(objects, first.pack, {first.offset, last.offset + last.length - first.offset}, stop);
    for (const auto& [chunk, place] : run) {
      segment.write(chunk, part.open(place, cipher, "the chunk of " + segment.describe(chunk)));
    }
    wanted = wanted.subspan(run.size());
    segment.start_flush();
  }
}

}  // namespace

Json download(const keys::Shelf& shelf, const Download& what, const std::stop_token& stop) {
  store::ObjectStore& objects = *shelf.objects;
  const auto catalogue = Catalogue::read(objects, what.name, stop);
  if (!catalogue) {
    throw Error("archive_missing", fmt::format("the store has no object {}", catalogue_of(what.name)),
                "put it back from a copy or an earlier version of the bucket");
  }
  const keys::DataKey key = shelf.keys->find(catalogue->header().key, stop);
  Cipher first_cipher(key);
  const Contents contents = catalogue->open(first_cipher);
  make_files(what.folder, contents.files);

  const auto receive = [&](Segment& segment, Cipher& cipher, const std::stop_token& give_up) {
    const std::optional<Place>& place = contents.files.at(segment.file()).indexes.at(segment.number());
    Index index = place ? read_index(objects, *place, cipher, segment.describe(), give_up) : Index();
    index.resize(segment.chunks());
    fetch(objects, compare(segment, index), segment, cipher, give_up);
  };
  for_each_segment(
      {.folder = what.folder, .flags = O_RDWR, .files = &contents.files, .key = key, .progress = what.progress},
      receive, stop);
  for (const auto& [name, file] : contents.files) sync_path(what.folder / name);
  sync_path(what.folder);
  return contents.note;
}

}  // namespace space::agent::archive
