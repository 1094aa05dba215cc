#include "providers/template/origin.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/wire/snapshots.hpp"
#include "providers/sdk/types.hpp"
#include "providers/template/local_image.hpp"
#include "providers/template/registry_login.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"

namespace space::providers {
namespace {

// Debian's rule for the name of a package, which suits suites too. To apt, a final dash means "remove".
Type debian_name(const std::string& what, const std::string& example) {
  return types::parsed(what, [=](std::string_view text) {
    constexpr std::string_view kFirst = "abcdefghijklmnopqrstuvwxyz0123456789";
    const auto fits = [&](char c) {
      return kFirst.find(c) != std::string_view::npos || c == '+' || c == '-' || c == '.';
    };
    if (text.size() < 2 || text.find_first_of(kFirst) != 0 || text.ends_with('-') || !std::ranges::all_of(text, fits)) {
      throw Error("bad_name", fmt::format("{} is not a Debian {}", in_quotes(text), what),
                  fmt::format("write one name in lower case, such as {}", example));
    }
    return std::string(text);
  });
}

std::string mirror_url(std::string_view text) {
  if (text.find('@') != std::string_view::npos) {
    throw Error("bad_mirror", "a mirror cannot hold a login, since plans and the state show it");
  }
  while (text.ends_with('/')) text.remove_suffix(1);
  if (!(text.starts_with("http://") || text.starts_with("https://")) ||
      to_lower(text).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+.-~:/_%") != std::string::npos) {
    throw Error("bad_mirror", in_quotes(text) + " is not the URL of a mirror",
                "write one such as https://mirror.example.com/debian");
  }
  return std::string(text);
}

std::string snapshot_id(std::string_view text) {
  if (!wire::is_snapshot_id(text)) {
    throw Error("bad_snapshot", in_quotes(text) + " is not the id of a snapshot", "`space snapshot ls` lists them");
  }
  return std::string(text);
}

Json read_archive(const Value& value, Reading& reading) {
  return reading.upload(reading.local_path(value, value.text));
}

// A reference in a registry, or the digest of a local image's manifest.
Json read_image(const Value& value, Reading& reading) {
  if (!value.text.starts_with("./") && !value.text.starts_with("../")) return canonical_image_reference(value.text);
  const size_t colon = value.text.find(':', value.text.rfind('/'));
  const std::string tag(colon == std::string_view::npos ? "" : value.text.substr(colon + 1));
  LocalImage image = read_local_image(reading.local_path(value, value.text.substr(0, colon)), tag);
  for (Upload& blob : image.uploads) reading.upload(std::move(blob));
  return image.manifest_digest;
}

Json check_origin(Json origin, const Value& value, Reading& reading) {
  const auto is_there = [&](const char* key) { return value.find(key) != nullptr; };
  const auto sources =
      std::ranges::count_if(std::array{"builtin", "archive", "debian", "image", "template", "snapshot"}, is_there);
  // Any other key has been reported as unknown, and may be the source, misspelt.
  const bool has_other = std::ssize(value.children) > sources + is_there("packages") + is_there("mirror");
  if (sources > 1 || (sources == 0 && !has_other)) {
    throw Error("bad_source", "from takes exactly one of builtin, archive, debian, image, template and snapshot",
                "write, for example, from: {builtin: busybox}");
  }
  for (const char* key : {"packages", "mirror"}) {
    if (sources == 1 && is_there(key) && !is_there("debian")) {
      reading.error({value.find(key)->key_span, fmt::format("{} goes with debian only", key),
                     "to add software to another source, use run"});
    }
  }
  if (const Json image = origin["image"]; image.is_string() && crypto::is_digest(image.as_string())) {
    return Json::object({{"image_layout", image}});
  }
  if (const Json* parent = origin.find("template")) {
    origin.set("template_hash", reading.attributes_of(Address::from_json(*parent))["hash"]);
  }
  return origin;
}

}  // namespace

Type origin() {
  const Record record{
      {{.name = "builtin", .type = types::choice({"busybox"}), .doc = "A small system that needs no download."},
       {.name = "archive", .type = types::scalar("path", read_archive), .doc = "A tar archive of a root file system."},
       {.name = "debian", .type = debian_name("suite", "bookworm"), .doc = "A Debian release, such as `bookworm`."},
       {.name = "packages",
        .type = types::set(debian_name("package", "python3")),
        .doc = "With `debian`: what to install."},
       {.name = "mirror",
        .type = types::parsed("URL", mirror_url),
        .doc = "With `debian`: where the packages come from.",
        .fallback_doc = "Debian's own"},
       {.name = "image",
        .type = types::scalar("reference or path", read_image),
        .doc = "An OCI image in a registry, or a local layout if it starts with `./` or `../`. Both take `:tag`."},
       {.name = "template",
        .type = types::reference("template"),
        .doc = "Another template, whose disk, sizes, `env`, `user`, `workdir` and `services` this one starts with."},
       {.name = "snapshot",
        .type = types::parsed("snapshot id", snapshot_id),
        .doc = "A snapshot of one of the fleet's sandboxes, whose disk this one starts with."}}};
  Type type = types::refined(types::record(record), check_origin);
  type.convert = [convert = std::move(type.convert)](const Value& value, Reading& reading) {
    if (value.is_text()) {
      throw Error(
          "bad_source", "from must say what kind of source this is",
          fmt::format("write from: {{{}: {}}}", value.text == "busybox" ? "builtin" : "image", in_quotes(value.text)));
    }
    return convert(value, reading);
  };
  return type;
}

wire::Source source_of(const Json& origin, const IdOf& id_of) {
  wire::Source source{.packages = from_json<std::vector<std::string>>(origin["packages"])};
  if (const Json* mirror = origin.find("mirror")) source.mirror = mirror->as_string();
  for (const char* type : enum_names(wire::SourceType{})) {
    if (const Json* name = origin.find(type)) {
      source.type = from_json<wire::SourceType>(type);
      source.name = name->as_string();
    }
  }
  if (source.type == wire::SourceType::kTemplate) source.name = id_of(Address::parse(source.name));
  return source;
}

Json hashed_part_of(Json origin) {
  origin.erase("template");
  return origin;
}

}  // namespace space::providers
