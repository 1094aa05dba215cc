#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include "agent/archive/archive.hpp"
#include "agent/archive/bases.hpp"
#include "agent/archive/catalogue.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/guarded.hpp"
#include "support/crypto/hash.hpp"

namespace space::agent::archive {
namespace {

// A pack stays whole while any of it is needed. So this bounds what a long line of uploads wastes, and a download's
// calls.
constexpr size_t kMostSharedPacks = 7;

std::map<std::string, File> files_in(const fs::path& folder) {
  std::map<std::string, File> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!fs::is_regular_file(entry.symlink_status())) continue;
    File& file = files[entry.path().filename()];
    file.size = entry.file_size();
    file.indexes.resize(pieces_in(file.size, kSegmentSize));
  }
  return files;
}

// Each chunk that is not zeros, with its digest alone.
Index digests_of(Segment& segment) {
  Index index(segment.chunks());
  for (size_t chunk = 0; chunk < index.size(); ++chunk) {
    if (const std::string_view bytes = segment.read(chunk); !bytes.empty())
      index[chunk] = {.digest = crypto::digest_of(bytes)};
  }
  return index;
}

void share(Index& index, const std::vector<Bases::Known>& bases) {
  std::map<std::string, uint64_t> shared;
  for (const Bases::Known& base : bases) {
    for (size_t chunk = 0; chunk < index.size(); ++chunk) {
      std::optional<Place>& ours = index[chunk];
      const std::optional<Place>& theirs = base.index[chunk];
      if (!ours || !ours->pack.empty() || !theirs || theirs->digest != ours->digest) continue;
      ours = theirs;
      shared[theirs->pack] += theirs->length;
    }
  }
  while (shared.size() > kMostSharedPacks) {
    shared.erase(std::ranges::min_element(shared, {}, [](const auto& pack) { return pack.second; }));
  }
  for (std::optional<Place>& chunk : index) {
    if (chunk && !shared.contains(chunk->pack)) chunk->pack.clear();
  }
}

class Uploader {
 public:
  Uploader(const keys::Shelf& shelf, const Upload& what, const std::stop_token& stop)
      : objects_(shelf.objects.get()),
        what_(&what),
        key_(shelf.keys->current(stop)),
        files_(files_in(what.folder)),
        bases_(*objects_, what.bases, key_, stop),
        lease_(*objects_, kLeases + id_, bases_.wanted(), stop),
        made_(Made{.files = files_}) {}

  Uploaded run(const std::stop_token& stop) {
    bases_.confirm(stop);
    for_each_segment(
        {.folder = what_->folder, .flags = O_RDONLY, .files = &files_, .key = key_, .progress = what_->progress},
        std::bind_front(&Uploader::send, this), stop);
    Made made = std::move(*made_.lock());
    verify(made.sent, stop);

    Header header{.name = what_->name, .upload = id_, .key = key_.id, .packs = std::move(made.shared)};
    header.packs.insert(made.sent.begin(), made.sent.end());
    Cipher cipher(key_);
    const std::string catalogue = Catalogue::bytes_of(header, {what_->note, std::move(made.files)}, cipher);
    lease_.renew();
    lease_.set_needed(true);
    objects_->put(catalogue_of(what_->name), catalogue, stop);
    if (!Catalogue::read(*objects_, what_->name, stop)) throw_lost(catalogue_of(what_->name));
    lease_.set_needed(false);
    return {.sent = size_of(made.sent) + catalogue.size(),
            .stored = size_of(header.packs) + catalogue.size(),
            .unfit = bases_.unfit()};
  }

 private:
  struct Made {
    std::map<std::string, File> files;
    Packs sent;
    Packs shared;
  };

  static uint64_t size_of(const Packs& packs) {
    uint64_t total = 0;
    for (const auto& [pack, size] : packs) total += size;
    return total;
  }

  [[noreturn]] static void throw_lost(const std::string& object) {
    throw Error("store_refused", fmt::format("the store took the object {}, and does not have it whole", object));
  }

  void send(Segment& segment, Cipher& cipher, const std::stop_token& stop) {
    Index index = digests_of(segment);
    if (std::ranges::none_of(index, [](const auto& chunk) { return chunk.has_value(); })) return;
    lease_.renew();
    const std::vector<Bases::Known> known = bases_.known_for(segment, cipher, stop);
    share(index, known);
    const std::string digest = crypto::digest_of(to_json(index).dump());
    const auto same = std::ranges::find(known, digest, [](const Bases::Known& base) { return base.place.digest; });
    const Place place = same != known.end() ? same->place : send_pack(segment, index, cipher, stop);

    const auto made = made_.lock();
    made->files.at(segment.file()).indexes.at(segment.number()) = place;
    index.emplace_back(place);
    for (const std::optional<Place>& piece : index) {
      if (piece && bases_.packs().contains(piece->pack)) made->shared.insert(*bases_.packs().find(piece->pack));
    }
  }

  // Gives each chunk that lacks one a place, and returns the index's.
  Place send_pack(Segment& segment, Index& index, Cipher& cipher, const std::stop_token& stop) {
    const auto file = std::distance(files_.begin(), files_.find(segment.file()));
    const std::string name = fmt::format("{}{}/{}-{}", kPacks, id_, file, segment.number());
    // One for each thread, so that its pages are touched once.
    thread_local std::string pack;
    pack.reserve(kSegmentSize + (kSegmentSize / 64));
    pack = kPackStart;
    const auto add = [&](std::string_view plain, std::string digest) {
      const size_t offset = pack.size();
      cipher.seal(name, plain, pack);
      return Place{name, offset, pack.size() - offset, std::move(digest)};
    };
    for (size_t chunk = 0; chunk < index.size(); ++chunk) {
      if (std::optional<Place>& place = index[chunk]; place && place->pack.empty())
        place = add(segment.read(chunk), place->digest);
    }
    const std::string text = to_json(index).dump();
    Place place = add(text, crypto::digest_of(text));
    objects_->put(name, pack, stop);
    made_.lock()->sent.emplace(name, pack.size());
    return place;
  }

  void verify(const Packs& sent, const std::stop_token& stop) const {
    Packs listed;
    objects_->list(
        fmt::format("{}{}/", kPacks, id_), [&](const store::ObjectInfo& pack) { listed[pack.name] = pack.size; }, stop);
    for (const auto& [pack, size] : sent) {
      if (listed[pack] != size) throw_lost(pack);
    }
  }

  store::ObjectStore* objects_;
  const Upload* what_;
  std::string id_ = new_mark_id();
  keys::DataKey key_;
  std::map<std::string, File> files_;
  Bases bases_;
  Mark lease_;
  Guarded<Made> made_;
};

}  // namespace

Uploaded upload(const keys::Shelf& shelf, const Upload& what, const std::stop_token& stop) {
  catalogue_of(what.name);
  return Uploader(shelf, what, stop).run(stop);
}

}  // namespace space::agent::archive
