#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "support/base/json.hpp"

namespace space::policy {

struct NormalPath {
  std::string path;          // starts with "/", and has no query
  std::string_view refusal;  // a literal: why servers could disagree on what it names. `path` is then as it was sent.
};

// The path of a request's target, as rules see it: each byte that may stand bare does, and every other, "*" among
// them, is %XX in upper case. It is for matching alone: a server gets the target as it was sent.
NormalPath normalize_path(std::string_view target);

// Whether some server takes two segments of normal paths for one: they differ in the case of ASCII letters, or in
// final dots and blanks.
bool alike(std::string_view first, std::string_view second);

// A path in which `*` stands for one segment, and a final `**` for any number of them, none included.
class PathPattern {
 public:
  PathPattern() = default;
  // Throws "bad_path", with a remedy.
  static PathPattern parse(std::string_view text);

  const std::string& text() const { return text_; }
  // `path` is normal.
  bool matches(std::string_view path) const;
  // As a `deny` matches: segments need only be alike(), and a final slash counts for nothing.
  bool matches_loosely(std::string_view path) const;
  bool matches_all() const { return text_ == "/**"; }
  // Whether some path matches both.
  bool overlaps(const PathPattern& other) const;

  Json to_json() const { return text_; }
  static PathPattern from_json(const Json& json) { return parse(json.as_string()); }
  auto operator<=>(const PathPattern&) const = default;

 private:
  std::string text_;
};

}  // namespace space::policy
