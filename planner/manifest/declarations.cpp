#include "planner/manifest/declarations.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/manifest/top_level.hpp"
#include "support/base/suggest.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

Mistake bad_name(Span span, std::string_view name) {
  return {span, in_quotes(name) + " cannot be a name",
          fmt::format("a name has up to {} letters, digits, - and _, and starts with a letter or a digit",
                      providers::kLongestName)};
}

// Each place that gives the key. It must be given somewhere, unless it is there in a spelling that is refused anyway.
std::vector<const Value*> find_needed(FleetFiles& files, std::string_view key, std::string_view example) {
  std::vector<const Value*> found;
  bool is_misspelt = false;
  for (const auto* documents : {&files.documents(), &files.fragments()}) {
    for (const Value& document : *documents) {
      for (const Value& member : document.children) {
        if (member.key == key) found.push_back(&member);
        is_misspelt = is_misspelt || nearest_spelling(member.key, std::array{key});
      }
    }
  }
  if (found.empty() && files.whole() && !is_misspelt) {
    files.diagnostics().error({files.documents().front().span, fmt::format("the manifest has no \"{}\"", key),
                               fmt::format("add \"{}: {}\" to one of its files", key, example)});
  }
  return found;
}

void check_version(FleetFiles& files) {
  for (const Value* version : find_needed(files, "version", kManifestVersion)) {
    if (version->text == kManifestVersion) continue;
    const bool is_newer = parse_integer(version->text) > parse_integer(kManifestVersion);
    files.diagnostics().error(
        {version->place(),
         fmt::format("this space reads manifests of version {}, not {}", kManifestVersion, in_quotes(version->text)),
         is_newer ? "use a newer space" : fmt::format("write version: {}", kManifestVersion)});
  }
}

// False if the section could not be read.
bool declare(Section& section, const Value& members, FleetFiles& files) {
  if (members.shape == Value::Shape::kNothing) return true;
  if (!members.is_map()) {
    files.diagnostics().error(providers::wrong_shape(members, "a map"));
    return false;
  }
  for (const Value& body : members.children) {
    if (!providers::is_name(body.key)) files.diagnostics().error(bad_name(body.key_span, body.key));
    const auto [first, is_new] = section.bodies.emplace(body.key, &body);
    if (is_new || files.diagnostics().overflowed()) continue;
    files.diagnostics().error({body.key_span,
                               fmt::format("duplicate {} {}: it is also declared at {}", section.schema->kind,
                                           in_quotes(body.key), files.sources().locate(first->second->key_span).text()),
                               "remove or rename one of the two"});
  }
  return true;
}

void merge_member(Declarations& all, const Value& member, FleetFiles& files, const std::vector<std::string>& keys) {
  if (member.key == "version" || member.key == "fleet") return;
  const auto section = std::ranges::find(all.sections, member.key,
                                         [](const Section& each) { return std::string_view(each.schema->section); });
  if (section != all.sections.end()) {
    all.whole = declare(*section, member, files) && all.whole;
    return;
  }
  Mistake mistake = providers::unknown_key(member, keys, planned_sections());
  if (member.key.starts_with("x-") || member.key.starts_with('.')) {
    mistake.help = "to share keys, put the anchor on the first resource that has them";
  }
  files.diagnostics().error(mistake);
  if (nearest_spelling(member.key, keys) && !member.is_text()) all.whole = false;
}

}  // namespace

std::string read_fleet_name(FleetFiles& files) {
  const size_t errors_before = files.diagnostics().errors_raised();
  const std::vector<const Value*> names = find_needed(files, "fleet", "NAME");
  for (const Value* name : names) {
    if (!name->is_text()) {
      files.diagnostics().error(providers::wrong_shape(*name, "a name"));
    } else if (name->has_expression) {
      files.diagnostics().error({name->span, "the fleet's name cannot hold an expression", "write it out"});
    } else if (!providers::is_name(name->text)) {
      files.diagnostics().error(bad_name(name->span, name->text));
    } else if (name->text != names.front()->text) {
      files.diagnostics().error({name->span,
                                 fmt::format("this fleet is called {} at {}", in_quotes(names.front()->text),
                                             files.sources().locate(names.front()->span).text()),
                                 "a folder holds one fleet: move the other to a folder of its own"});
    }
  }
  return names.empty() || files.diagnostics().errors_raised() != errors_before ? "" : std::string(names.front()->text);
}

Declarations merge_documents(FleetFiles& files, const providers::Registry& kinds) {
  Declarations all{.fleet = read_fleet_name(files), .whole = files.whole()};
  check_version(files);
  for (const providers::Schema* schema : schemas_of(kinds)) all.sections.push_back({schema});
  const std::vector<std::string> keys = top_level_keys(kinds);
  for (const Value& document : files.documents()) {
    if (document.is_map()) {
      for (const Value& member : document.children) merge_member(all, member, files, keys);
    } else if (document.shape != Value::Shape::kNothing) {
      files.diagnostics().error(
          {document.span, "a manifest is a map of keys, and this document is not", "its keys are " + join(keys, ", ")});
    }
  }
  return all;
}

}  // namespace space::planner
