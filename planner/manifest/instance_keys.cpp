#include "planner/manifest/instance_keys.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "planner/manifest/limits.hpp"
#include "planner/manifest/site.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

void check_key(std::string_view key) {
  if (key.empty() || key.size() > kLongestKey || key.find_first_of("\n\t") != std::string_view::npos ||
      printable(key) != key) {
    refuse_value(in_quotes(key) + " cannot be a key of for_each",
                 fmt::format("a key has 1 to {} bytes, and no control character", kLongestKey));
  }
}

// A list of text is a map from each item to itself.
std::span<const Value> members_of(const Value& each, Workshop& workshop) {
  if (each.is_faulty()) throw Unknown();
  if (each.is_map()) {
    for (const Value& member : each.children) check_key(member.key);
    return each.children;
  }
  if (!each.is_list()) {
    refuse_value(fmt::format("for_each must be a list of text or a map, not {}", shape_of(each)),
                 "write [a, b]; for a number of instances, use count");
  }
  std::vector<Value> members(each.children.begin(), each.children.end());
  std::set<std::string_view> seen;
  for (Value& member : members) {
    if (member.is_faulty()) throw Unknown();
    if (member.is_sensitive) refuse_value("a key of for_each cannot be sensitive, since addresses show it");
    if (!member.is_text()) {
      refuse_value(fmt::format("the items of for_each must be text, and one is {}", shape_of(member)),
                   "write a map, whose keys name the instances");
    }
    check_key(member.text);
    if (!seen.insert(member.text).second) refuse_value(fmt::format("for_each has {} twice", in_quotes(member.text)));
    member.key = member.text;
  }
  return workshop.map(std::move(members)).children;
}

}  // namespace

InstanceKeys InstanceKeys::of(const Value& body, const providers::Schema& schema, Site& site, Workshop& workshop) {
  const Value* count = body.find("count");
  const Value* for_each = body.find("for_each");
  InstanceKeys keys;
  if (count == nullptr && for_each == nullptr) return keys;
  keys.form_ = count != nullptr ? Form::kCount : Form::kForEach;
  keys.are_known_ = false;
  keys.size_ = 0;
  if (count != nullptr && for_each != nullptr) {
    site.error({for_each->key_span, "a resource cannot have both count and for_each", "keep one of the two"});
  } else if (count != nullptr) {
    const Json number = schema.body.find("count")->type.read(site.evaluate(*count), site);
    keys.are_known_ = !number.is_null();
    if (keys.are_known_) keys.size_ = static_cast<size_t>(number.as_integer());
  } else {
    try {
      const Known each = site.settle(*for_each);
      keys.each_ = members_of(each.value, workshop);
      site.mention(each.mentions);
      keys.are_known_ = true;
      keys.size_ = keys.each_.size();
    } catch (const Unknown&) {
      // Ignored: the keys stay unknown.
    } catch (const Error& error) {
      site.error({for_each->place(), error.cause(), error.remedy()});
    }
  }
  return keys;
}

InstanceKeys::Key InstanceKeys::key(size_t index) const {
  if (is_single()) return {};
  return is_counted() ? Key(static_cast<int64_t>(index)) : Key(std::string(each_[index].key));
}

std::optional<size_t> InstanceKeys::index_of(const Key& key) const {
  size_t index = 0;
  if (const auto* number = std::get_if<int64_t>(&key)) index = static_cast<size_t>(*number);
  if (const auto* text = std::get_if<std::string>(&key)) {
    index = static_cast<size_t>(std::ranges::lower_bound(each_, *text, {}, &Value::key) - each_.begin());
  }
  return index < size_ && this->key(index) == key ? std::optional(index) : std::nullopt;
}

Scope InstanceKeys::scope(size_t index, Workshop& workshop) const {
  Scope scope{.is_trial = index >= size_};
  const Value unknown{.shape = Value::Shape::kFaulty};
  if (is_counted()) {
    scope.count_index = scope.is_trial ? unknown : workshop.number(static_cast<int64_t>(index));
  } else if (!is_single()) {
    scope.each_key = scope.is_trial ? unknown : text_value(each_[index].key);
    scope.each_value = scope.is_trial ? unknown : each_[index];
  }
  return scope;
}

}  // namespace space::planner
