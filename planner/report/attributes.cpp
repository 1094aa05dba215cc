#include "planner/report/attributes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "providers/egress/authorities.hpp"
#include "providers/sdk/sensitive.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

constexpr size_t kLongestValue = 90;
constexpr size_t kWidestAlignedPath = 32;
constexpr size_t kShortDigest = 19;  // "sha256:" and 12 digits
constexpr size_t kWholeDigest = 71;

bool is_word(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char letter) {
    return std::isalnum(letter) != 0 || punctuation.find(static_cast<char>(letter)) != std::string_view::npos;
  });
}

std::string in_quotes(const std::string& text) { return printable(Json(text).dump()); }

bool is_sensitive(const std::string& text) { return text.find(providers::kMarkerEdge) != std::string::npos; }

std::string masked_text(const std::string& text) {
  const std::string shown = providers::masked(text).as_string();
  return shown == "(sensitive)" ? shown : in_quotes(shown);
}

std::string string_text(const std::string& text) {
  if (is_sensitive(text)) return masked_text(text);
  if (!is_word(text, "_-./:*@+=")) return in_quotes(text);
  return text.size() == kWholeDigest && text.starts_with("sha256:") ? text.substr(0, kShortDigest) : text;
}

bool is_empty(const Json& value) {
  return value.is_null() || (value.is_array() && value.items().empty()) ||
         (value.is_object() && value.members().empty());
}

std::string value_text(const Json& value) {
  if (value.is_null()) return "(none)";
  if (value.is_string()) return string_text(value.as_string());
  std::vector<std::string> parts;
  if (value.is_array()) {
    for (const Json& item : value.items()) parts.push_back(value_text(item));
    return fmt::format("[{}]", join(parts, ", "));
  }
  if (!value.is_object()) return value.dump();
  for (const auto& [key, item] : value.members()) {
    // A rule's certificates would fill a screen, and tell a reviewer nothing.
    const bool is_pem = key == "ca" && item.is_string() && value.find("ports") != nullptr;
    parts.push_back(string_text(key) + ": " +
                    (is_pem ? providers::short_form_of_authorities(item.as_string()) : value_text(item)));
  }
  return fmt::format("{{{}}}", join(parts, ", "));
}

std::string path_to(const std::string& parent, const std::string& key) {
  if (!is_word(key, "_-")) return fmt::format("{}[{}]", parent, in_quotes(key));
  return parent.empty() ? key : fmt::format("{}.{}", parent, key);
}

// A list's item, or a text's line.
struct Piece {
  std::string text;
  std::string unmasked;  // tells apart two that are masked alike, and is never shown
  auto operator<=>(const Piece&) const = default;
};
using Pieces = std::vector<Piece>;

Pieces pieces_of(const Json& value) {
  Pieces pieces;
  if (value.is_array()) {
    for (const Json& item : value.items()) pieces.push_back({value_text(item), item.dump()});
  } else if (value.is_string()) {
    for (std::string_view rest = value.as_string(); !rest.empty();) {
      const std::string line(rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1));
      pieces.push_back(is_sensitive(line) ? Piece{masked_text(line), line} : Piece{in_quotes(line)});
      rest.remove_prefix(line.size());
    }
  } else if (!value.is_null()) {
    pieces.push_back({value_text(value), value.dump()});
  }
  return pieces;
}

Pieces without(const Pieces& pieces, const Pieces& others) {
  std::map<std::pair<std::string_view, std::string_view>, int> unmatched;
  for (const Piece& other : others) ++unmatched[{other.text, other.unmasked}];
  Pieces rest;
  for (const Piece& piece : pieces) {
    if (unmatched[{piece.text, piece.unmasked}]-- <= 0) rest.push_back(piece);
  }
  return rest;
}

// Only the pieces that come and go, unless those that stay have moved: then all between the first and last difference.
std::vector<std::string> compare_pieces(Pieces before, Pieces after) {
  const auto [old_start, new_start] = std::ranges::mismatch(before, after);
  before.erase(before.begin(), old_start);
  after.erase(after.begin(), new_start);
  while (!before.empty() && !after.empty() && before.back() == after.back()) {
    before.pop_back();
    after.pop_back();
  }
  const Pieces gone = without(before, after);
  const Pieces come = without(after, before);
  const bool moved = without(before, gone) != without(after, come);
  std::vector<std::string> lines;
  for (const Piece& piece : moved ? before : gone) lines.push_back("- " + piece.text);
  for (const Piece& piece : moved ? after : come) lines.push_back("+ " + piece.text);
  return lines;
}

void list(const std::string& path, const Json& value, std::vector<AttributeLine>& lines) {
  if (is_empty(value)) return;
  if (value.is_object()) {
    for (const auto& [key, item] : value.members()) list(path_to(path, key), item, lines);
  } else if (std::string text = value_text(value); text.size() <= kLongestValue) {
    lines.push_back({.path = path, .value = std::move(text)});
  } else {
    lines.push_back({.path = path});
    for (Piece& piece : pieces_of(value)) lines.back().below.push_back(std::move(piece.text));
  }
}

void compare(const std::string& path, const Json& before, const Json& after, std::vector<AttributeLine>& lines) {
  if (before == after) return;
  const bool has_keys = (before.is_object() || before.is_null()) && (after.is_object() || after.is_null());
  if (has_keys && !(is_empty(before) && is_empty(after))) {
    std::set<std::string> keys;
    for (const auto& member : before.members()) keys.insert(member.first);
    for (const auto& member : after.members()) keys.insert(member.first);
    for (const std::string& key : keys) compare(path_to(path, key), before[key], after[key], lines);
  } else if (std::string text = value_text(before) + " -> " + value_text(after); text.size() <= kLongestValue) {
    lines.push_back({.path = path, .value = std::move(text)});
  } else {
    lines.push_back({.path = path, .below = compare_pieces(pieces_of(before), pieces_of(after))});
  }
}

}  // namespace

std::vector<AttributeLine> list_attributes(const Json& attributes) {
  std::vector<AttributeLine> lines;
  list("", attributes, lines);
  return lines;
}

std::vector<AttributeLine> compare_attribute(const std::string& name, const Json& before, const Json& after) {
  std::vector<AttributeLine> lines;
  compare(name, before, after, lines);
  return lines;
}

std::string attribute_text(const std::vector<AttributeLine>& lines, std::string_view indent, Style style) {
  size_t width = 0;
  for (const AttributeLine& line : lines) {
    if (line.path.size() <= kWidestAlignedPath) width = std::max(width, line.path.size());
  }
  std::string text;
  for (const AttributeLine& line : lines) {
    text.append(indent).append(line.path) += ':';
    if (!line.value.empty()) text.append(width - std::min(width, line.path.size()) + 1, ' ') += line.value;
    if (!line.note.empty()) text += "    " + style.paint(Colour::kRed, "# " + line.note);
    text += '\n';
    for (const std::string& piece : line.below) {
      text.append(indent) += "  ";
      if (piece.starts_with("- ") || piece.starts_with("+ ")) {
        text += style.paint(piece.starts_with('-') ? Colour::kRed : Colour::kGreen, piece);
      } else {
        text += piece;
      }
      text += '\n';
    }
  }
  return text;
}

}  // namespace space::planner
