#include "providers/template/local_image.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "agent/wire/oci.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::providers {
namespace {

constexpr const char* kHowToMake = "make one with `skopeo copy SOURCE oci:FOLDER:TAG`";

// `layout` is canonical, and so is the result.
fs::path file_in(const fs::path& layout, const std::string& name) {
  std::error_code failure;
  fs::path file = fs::canonical(layout / name, failure);
  if (!failure && std::ranges::mismatch(layout, file).in1 != layout.end()) {
    throw Error("bad_image", fmt::format("the image layout's {} leads outside its folder", name),
                "replace the link with the file itself");
  }
  if (failure || !fs::is_regular_file(file, failure)) {
    throw Error("bad_image", fmt::format("the folder is not a whole OCI image layout: it has no file {}", name),
                kHowToMake);
  }
  return file;
}

fs::path blob_in(const fs::path& layout, const std::string& digest) {
  return file_in(layout, "blobs/sha256/" + digest.substr(digest.find(':') + 1));
}

std::string tag_of(const Json& entry) {
  const Json& name = entry["annotations"]["org.opencontainers.image.ref.name"];
  return name.is_string() ? name.as_string() : "";
}

std::string advice_on_tags(const Json::Array& entries) {
  std::set<std::string> tags;
  for (const Json& entry : entries) {
    if (!tag_of(entry).empty() && tags.size() < 20) tags.insert(printable(tag_of(entry)));
  }
  return tags.empty() ? kHowToMake : "name one of its tags: " + join({tags.begin(), tags.end()}, ", ");
}

// Entries for different platforms are one image, and so are two tags of one digest.
bool is_one_image(const Json::Array& entries) {
  std::set<std::string> tags;
  std::set<std::string> digests;
  std::set<std::string> platforms;
  for (const Json& entry : entries) {
    tags.insert(tag_of(entry));
    digests.insert(entry["digest"].as_string());
    platforms.insert(entry["platform"].dump());
  }
  return digests.size() == 1 || (tags.size() == 1 && platforms.size() > 1);
}

Json::Array entries_tagged(const Json::Array& entries, const std::string& tag) {
  if (entries.empty()) throw Error("bad_image", "the image layout holds no image", kHowToMake);
  if (tag.empty()) {
    if (is_one_image(entries)) return entries;
    throw Error("bad_image", "the image layout holds several images", advice_on_tags(entries));
  }
  Json::Array tagged;
  for (const Json& entry : entries) {
    if (tag_of(entry) == tag) tagged.push_back(entry);
  }
  if (tagged.empty()) {
    throw Error("bad_image", fmt::format("the image layout has no tag {}", printable(tag)), advice_on_tags(entries));
  }
  return tagged;
}

Json::Array read_index(const fs::path& layout, const std::string& tag) {
  try {
    const Json index = Json::parse(read_file(file_in(layout, "index.json"), wire::kImageDocumentLimit));
    return entries_tagged(index["manifests"].items(), tag);
  } catch (const Error& error) {
    if (error.code() != "bad_json") throw;
    throw Error("bad_image", "the image layout's index.json is malformed: " + printable(error.cause()), kHowToMake);
  }
}

}  // namespace

LocalImage read_local_image(const fs::path& folder, const std::string& tag) {
  std::error_code failure;
  const fs::path layout = fs::canonical(folder, failure);
  if (failure) throw_errno("open the image layout " + folder.string(), failure.value());
  const auto manifest = wire::find_image_manifest_among(read_index(layout, tag), [&](const std::string& digest) {
    return read_file(blob_in(layout, digest), wire::kImageDocumentLimit);
  });

  LocalImage image{.manifest_digest = manifest.digest};
  image.uploads.push_back({.digest = manifest.digest, .file = blob_in(layout, manifest.digest)});
  std::vector<wire::ImageBlob> parts = manifest.layers;
  parts.push_back(manifest.config);
  for (const wire::ImageBlob& part : parts) {
    if (std::ranges::count(image.uploads, part.digest, &Upload::digest) > 0) continue;
    const fs::path file = blob_in(layout, part.digest);
    if (fs::file_size(file, failure) != part.size) {
      throw Error("digest_mismatch",
                  fmt::format("the image's part {} is not of the size that it should be", part.digest),
                  "copy the image again");
    }
    image.uploads.push_back({.digest = part.digest, .file = file});
  }
  return image;
}

}  // namespace space::providers
