#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "support/base/source.hpp"

namespace space::providers {

// A part of a manifest as it was written, with its place. It is a view: whoever read the manifest owns what it points
// to, and aliases share it. Every scalar is text until a schema says what it means, so `no` and `010` stay as they are.
struct Value {
  enum class Shape : uint8_t {
    kNothing,
    kText,
    kList,
    kMap,
    kResource,  // from an expression: the text is its address, in full
    kFaulty,    // a mistake that has been reported already, or what depends on a variable with no value
  };
  // What text stands for in an output or a comparison.
  enum class Scalar : uint8_t { kString, kInteger, kNumber, kBoolean };

  Shape shape = Shape::kNothing;
  Scalar scalar = Scalar::kString;
  bool has_expression = false;  // here or below
  bool is_sensitive = false;    // here or below
  uint32_t weight = 0;          // about how many bytes it takes with every alias written out
  Span span;
  Span key_span;
  Span origin;           // where it was written, if an expression brought it here
  std::string_view key;  // if it is a member of a map
  std::string_view text;
  std::span<const Value> children;  // a list's items or a map's members, in the order written

  bool is_text() const { return shape == Shape::kText; }
  bool is_list() const { return shape == Shape::kList; }
  bool is_map() const { return shape == Shape::kMap; }
  bool is_resource() const { return shape == Shape::kResource; }
  bool is_faulty() const { return shape == Shape::kFaulty; }
  // A list's items, or else itself alone, unless it is nothing.
  std::span<const Value> items() const;

  // A map's member, or null.
  const Value* find(std::string_view name) const;
  // What a message about it points at: text itself, or else its key.
  Span place() const { return is_text() || !key_span ? span : key_span; }
  // What a message calls it.
  std::string_view label() const { return key_span ? key : "this item"; }
};

}  // namespace space::providers
