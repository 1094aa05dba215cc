#include "agent/archive/bases.hpp"

#include <fmt/core.h>

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <set>

#include "agent/archive/catalogue.hpp"
#include "support/base/error.hpp"
#include "support/base/log.hpp"

namespace space::agent::archive {
namespace {

// A store may give one time in whole seconds and the other not.
constexpr Duration kClockStep = 1s;

void unless_damaged(const std::function<void()>& read) {
  try {
    read();
  } catch (const Error& error) {
    if (error.code() != "archive_damaged" && error.code() != "newer_format") throw;
    log::warning("an upload sends again what it might have shared: {}", error.cause());
  }
}

}  // namespace

Bases::Bases(store::ObjectStore& objects, const std::vector<std::string>& names, const keys::DataKey& key,
             const std::stop_token& stop)
    : objects_(&objects) {
  Cipher cipher(key);
  for (const std::string& name : names) {
    bool is_unfit = true;
    unless_damaged([&] {
      const auto catalogue = Catalogue::read(objects, name, stop);
      if (catalogue && catalogue->header().key != key.id) return;
      if (catalogue) bases_.push_back({catalogue->header(), catalogue->open(cipher)});
      is_unfit = false;
    });
    if (is_unfit) unfit_.push_back(name);
  }
}

PackNames Bases::wanted() const {
  PackNames names;
  for (const Base& base : bases_) {
    for (const auto& [pack, size] : base.header.packs) names.insert(pack);
  }
  return names;
}

void Bases::confirm(const std::stop_token& stop) {
  if (bases_.empty()) return;
  // In this order. What a sweep that has ended by now has taken is missing from the listing.
  const auto sweeps = read_marks(*objects_, kSweeps, stop);
  std::set<std::string> uploads;
  for (const std::string& pack : wanted()) uploads.insert(upload_of(pack));
  std::map<std::string, store::ObjectInfo> present;
  for (const std::string& upload : uploads) {
    objects_->list(
        fmt::format("{}{}/", kPacks, upload), [&](const store::ObjectInfo& pack) { present[pack.name] = pack; }, stop);
  }
  for (const Base& base : bases_) {
    const auto written = objects_->find(catalogue_of(base.header.name), stop);
    if (!written) continue;
    size_t whole = 0;
    for (const auto& [pack, size] : base.header.packs) {
      const auto found = present.find(pack);
      // A pack that is newer than its catalogue has been written over.
      if (found != present.end() && found->second.size == size &&
          found->second.modified <= written->modified + kClockStep) {
        packs_.emplace(pack, size);
        ++whole;
      }
    }
    if (whole < base.header.packs.size()) unfit_.push_back(base.header.name);
  }
  for (const auto& [id, doomed] : sweeps) {
    for (const std::string& pack : doomed) packs_.erase(pack);
  }
}

std::vector<Bases::Known> Bases::known_for(const Segment& segment, Cipher& cipher, const std::stop_token& stop) const {
  std::vector<Known> all;
  for (const Base& base : bases_) {
    const auto file = base.contents.files.find(segment.file());
    if (file == base.contents.files.end() || segment.number() >= file->second.indexes.size()) continue;
    const std::optional<Place>& place = file->second.indexes[segment.number()];
    if (!place || !packs_.contains(place->pack) || (!all.empty() && all.back().place == *place)) continue;
    unless_damaged([&] { all.push_back({*place, read_index(*objects_, *place, cipher, segment.describe(), stop)}); });
  }
  for (Known& known : all) {
    known.index.resize(segment.chunks());
    for (std::optional<Place>& chunk : known.index) {
      if (chunk && !packs_.contains(chunk->pack)) chunk.reset();
    }
  }
  return all;
}

}  // namespace space::agent::archive
