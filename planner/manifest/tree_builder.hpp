#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "planner/manifest/value_store.hpp"
#include "support/base/diagnostic.hpp"

namespace space::planner {

// A mistake after which nothing more of a file can be trusted.
class Unreadable : public std::exception {
 public:
  explicit Unreadable(Mistake mistake) : mistake_(std::move(mistake)) {}
  const Mistake& mistake() const { return mistake_; }
  const char* what() const noexcept override { return mistake_.cause.c_str(); }

 private:
  Mistake mistake_;
};

// Makes the values of one file from its parser's events. It applies aliases and merge keys, finds duplicate keys, and
// throws Unreadable at the limits of depth and weight. Anchors are numbered from 1 in each document, and 0 is none.
class TreeBuilder {
 public:
  // A list or a map that is still open.
  struct Frame {
    Value value;
    size_t anchor = 0;
    bool in_brackets = false;
    std::optional<size_t> indent;  // of its keys or dashes, or of those around its brackets
    size_t first_child = 0;
    size_t height = 1;
    std::optional<Value> key;  // whose value comes next
  };

  // `weight` is that of the whole fleet so far.
  TreeBuilder(const SourceFile& file, ValueStore& store, uint64_t& weight)
      : file_(&file), store_(&store), weight_(&weight) {}

  void scalar(Value value, size_t anchor);
  void alias(Span span, size_t anchor);
  void open(Frame frame);
  void close();
  void note(Mistake mistake);
  // After a failure: makes a document of the top-level members that were whole.
  void salvage();

  Frame* innermost() { return frames_.empty() ? nullptr : &frames_.back(); }
  std::vector<Value> take_documents() { return std::move(documents_); }
  std::vector<Mistake> take_mistakes() { return std::move(mistakes_); }

 private:
  struct Anchored {
    Value value;
    size_t height = 0;  // 0 until the value is whole
  };

  void charge(uint64_t weight, Span span);
  void add(Value value, size_t height, size_t anchor);
  void add_member(const Value& key, Value value);
  bool is_merge_key(const Value& member) const;
  void drop_duplicates(size_t first);
  void apply_merge_key(size_t first);

  const SourceFile* file_;
  ValueStore* store_;
  uint64_t* weight_;
  std::vector<Frame> frames_;
  std::vector<Value> children_;  // of all the open frames, outermost first
  std::vector<Anchored> anchors_;
  std::vector<Value> documents_;
  std::vector<Mistake> mistakes_;
};

}  // namespace space::planner
