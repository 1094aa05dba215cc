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

// The path of a request's target, as rules see it.
NormalPath normalize_path(std::string_view target);

// A path in which `*` stands for one segment, and a final `**` for any number of them, none included.
class PathPattern {
 public:
  PathPattern() = default;
  // Throws "bad_path", with a remedy.
  static PathPattern parse(std::string_view text);

  const std::string& text() const { return text_; }
  // `path` is normal.
  bool matches(std::string_view path) const;
  // Whether some path matches both.
  bool overlaps(const PathPattern& other) const;

  Json to_json() const { return text_; }
  static PathPattern from_json(const Json& json) { return parse(json.as_string()); }
  auto operator<=>(const PathPattern&) const = default;

 private:
  std::string text_;
};

}  // namespace space::policy
