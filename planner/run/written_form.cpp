#include "planner/run/written_form.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "agent/wire/oci.hpp"
#include "support/crypto/hash.hpp"

namespace space::planner {
namespace {

constexpr size_t kMostScratchFiles = 20'000;

std::string hex_of(const std::string& digest) { return digest.substr(digest.find(':') + 1); }

Json spelt_rules(const Json& rules) {
  Json spelt = Json::array();
  for (Json rule : rules.items()) {
    if (rule.is_object()) {
      if (!rule["ports"].items().empty()) rule.set("port", rule["ports"]);
      rule.erase("ports");
    }
    spelt.push_back(std::move(rule));
  }
  return spelt;
}

}  // namespace

Json WrittenForm::of(const providers::Schema& schema, Json attributes) {
  for (const auto& [name, effect] : schema.derived) attributes.erase(name);
  if (schema.kind == "template") spell_template(attributes);
  if (schema.kind == "egress") {
    for (const char* list : {"allow", "deny"}) attributes.set(list, spelt_rules(attributes[list]));
  }
  return with_authority_files(attributes, schema.body.fields);
}

std::optional<fs::path> WrittenForm::stand_in(std::string_view path) const {
  const auto found = stand_ins_.find(path);
  return found == stand_ins_.end() ? std::nullopt : std::optional(found->second);
}

Json WrittenForm::with_authority_files(const Json& value, const std::vector<providers::Field>& fields) {
  if (fields.empty() || (!value.is_array() && !value.is_object())) return value;
  if (value.is_array()) {
    Json::Array items;
    for (const Json& item : value.items()) items.push_back(with_authority_files(item, fields));
    return items;
  }
  Json::Members members;
  for (const auto& [key, member] : value.members()) {
    // A key that is no field is one of a map, whose values have the fields.
    const auto field = std::ranges::find(fields, key, &providers::Field::name);
    if (field != fields.end() && field->type.name == "path" && member.is_string() &&
        member.as_string().starts_with("-----BEGIN")) {
      const auto [path, is_new] = name_stand_in(member.as_string());
      if (is_new) write(stand_ins_.at(path), member.as_string());
      members.emplace_back(key, path);
    } else {
      members.emplace_back(key, with_authority_files(member, field != fields.end() ? field->type.fields : fields));
    }
  }
  return Json::object(std::move(members));
}

void WrittenForm::spell_template(Json& attributes) {
  Json from = attributes["from"];
  from.erase("template_hash");
  if (const Json* layout = from.find("image_layout")) from = Json::object({{"image", layout_for(layout->as_string())}});
  attributes.set("from", std::move(from));

  // Attributes leave out text that is empty.
  if (attributes["revision"].is_null()) attributes.set("revision", "");
  Json::Members files = attributes["files"].members();
  for (auto& [path, file] : files) {
    if (file["source"].is_null() && file["content"].is_null()) file.set("content", "");
  }
  attributes.set("files", Json::object(std::move(files)));
}

// Its parts are holes of the right size, since the reader of a layout opens none of them.
std::string WrittenForm::layout_for(const std::string& digest) {
  const auto document = images_->find(digest);
  if (document == images_->end()) throw Error("bad_image", "the manifest of its image is missing");
  const auto [path, is_new] = name_stand_in(digest);
  if (!is_new) return path;
  wire::ImageManifest image = wire::find_image_manifest(digest, [&](const std::string&) { return document->second; });
  const fs::path& layout = stand_ins_.at(path);
  const fs::path blobs = layout / "blobs/sha256";
  make_folders(blobs);
  image.layers.push_back(image.config);
  for (const wire::ImageBlob& part : image.layers) {
    write(blobs / hex_of(part.digest), "");
    fs::resize_file(blobs / hex_of(part.digest), part.size);
  }
  write(blobs / hex_of(image.digest), document->second);
  const Json entry = Json::object({{"digest", image.digest}, {"size", document->second.size()}});
  write(layout / "index.json", Json::object({{"manifests", Json::array({entry})}}).dump());
  return path;
}

std::pair<std::string, bool> WrittenForm::name_stand_in(std::string_view content) {
  if (!scratch_) scratch_.emplace();
  const std::string name = hex_of(crypto::digest_of(content));
  const auto [entry, is_new] = stand_ins_.try_emplace("./" + name, scratch_->path() / name);
  return {entry->first, is_new};
}

void WrittenForm::write(const fs::path& file, std::string_view bytes) {
  if (++files_ > kMostScratchFiles) {
    throw Error("too_large", fmt::format("the fleet has more than the limit of {} files of authorities and parts of "
                                         "local images",
                                         kMostScratchFiles));
  }
  write_file(file, bytes);
}

}  // namespace space::planner
