#include "planner/manifest/fleet_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/manifest/encoding.hpp"
#include "planner/manifest/limits.hpp"
#include "planner/manifest/top_level.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

constexpr std::string_view kNameTheFleet =
    R"(name the fleet's folder or file, or start one with "version: 1" and "fleet: NAME")";

bool is_yaml(std::string_view name) {
  const std::string lower = to_lower(name);
  return lower.ends_with(".yaml") || lower.ends_with(".yml");
}

bool is_blank(const YamlFile& file) {
  return std::ranges::all_of(file.documents, [](const Value& value) { return value.shape == Value::Shape::kNothing; });
}

}  // namespace

FleetFiles::FleetFiles(const fs::path& path, const providers::Registry& kinds) : path_(path) {
  try {
    if (fs::is_directory(path)) {
      read_folder(kinds);
    } else if (!fs::exists(path)) {
      refuse(path, "there is no such file or folder", kNameTheFleet);
    } else {
      repository_.emplace(fs::absolute(path).parent_path());
      const YamlFile file = parse(path, weight_);
      take(file);
      if (file.whole && is_blank(file)) refuse(path, "the file is empty", kNameTheFleet);
    }
  } catch (const Error& error) {
    refuse(path, error.cause(), error.remedy());
  } catch (const fs::filesystem_error& error) {
    refuse(path, error.code().message(), "");
  }
}

void FleetFiles::read_folder(const providers::Registry& kinds) {
  repository_.emplace(path_);
  for (const std::string& name : list_folder(path_)) {
    if (is_yaml(name)) read_neighbour(name, kinds);
  }
  if (whole_ && documents_.empty()) {
    refuse(fs::canonical(path_), "there is no fleet in this folder: no *.yaml or *.yml file in it is a manifest",
           kNameTheFleet);
  }
}

void FleetFiles::read_neighbour(const std::string& name, const providers::Registry& kinds) {
  const fs::path path = path_ == "." ? fs::path(name) : path_ / name;
  const auto pass_over = [&](std::string_view why, std::string_view help) {
    diagnostics_.add_for_file(Severity::kWarning, path.string(), fmt::format("not part of the fleet: {}", why), help);
  };
  if (name.starts_with('.')) return warn_if_fleet(path, kinds);
  try {
    if (fs::is_directory(repository_->find(path_, name))) return pass_over("it is a folder", "");
    const YamlFile file = parse(path, weight_);
    if (looks_like_fleet(file.documents, kinds) || !file.whole) return take(file);
    if (is_blank(file)) return pass_over("it is empty", "");
    pass_over("it has none of a manifest's sections",
              "if that is right, move it to another folder to end this warning");
  } catch (const Error& error) {
    refuse(path, error.cause(), error.remedy());
  }
}

void FleetFiles::warn_if_fleet(const fs::path& hidden, const providers::Registry& kinds) {
  try {
    repository_->find(path_, hidden.filename().string());
    uint64_t weight = weight_;
    const YamlFile file = parse(hidden, weight);
    // .gitlab-ci.yml may hold only `variables`, which tells nothing.
    const auto has_our_key = [&](const Value& document) {
      return std::ranges::any_of(top_level_keys(kinds), [&](const std::string& key) { return document.find(key); });
    };
    if (looks_like_fleet(file.documents, kinds) && std::ranges::any_of(file.documents, has_our_key)) {
      diagnostics_.add_for_file(Severity::kWarning, hidden.string(),
                                "not part of the fleet: its name starts with a dot",
                                "rename it if it belongs to the fleet");
    }
  } catch (const Error&) {
    // Ignored: editors and file managers leave hidden links and binary files with such names.
  }
}

YamlFile FleetFiles::parse(const fs::path& file, uint64_t& weight) {
  if (!fs::is_regular_file(file))
    throw Error("bad_path", "this is not a regular file", "a manifest is a file on a disk");
  const uintmax_t size = fs::file_size(file);
  if (size > kLargestFile.count()) {
    throw Error("too_large",
                fmt::format("the file is too large: it has {}, and the limit is {}", Bytes(size).rounded(),
                            kLargestFile.text()),
                "split it, or move it out of the folder if it is no manifest");
  }
  if (bytes_ + size > kLargestFolder.count()) {
    throw Error("too_large",
                fmt::format("the folder's YAML files are larger than the limit of {}", kLargestFolder.text()),
                "split the fleet");
  }
  bytes_ += size;
  return parse_yaml(sources_.add(file.string(), decode_text(read_file(file, kLargestFile.count()))), store_, weight);
}

void FleetFiles::take(const YamlFile& file) {
  for (const Mistake& mistake : file.mistakes) diagnostics_.error(mistake);
  whole_ = whole_ && file.whole;
  std::vector<Value>& kept = file.whole ? documents_ : fragments_;
  kept.insert(kept.end(), file.documents.begin(), file.documents.end());
}

void FleetFiles::refuse(const fs::path& file, std::string_view cause, std::string_view help) {
  whole_ = false;
  diagnostics_.add_for_file(Severity::kError, file.string(), cause, help);
}

}  // namespace space::planner
