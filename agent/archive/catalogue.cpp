#include "agent/archive/catalogue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "agent/archive/archive.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"

namespace space::agent::archive {
namespace {

constexpr size_t kLongestName = 120;
constexpr size_t kDigestSize = 71;
constexpr size_t kLargestContents = 256 << 20;
constexpr size_t kLargestPiece = 1 << 20;

[[noreturn]] void throw_damaged(std::string_view what, std::string_view object, std::string_view fault) {
  throw Error("archive_damaged", fmt::format("{} cannot be read: the store's object {} {}", what, object, fault),
              "put that object back from a copy or an earlier version of the bucket");
}

std::string label_of(const Header& header) { return kCatalogues + header.upload; }

std::optional<Header> header_in(std::string_view bytes) {
  try {
    const Json line = Json::parse(bytes.substr(0, bytes.find('\n')));
    if (line["format"].as_integer() > kFormat) {
      throw Error("newer_format", "a newer release of space wrote an archive in this store", "upgrade space");
    }
    return from_json<Header>(line);
  } catch (const Error& error) {
    if (error.code() != "bad_json") throw;
    return std::nullopt;
  }
}

}  // namespace

std::string catalogue_of(const std::string& name) {
  if (name.empty() || name.size() > kLongestName || name.front() == '.' ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") != std::string::npos) {
    throw Error("bad_request",
                fmt::format("\"{}\" is not the name of an archive", printable(name.substr(0, kLongestName))));
  }
  return kCatalogues + name;
}

std::optional<Catalogue> Catalogue::read(store::ObjectStore& objects, const std::string& name, std::stop_token stop) {
  const std::string object = catalogue_of(name);
  std::optional<std::string> bytes = objects.get(object, std::nullopt, std::move(stop));
  if (!bytes) return std::nullopt;
  std::optional<Header> header = header_in(*bytes);
  const size_t end = bytes->size() - std::min(bytes->size(), kDigestSize);
  if (!header || bytes->substr(end) != crypto::digest_of(std::string_view(*bytes).substr(0, end))) {
    throw_damaged("the list of chunks", object, "has been altered or cut short");
  }
  if (header->name != name) throw_damaged("the list of chunks", object, "belongs to another archive");
  bytes->resize(end);
  Catalogue catalogue;
  catalogue.header_ = *std::move(header);
  catalogue.bytes_ = *std::move(bytes);
  return catalogue;
}

std::string Catalogue::bytes_of(const Header& header, const Contents& contents, Cipher& cipher) {
  const std::string line = to_json(header).dump() + '\n';
  std::string bytes = line;
  cipher.seal(label_of(header), to_json(contents).dump(), bytes, line);
  return bytes + crypto::digest_of(bytes);
}

Contents Catalogue::open(Cipher& cipher) const {
  const std::string_view bytes = bytes_;
  const size_t start = bytes.find('\n') + 1;
  const auto plain =
      cipher.open(label_of(header_), start, bytes.substr(start), kLargestContents, bytes.substr(0, start));
  if (!plain) throw_damaged("the list of chunks", catalogue_of(header_.name), "has been altered");
  return from_json<Contents>(Json::parse(*plain));
}

PackPart::PackPart(store::ObjectStore& objects, const std::string& pack, store::Range range, std::stop_token stop)
    : start_(range.offset), bytes_(objects.get(pack, range, std::move(stop))) {}

std::string_view PackPart::open(const Place& place, Cipher& cipher, std::string_view what) const {
  if (!bytes_) throw_damaged(what, place.pack, "is missing");
  if (place.offset + place.length > start_ + bytes_->size()) throw_damaged(what, place.pack, "has been cut short");
  const std::string_view sealed = std::string_view(*bytes_).substr(place.offset - start_, place.length);
  const auto plain = cipher.open(place.pack, place.offset, sealed, kLargestPiece);
  // Its tag holds for this place alone, so its digest would tell nothing more, and cost a fifth of a wake.
  if (!plain) throw_damaged(what, place.pack, fmt::format("has been altered or swapped, at byte {}", place.offset));
  return *plain;
}

Index read_index(store::ObjectStore& objects, const Place& place, Cipher& cipher, std::string_view what,
                 std::stop_token stop) {
  const PackPart part(objects, place.pack, {place.offset, place.length}, std::move(stop));
  return from_json<Index>(Json::parse(part.open(place, cipher, fmt::format("the index of chunks for {}", what))));
}

std::optional<Json> read_note(const keys::Shelf& shelf, const std::string& name, std::stop_token stop) {
  const auto catalogue = Catalogue::read(*shelf.objects, name, stop);
  if (!catalogue) return std::nullopt;
  Cipher cipher(shelf.keys->find(catalogue->header().key, std::move(stop)));
  return catalogue->open(cipher).note;
}

std::vector<std::string> list(store::ObjectStore& objects, const std::string& prefix, std::stop_token stop) {
  std::vector<std::string> names;
  const auto add = [&](const store::ObjectInfo& object) {
    names.push_back(object.name.substr(object.name.find('/') + 1));
  };
  objects.list(kCatalogues + prefix, add, std::move(stop));
  std::ranges::sort(names);
  return names;
}

void remove(store::ObjectStore& objects, const std::string& name, std::stop_token stop) {
  objects.remove(catalogue_of(name), std::move(stop));
}

}  // namespace space::agent::archive
