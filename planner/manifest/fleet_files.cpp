#include "planner/manifest/fleet_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/manifest/encoding.hpp"
#include "planner/manifest/fleet_path.hpp"
#include "planner/manifest/limits.hpp"
#include "planner/manifest/top_level.hpp"
#include "planner/manifest/yaml_text.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

Error no_fleet(std::string cause) {
  return {"no_fleet", std::move(cause),
          R"(name the fleet's folder or file, or start one with "version: 1" and "fleet: NAME")"};
}

bool is_yaml(std::string_view name) {
  const std::string lower = to_lower(name);
  return lower.ends_with(".yaml") || lower.ends_with(".yml");
}

bool is_blank(const YamlFile& file) {
  return std::ranges::all_of(file.documents, [](const Value& value) { return value.shape == Value::Shape::kNothing; });
}

fs::path beside(const fs::path& folder, const fs::path& name) { return folder == "." ? name : folder / name; }

Span all_of(const SourceFile& file) { return file.span(0, file.text().size()); }

// Advice on syntax quotes the line, and so does a cause that names an alias or an escape.
Mistake without_quotations(const Mistake& mistake) {
  const bool cause_quotes = mistake.cause.find_first_of("*:") != kNowhere;
  if (!cause_quotes && !mistake.help.starts_with("put it in quotes")) return mistake;
  return {mistake.span, cause_quotes ? "this cannot be read as YAML" : mistake.cause,
          "the line is not shown, since it may hold a secret; text with special characters needs single quotes"};
}

}  // namespace

FleetFiles::FleetFiles(const providers::Registry& kinds, const std::vector<std::string>& variable_files)
    : kinds_(&kinds) {
  std::error_code unreadable;
  for (const std::string& file : variable_files) variable_files_.insert(fs::canonical(file, unreadable));
}

Documents FleetFiles::read_fleet(const fs::path& path) {
  Documents documents;
  try {
    check_fleet_path(path);
    if (!fs::exists(path)) throw no_fleet("there is no such file or folder");
    const bool is_folder = fs::is_directory(path);
    const fs::path shown = is_folder ? path : (path.has_parent_path() ? path.parent_path() : ".");
    documents.home = fleet_home_ = {fs::canonical(shown), shown, ".", &add_repository(Repository(shown))};
    if (is_folder) {
      read_folder(documents, {});
      if (documents.whole && documents.complete.empty()) {
        refuse(fleet_home_.folder,
               no_fleet("there is no fleet in this folder: no *.yaml or *.yml file in it is a manifest"), documents);
      }
    } else {
      const Parsed file = parse(path, path, weight_);
      take(file, secret_part(file), documents, {});
      if (file.yaml.whole && is_blank(file.yaml)) throw no_fleet("the file is empty");
    }
  } catch (const Error& error) {
    refuse(path, error, documents);
  } catch (const fs::filesystem_error& error) {
    refuse(path, Error("system", error.code().message()), documents);
  }
  return documents;
}

Documents FleetFiles::read_module(const Home& home, const Within& within) {
  Documents documents{home};
  try {
    read_folder(documents, within);
  } catch (const fs::filesystem_error& error) {
    refuse(home.shown, Error("system", error.code().message()), documents, within);
  }
  return documents;
}

std::vector<Value> FleetFiles::read_variable_file(const fs::path& path) {
  Documents documents;
  try {
    if (!fs::exists(path)) throw Error("bad_path", "there is no such file of variables");
    // The command names the file, but a pull request may have made it a link.
    const fs::path spelt = fs::absolute(path).lexically_normal();
    if (fleet_home_.repository != nullptr && fleet_home_.repository->holds(spelt)) {
      fleet_home_.repository->find(fleet_home_.folder, spelt.lexically_relative(fleet_home_.folder).string());
    }
    if (fs::is_directory(path)) throw Error("bad_path", "this is a folder", "--var-file takes one file");
    return read_variable_text(path.string(), read_text(path));
  } catch (const Error& error) {
    refuse(path, error, documents);
  } catch (const fs::filesystem_error& error) {
    refuse(path, Error("system", error.code().message()), documents);
  }
  return {};
}

std::vector<Value> FleetFiles::read_variable_text(const std::string& name, std::string text) {
  const SourceFile& source = sources_.add(name, std::move(text));
  Documents documents{fleet_home_};
  const Parsed file{&source, parse_yaml(source, store_, weight_)};
  take(file, all_of(source), documents, {});
  if (file.yaml.whole && is_blank(file.yaml)) diagnostics_.add_for_file(Severity::kWarning, name, "this sets nothing");
  return documents.complete;
}

const Home& FleetFiles::home_of(Span span) const { return homes_.at(&sources_.file_of(span)); }

std::string FleetFiles::place_of(Span span) const {
  const SourceFile& file = sources_.file_of(span);
  return fmt::format("{}:{}", beside(homes_.at(&file).from_fleet, fs::path(file.name()).filename()).string(),
                     file.line_number(file.offset_of(span)));
}

void FleetFiles::read_folder(Documents& into, const Within& within) {
  for (const std::string& name : list_folder(into.home.folder)) {
    if (!is_yaml(name)) continue;
    if (name.starts_with('.')) {
      warn_if_fleet(name, into.home, within);
    } else {
      read_neighbour(name, into, within);
    }
  }
}

void FleetFiles::read_neighbour(const std::string& name, Documents& into, const Within& within) {
  const fs::path shown = beside(into.home.shown, name);
  const auto pass_over = [&](std::string_view why, std::string_view help) {
    diagnostics_.add_for_file(Severity::kWarning, shown.string(), fmt::format("not part of the fleet: {}", why), help,
                              within);
  };
  try {
    const fs::path path = into.home.repository->find(into.home.folder, name);
    if (variable_files_.contains(path)) return;
    if (fs::is_directory(path)) return pass_over("it is a folder", "");
    const Parsed file = parse(path, shown, weight_);
    if (looks_like_fleet(file.yaml.documents, *kinds_) || !file.yaml.whole) {
      return take(file, secret_part(file), into, within);
    }
    if (is_blank(file.yaml)) return pass_over("it is empty", "");
    pass_over("it has none of a manifest's sections",
              "if that is right, move it to another folder to end this warning");
  } catch (const Error& error) {
    refuse(shown, error, into, within);
  }
}

void FleetFiles::warn_if_fleet(const std::string& hidden, const Home& home, const Within& within) {
  try {
    const fs::path shown = beside(home.shown, hidden);
    uint64_t weight = weight_;
    const YamlFile file = parse(home.repository->find(home.folder, hidden), shown, weight).yaml;
    // .gitlab-ci.yml may hold only `variables`, which tells nothing.
    const auto has_our_key = [&](const Value& document) {
      return std::ranges::any_of(top_level_keys(*kinds_),
                                 [&](const std::string& key) { return key != "variables" && document.find(key); });
    };
    if (looks_like_fleet(file.documents, *kinds_) && std::ranges::any_of(file.documents, has_our_key)) {
      diagnostics_.add_for_file(Severity::kWarning, shown.string(), "not part of the fleet: its name starts with a dot",
                                "rename it if it belongs to the fleet", within);
    }
  } catch (const Error&) {
    // Ignored: editors and file managers leave hidden links and binary files with such names.
  }
}

std::string FleetFiles::read_text(const fs::path& file) {
  const uintmax_t size = fs::is_regular_file(file) ? fs::file_size(file) : 0;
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
  return decode_text(read_file(file, kLargestFile.count()));
}

FleetFiles::Parsed FleetFiles::parse(const fs::path& file, const fs::path& shown, uint64_t& weight) {
  if (!fs::is_regular_file(file)) {
    throw Error("bad_path", "this is not a regular file", "a manifest is a file on a disk");
  }
  const SourceFile& source = sources_.add(shown.string(), read_text(file));
  return {&source, parse_yaml(source, store_, weight)};
}

void FleetFiles::take(const Parsed& file, Span secret, Documents& into, const Within& within) {
  homes_.emplace(file.source, into.home);
  if (secret) diagnostics_.conceal(secret);
  for (const Mistake& mistake : file.yaml.mistakes) {
    const bool is_syntax = !file.yaml.whole && &mistake == &file.yaml.mistakes.front();
    const bool is_secret = secret.start <= mistake.span.start && mistake.span.start <= secret.start + secret.length;
    diagnostics_.error(is_syntax && is_secret ? without_quotations(mistake) : mistake, within);
  }
  into.whole = into.whole && file.yaml.whole;
  std::vector<Value>& kept = file.yaml.whole ? into.complete : into.fragments;
  kept.insert(kept.end(), file.yaml.documents.begin(), file.yaml.documents.end());
}

// In a file that could not be read, only the text can tell where a sensitive value may be.
Span FleetFiles::secret_part(const Parsed& file) const {
  if (file.yaml.whole) return {};
  const std::string_view text = file.source->text();
  const auto is_in_text = [&](const std::string& key) { return text.find(key) != kNowhere; };
  if (std::ranges::none_of(top_level_keys(*kinds_), is_in_text)) return all_of(*file.source);
  const size_t start = text.find("variables");
  const size_t last = text.rfind("sensitive");
  if (start == kNowhere || last == kNowhere || last < start) return {};
  const size_t end = std::min(first_line_outside(text, last, 0), text.size() + 1);
  return file.source->span(start, end - 1 - start);
}

void FleetFiles::refuse(const fs::path& file, const Error& error, Documents& into, const Within& within) {
  into.whole = false;
  diagnostics_.add_for_file(Severity::kError, file.string(), error.cause(), error.remedy(), within);
}

}  // namespace space::planner
