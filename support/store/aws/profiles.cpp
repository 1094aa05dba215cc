#include "support/store/aws/profiles.hpp"

#include <fmt/core.h>

#include <vector>

#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/store/settings_file.hpp"

namespace space::aws {
namespace {

using Profiles = std::map<std::string, Profile>;

std::string_view without_comment(std::string_view line) {
  for (size_t index = 0; index < line.size(); ++index) {
    const bool starts_word = index == 0 || line[index - 1] == ' ' || line[index - 1] == '\t' || line[index - 1] == ']';
    if (starts_word && (line[index] == '#' || line[index] == ';')) return line.substr(0, index);
  }
  return line;
}

std::string_view without_quotes(std::string_view text) {
  const bool is_quoted = text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

// Empty for a section of the config file that is no profile.
std::string profile_name(std::string_view section, bool is_config) {
  section = trim(section);
  if (!is_config || section == "default") return std::string(section);
  if (!section.starts_with("profile ") && !section.starts_with("profile\t")) return "";
  return std::string(without_quotes(trim(section.substr(std::string_view("profile").size()))));
}

void add_profiles(const std::string& path, bool is_config, Profiles& profiles) {
  const auto lines = store::read_settings_file(path).value_or(std::vector<std::string>());
  Profile* profile = nullptr;
  size_t parent_indent = std::string::npos;  // of a key with no value, below which a service's own keys stand
  for (size_t index = 0; index < lines.size(); ++index) {
    const std::string_view line = trim(without_comment(lines[index]));
    const size_t indent = lines[index].find_first_not_of(" \t");
    if (line.empty()) continue;
    if (line.starts_with('[') && line.ends_with(']')) {
      profile = &profiles[profile_name(line.substr(1, line.size() - 2), is_config)];
      parent_indent = std::string::npos;
      continue;
    }
    if (indent > parent_indent) continue;
    const size_t equals = line.find_first_of("=:");
    if (profile == nullptr || equals == std::string_view::npos) {
      throw Error("bad_file",
                  fmt::format("{}:{}: this is neither a [profile] nor a name = value below one", path, index + 1));
    }
    const std::string_view value = without_quotes(trim(line.substr(equals + 1)));
    (*profile)[to_lower(trim(line.substr(0, equals)))] = value;
    parent_indent = value.empty() ? indent : std::string::npos;
  }
}

}  // namespace

Profiles read_profiles(const Environment& environment) {
  Profiles profiles;
  try {
    for (const std::string_view name : {"AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"}) {
      const auto path = environment.find(name);
      if (path != environment.end()) add_profiles(path->second, name == "AWS_CONFIG_FILE", profiles);
    }
  } catch (const Error& error) {
    throw Error("no_credentials", error.cause(), "mend the file, or write it again with `aws configure`");
  }
  return profiles;
}

}  // namespace space::aws
