#include "planner/manifest/functions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

#include "planner/manifest/limits.hpp"
#include "planner/manifest/operators.hpp"
#include "support/base/diagnostic.hpp"
#include "support/base/error.hpp"
#include "support/base/suggest.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

using Arguments = std::span<const Value>;

constexpr size_t kAny = SIZE_MAX;

// Unlike string_view::find, it takes linear time whatever the two hold.
size_t find_part(std::string_view text, std::string_view part) {
  const void* found = memmem(text.data(), text.size(), part.data(), part.size());
  return found == nullptr ? std::string_view::npos : static_cast<size_t>(static_cast<const char*>(found) - text.data());
}

std::vector<Value> pieces_of(const Value& whole, const Value& between, Workshop& workshop) {
  std::string_view text = text_of(whole);
  const std::string_view separator = text_of(between);
  if (separator.empty()) refuse_value("the text to look for is empty");
  workshop.charge(text.size());
  std::vector<Value> pieces;
  for (size_t at = find_part(text, separator); at != std::string_view::npos; at = find_part(text, separator)) {
    pieces.push_back(text_value(text.substr(0, at)));
    Workshop::check_weight(pieces.size() * kWeightOfValue);
    text.remove_prefix(at + separator.size());
  }
  pieces.push_back(text_value(text));
  return pieces;
}

Value joined(Arguments pieces, const Value& between, Workshop& workshop) {
  workshop.charge(pieces.size() * kWeightOfValue);
  std::string text;
  bool is_sensitive = between.is_sensitive;
  for (const Value& piece : pieces) {
    if (&piece != pieces.data()) text += any_text_of(between);
    text += any_text_of(piece);
    is_sensitive = is_sensitive || piece.is_sensitive;
    Workshop::check_weight(text.size());
  }
  return workshop.text(text, is_sensitive);
}

Value length(Arguments all, Workshop& workshop) {
  if (all[0].is_list() || all[0].is_map()) return workshop.number(std::ssize(all[0].children));
  workshop.charge(all[0].weight);
  return workshop.number(static_cast<int64_t>(count_characters(text_of(all[0]))));
}

Value contains(Arguments all, Workshop& workshop) {
  if (all[0].is_map()) return boolean_value(member_of(all[0], text_of(all[1])) != nullptr);
  workshop.charge(all[0].weight);
  if (all[0].is_text()) return boolean_value(find_part(text_of(all[0]), text_of(all[1])) != std::string_view::npos);
  return boolean_value(
      std::ranges::any_of(list_of(all[0]), [&](const Value& item) { return are_equal(item, all[1]); }));
}

Value lookup(Arguments all, Workshop& /*workshop*/) {
  const Value* member = member_of(all[0], text_of(all[1]));
  return member == nullptr ? all[2] : *member;
}

Value keys(Arguments all, Workshop& workshop) {
  std::vector<Value> items;
  for (const Value& member : map_of(all[0])) items.push_back(text_value(member.key));
  return workshop.list(std::move(items));
}

Value values(Arguments all, Workshop& workshop) {
  const auto members = map_of(all[0]);
  return workshop.list({members.begin(), members.end()});
}

Value concat(Arguments all, Workshop& workshop) {
  std::vector<Value> items;
  for (const Value& list : all) {
    Workshop::check_weight((items.size() + list_of(list).size()) * kWeightOfValue);
    items.insert(items.end(), list.children.begin(), list.children.end());
  }
  return workshop.list(std::move(items));
}

Value merge(Arguments all, Workshop& workshop) {
  std::map<std::string_view, const Value*> latest;
  for (const Value& map : all) {
    workshop.charge(map_of(map).size() * kWeightOfValue);
    for (const Value& member : map.children) latest[member.key] = &member;
  }
  std::vector<Value> members;
  members.reserve(latest.size());
  for (const auto& [key, member] : latest) members.push_back(*member);
  return workshop.map(std::move(members));
}

Value range(Arguments all, Workshop& workshop) {
  const int64_t end = integer_of(all.back());
  std::vector<Value> items;
  for (int64_t each = all.size() == 2 ? integer_of(all[0]) : 0; each < end; ++each) {
    Workshop::check_weight(items.size() * kWeightOfValue);
    items.push_back(workshop.number(each));
  }
  return workshop.list(std::move(items));
}

Value join_items(Arguments all, Workshop& workshop) { return joined(list_of(all[1]), all[0], workshop); }
Value split_text(Arguments all, Workshop& workshop) { return workshop.list(pieces_of(all[1], all[0], workshop)); }
Value replace(Arguments all, Workshop& workshop) {
  return joined(pieces_of(all[0], all[1], workshop), all[2], workshop);
}

Value wrap(Arguments all, Workshop& workshop) {
  std::vector<Value> items;
  size_t weight = 0;
  for (const Value& item : list_of(all[1])) {
    items.push_back(joined(std::array{all[0], item, all[2]}, text_value(""), workshop));
    Workshop::check_weight(weight += items.back().weight);
  }
  return workshop.list(std::move(items));
}

Value containing(Arguments all, Workshop& workshop) {
  workshop.charge(all[0].weight);
  std::vector<Value> items;
  for (const Value& item : list_of(all[0])) {
    if (find_part(text_of(item), text_of(all[1])) != std::string_view::npos) items.push_back(item);
  }
  return workshop.list(std::move(items));
}

Value lower(Arguments all, Workshop& workshop) { return workshop.text(to_lower(text_of(all[0]))); }

Value upper(Arguments all, Workshop& workshop) {
  std::string text(text_of(all[0]));
  for (char& c : text) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return workshop.text(text);
}

Value starts_with(Arguments all, Workshop& workshop) {
  workshop.charge(all[1].weight);
  return boolean_value(text_of(all[0]).starts_with(text_of(all[1])));
}

Value ends_with(Arguments all, Workshop& workshop) {
  workshop.charge(all[1].weight);
  return boolean_value(text_of(all[0]).ends_with(text_of(all[1])));
}

Value least(Arguments all, Workshop& workshop) {
  return workshop.number(number_of(std::ranges::min(all, is_less, number_of)));
}

Value most(Arguments all, Workshop& workshop) {
  return workshop.number(number_of(std::ranges::max(all, is_less, number_of)));
}

Value round_down(Arguments all, Workshop& workshop) {
  const Number number = number_of(all[0]);
  return workshop.number(std::holds_alternative<int64_t>(number) ? number : std::floor(as_real(number)));
}

Value round_up(Arguments all, Workshop& workshop) {
  const Number number = number_of(all[0]);
  return workshop.number(std::holds_alternative<int64_t>(number) ? number : std::ceil(as_real(number)));
}

constexpr std::array kFunctions{Function{"if", "condition, a, b", 3, 3, nullptr},
                                Function{"length", "value", 1, 1, length},
                                Function{"contains", "whole, part", 2, 2, contains},
                                Function{"lookup", "map, key, default", 3, 3, lookup},
                                Function{"keys", "map", 1, 1, keys},
                                Function{"values", "map", 1, 1, values},
                                Function{"concat", "list, ...", 1, kAny, concat},
                                Function{"merge", "map, ...", 1, kAny, merge},
                                Function{"range", "[start,] end", 1, 2, range},
                                Function{"join", "separator, list", 2, 2, join_items},
                                Function{"split", "separator, text", 2, 2, split_text},
                                Function{"replace", "text, old, new", 3, 3, replace},
                                Function{"wrap", "before, list, after", 3, 3, wrap},
                                Function{"containing", "list, part", 2, 2, containing},
                                Function{"lower", "text", 1, 1, lower},
                                Function{"upper", "text", 1, 1, upper},
                                Function{"startswith", "text, start", 2, 2, starts_with},
                                Function{"endswith", "text, end", 2, 2, ends_with},
                                Function{"min", "number, ...", 1, kAny, least},
                                Function{"max", "number, ...", 1, kAny, most},
                                Function{"floor", "number", 1, 1, round_down},
                                Function{"ceil", "number", 1, 1, round_up}};

}  // namespace

std::span<const Function> functions() { return kFunctions; }

const Function& find_function(std::string_view name, size_t arguments) {
  const auto* found = std::ranges::find(kFunctions, name, &Function::name);
  if (found == kFunctions.end()) {
    std::vector<std::string> names;
    names.reserve(kFunctions.size());
    for (const Function& function : kFunctions) names.emplace_back(function.name);
    const auto nearest = nearest_spelling(name, names);
    throw Error("bad_expression", "unknown function " + in_quotes(name),
                nearest ? fmt::format("did you mean \"{}\"?", *nearest) : "the functions are " + join(names, ", "));
  }
  if (arguments < found->least || arguments > found->most) {
    throw Error("bad_expression", fmt::format("{} does not take {}", name, counted(arguments, "argument", "arguments")),
                fmt::format("write {}({})", name, found->parameters));
  }
  return *found;
}

}  // namespace space::planner
