#pragma once

#include <compare>
#include <string>
#include <string_view>

namespace space::planner {

// A git repository and a ref in it, as a manifest spells them.
struct GitSource {
  // Refuses what git could take for an option or a helper program, and a login. Throws "bad_git_source", whose text
  // never repeats a URL.
  static GitSource parse(std::string_view url, std::string_view ref);

  // A path, or a file:// URL.
  bool is_local() const;
  bool is_relative() const { return is_local() && !url.starts_with('/') && !url.starts_with("file://"); }
  // "https://example.com/modules.git at v1"
  std::string text() const { return url + " at " + ref; }
  auto operator<=>(const GitSource&) const = default;

  std::string url;
  std::string ref;
};

// All of a commit's name: 40 or 64 hex digits in lower case.
bool is_commit(std::string_view text);

}  // namespace space::planner
