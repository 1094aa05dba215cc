#include "planner/manifest/tree_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "planner/manifest/limits.hpp"

namespace space::planner {
namespace {

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

Unreadable too_deep(Span span) {
  return Unreadable({span, fmt::format("this is nested deeper than the limit of {} levels", kDeepestNesting), ""});
}

}  // namespace

void TreeBuilder::note(Mistake mistake) {
  // One more than is shown, so that the report says that there are more.
  if (mistakes_.size() <= Diagnostics::kMostErrors) mistakes_.push_back(std::move(mistake));
}

void TreeBuilder::charge(uint64_t weight, Span span) {
  *weight_ += weight;
  if (*weight_ <= kHeaviestFleet.count()) return;
  throw Unreadable({span,
                    fmt::format("the manifest is too large: with its aliases written out, it passes the limit of {}",
                                kHeaviestFleet.text()),
                    "look for aliases of aliases, which multiply, or split the fleet"});
}

void TreeBuilder::scalar(Value value, size_t anchor) {
  value.weight = kWeightOfValue + static_cast<uint32_t>(value.text.size());
  value.has_expression = value.text.find("${{") != std::string_view::npos;
  charge(value.weight, value.span);
  add(value, 1, anchor);
}

void TreeBuilder::alias(Span span, size_t anchor) {
  if (anchor >= anchors_.size() || anchors_[anchor].height == 0) {
    throw Unreadable({span, "this alias is inside the value that it names, so it would never end", ""});
  }
  const auto [value, height] = anchors_[anchor];
  if (frames_.size() + height > kDeepestNesting) throw too_deep(span);
  charge(value.weight, span);
  add(value, height, 0);
}

void TreeBuilder::open(Frame frame) {
  if (frames_.size() == kDeepestNesting) throw too_deep(frame.value.span);
  charge(kWeightOfValue, frame.value.span);
  frame.first_child = children_.size();
  frames_.push_back(frame);
}

void TreeBuilder::close() {
  const Frame frame = frames_.back();
  frames_.pop_back();
  if (frame.value.is_map()) {
    drop_duplicates(frame.first_child);
    apply_merge_key(frame.first_child);
  }
  Value value = frame.value;
  value.children = store_->keep(std::span<const Value>(children_).subspan(frame.first_child));
  children_.resize(frame.first_child);
  value.weight = kWeightOfValue;
  for (const Value& child : value.children) {
    value.weight += child.weight + static_cast<uint32_t>(child.key.size());
    value.has_expression |= child.has_expression;
  }
  add(value, frame.height, frame.anchor);
}

void TreeBuilder::salvage() {
  if (frames_.empty()) return;
  if (frames_.size() > 1) children_.resize(frames_[1].first_child);
  frames_.resize(1);
  close();
}

void TreeBuilder::add(Value value, size_t height, size_t anchor) {
  if (frames_.empty()) {
    documents_.push_back(value);
    anchors_.clear();
    return;
  }
  if (anchor != 0) {
    anchors_.resize(std::max(anchors_.size(), anchor + 1));
    anchors_[anchor] = {value, height};
  }
  Frame& parent = frames_.back();
  parent.height = std::max(parent.height, height + 1);
  if (parent.value.is_list()) {
    children_.push_back(value);
  } else if (parent.key) {
    add_member(*std::exchange(parent.key, std::nullopt), value);
  } else {
    parent.key = value;
  }
}

void TreeBuilder::add_member(const Value& key, Value value) {
  if (key.shape == Value::Shape::kFaulty) return;
  if (key.is_list() || key.is_map() || (key.text.empty() && !key.is_text())) {
    note({key.span, "a key must be text", "if the brackets or the colon are part of a text, put all of it in quotes"});
  } else if (key.has_expression) {
    note({key.span, "a key cannot hold an expression", "if the colon is part of a text, put all of it in quotes"});
  } else if (key.text.starts_with(kNoBreakSpace)) {
    note({key.span, "this line is indented with no-break spaces", "indent with plain spaces"});
  } else {
    value.key = key.text;
    value.key_span = key.span;
    children_.push_back(value);
  }
}

bool TreeBuilder::is_merge_key(const Value& member) const {
  // In quotes, it is a key like any other.
  return member.key == "<<" && file_->text()[file_->offset_of(member.key_span)] == '<';
}

void TreeBuilder::drop_duplicates(size_t first) {
  std::unordered_map<std::string_view, Span> seen;
  size_t kept = first;
  for (const Value& member : std::span(children_).subspan(first)) {
    const auto [earlier, is_new] = seen.emplace(member.key, member.key_span);
    if (is_new) {
      children_[kept++] = member;
    } else if (mistakes_.size() <= Diagnostics::kMostErrors) {
      const std::string where = file_->locate(file_->offset_of(earlier->second)).text();
      note({member.key_span, fmt::format("duplicate key {}: it is also at {}", in_quotes(member.key), where),
            is_merge_key(member) ? "merge several maps with <<: [*a, *b]" : "remove or rename one, or join the two"});
    }
  }
  children_.resize(kept);
}

// A key that is written out wins over a merged one, and an earlier merged map over a later.
void TreeBuilder::apply_merge_key(size_t first) {
  const auto found = std::find_if(children_.begin() + static_cast<ptrdiff_t>(first), children_.end(),
                                  [this](const Value& member) { return is_merge_key(member); });
  if (found == children_.end()) return;
  const Value merged = *found;
  children_.erase(found);
  std::unordered_set<std::string_view> keys;
  for (const Value& member : std::span(children_).subspan(first)) keys.insert(member.key);
  for (const Value& map : merged.is_list() ? merged.children : std::span(&merged, 1)) {
    if (!map.is_map()) {
      note({merged.key_span, "<< merges only a map, or a list of maps", "write <<: *name, where &name is on a map"});
      continue;
    }
    for (const Value& member : map.children) {
      if (keys.insert(member.key).second) children_.push_back(member);
    }
  }
}

}  // namespace space::planner
