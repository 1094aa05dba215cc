#include "planner/manifest/yaml.hpp"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <istream>
#include <streambuf>

#include "planner/manifest/encoding.hpp"
#include "planner/manifest/limits.hpp"
#include "planner/manifest/operands.hpp"
#include "planner/manifest/syntax_advice.hpp"
#include "planner/manifest/tree_builder.hpp"
#include "planner/manifest/yaml_text.hpp"
#include "providers/sdk/sensitive.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

// Feeds the parser. Inside brackets yaml-cpp may queue any number of tokens before its next event, at 200 bytes for
// each byte of text, so the limits that TreeBuilder keeps would come too late.
class GuardedInput final : public std::streambuf {
 public:
  explicit GuardedInput(const SourceFile& file) : file_(&file) {}

  void heard_event() { depth_ = entries_ = 0; }

 private:
  static constexpr int64_t kDeepestUnheard = 10'000;
  static constexpr int64_t kMostEntriesUnheard = 1'000'000;

  int_type underflow() override {
    const size_t length = file_->text().copy(buffer_.data(), buffer_.size(), offset_);
    if (length == 0) return traits_type::eof();
    for (const char c : std::string_view(buffer_.data(), length)) {
      depth_ += static_cast<int>(c == '[' || c == '{') - static_cast<int>(c == ']' || c == '}');
      entries_ += static_cast<int>(c == '[' || c == '{' || c == ',');
    }
    if (depth_ > kDeepestUnheard) {
      refuse(fmt::format("this is nested deeper than the limit of {} levels", kDeepestNesting), "");
    }
    if (entries_ > kMostEntriesUnheard) {
      refuse(fmt::format("these brackets hold more than the limit of {} values", kMostEntriesUnheard), "split them up");
    }
    offset_ += length;
    setg(buffer_.data(), buffer_.data(), buffer_.data() + length);
    return traits_type::to_int_type(buffer_.front());
  }

  [[noreturn]] void refuse(std::string cause, std::string help) const {
    throw Unreadable({file_->span(offset_, 1), std::move(cause), std::move(help)});
  }

  const SourceFile* file_;
  std::array<char, 4096> buffer_{};
  size_t offset_ = 0;
  int64_t depth_ = 0;
  int64_t entries_ = 0;
};

// yaml-cpp turns the escapes \N and \_ into one byte each, which is not UTF-8.
std::string mend_escapes(std::string_view text) {
  std::string mended;
  while (!text.empty()) {
    const size_t length = utf8_length(text);
    if (length == 0) mended += '\xC2';
    mended += text.substr(0, std::max<size_t>(length, 1));
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return mended;
}

// Checks each event against the text, since yaml-cpp passes over much that is wrong, and hands it to the builder.
class Events final : public YAML::EventHandler {
 public:
  Events(const SourceFile& file, ValueStore& store, TreeBuilder& tree, GuardedInput& input)
      : file_(&file), text_(file.text()), store_(&store), tree_(&tree), input_(&input) {}

  size_t last_good() const { return last_good_; }

  // yaml-cpp starts a new document at anything that it cannot place, and at a lone comma it does so for ever.
  void OnDocumentStart(const YAML::Mark& mark) override {
    const size_t offset = heard(mark);
    const auto previous = std::exchange(document_start_, offset);
    if (!previous || (offset > *previous && is_marked_as_document(*previous, offset))) return;
    throw Unreadable({file_->span(offset, 1), "this text is outside the document above it, and would be lost",
                      "indent the first line of the file no more than the others, and remove any stray character"});
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const size_t offset = skip_properties(text_, heard(mark));
    const std::string_view word = text_.substr(offset, 4);
    const size_t length = word == "null" || word == "Null" || word == "NULL" ? 4 : (word.starts_with('~') ? 1 : 0);
    note_key(mark);
    tree_->scalar({.span = file_->span(offset, length), .text = word.substr(0, length)}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    note_key(mark);
    tree_->alias(file_->span(heard(mark), 1), anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    const size_t start = skip_properties(text_, heard(mark));
    note_key(mark);
    Value value{.shape = Value::Shape::kText, .span = file_->span(start, length_of(start, text))};
    if (text_.substr(start).starts_with(text)) {
      value.text = text_.substr(start, text.size());
    } else {
      value.text = store_->keep(text_.substr(start).starts_with('"') ? mend_escapes(text) : text);
    }
    if (tag == "?") value.scalar = scalar_of(text);
    if (!check_tag(mark, tag)) value.shape = Value::Shape::kFaulty;
    if (text.find('\0') != std::string::npos) {
      tree_->note({value.span, "a text cannot hold a NUL character", "for binary data, use a file's source"});
      value.shape = Value::Shape::kFaulty;
    }
    if (value.text.find(providers::kMarkerEdge) != kNowhere) {
      tree_->note({value.span, "a text cannot hold the character U+FDD0", "for binary data, use a file's source"});
      value.shape = Value::Shape::kFaulty;
    }
    tree_->scalar(value, anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    check_tag(mark, tag);
    open(Value::Shape::kList, mark, anchor, style);
  }
  void OnSequenceEnd() override { tree_->close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    check_tag(mark, tag);
    open(Value::Shape::kMap, mark, anchor, style);
  }
  void OnMapEnd() override { tree_->close(); }

 private:
  size_t heard(const YAML::Mark& mark) {
    input_->heard_event();
    return std::min(static_cast<size_t>(mark.pos), text_.size());
  }

  // By "---" at its start, or by "..." at the end of the one before, with only comments between.
  bool is_marked_as_document(size_t previous, size_t offset) const {
    if (offset == line_start(text_, offset) && text_.substr(offset).starts_with("---")) return true;
    const size_t dots = text_.substr(previous, offset - previous).rfind("\n...");
    return dots != kNowhere && skip_properties(text_, text_.find_first_not_of(" \n", previous + dots + 4)) >= offset;
  }

  std::optional<size_t> indent() {
    const TreeBuilder::Frame* frame = tree_->innermost();
    return frame == nullptr ? std::nullopt : frame->indent;
  }

  void note_key(const YAML::Mark& mark) {
    TreeBuilder::Frame* frame = tree_->innermost();
    if (frame != nullptr && frame->value.is_map() && !frame->in_brackets && !frame->key) frame->indent = mark.column;
  }

  void open(Value::Shape shape, const YAML::Mark& mark, YAML::anchor_t anchor, YAML::EmitterStyle::value style) {
    const size_t start = skip_properties(text_, heard(mark));
    TreeBuilder::Frame frame{.value = {.shape = shape, .span = file_->span(start, 1)},
                             .anchor = anchor,
                             .in_brackets = style == YAML::EmitterStyle::Flow,
                             .indent = indent()};
    if (shape == Value::Shape::kList && !frame.in_brackets) frame.indent = start - line_start(text_, start);
    tree_->open(frame);
  }

  // How much of the source a scalar takes. The lines of a quoted text must be indented more than its key, as the
  // specification says: one that is not shows a quote that was never closed, or only by the next text's opening quote.
  size_t length_of(size_t start, const std::string& text) {
    const char first = start < text_.size() ? text_[start] : '\0';
    if (first == '|' || first == '>') {
      last_good_ = first_line_outside(text_, start, indent().value_or(0));
      return 1;
    }
    if (first != '"' && first != '\'') {
      last_good_ = start + text.size();
      return text.size();
    }
    last_good_ = start;
    const size_t closing = closing_quote(text_, start);
    if (closing == kNowhere ||
        (indent() && first_line_outside(text_.substr(0, closing + 1), start, *indent()) != kNowhere)) {
      throw Unreadable(unclosed_quote(*file_, start));
    }
    return closing + 1 - start;
  }

  // "?" and "!" mean that there is no tag, unless the "!" was written: `! grep x` would lose it.
  bool check_tag(const YAML::Mark& mark, std::string_view tag) {
    const size_t offset = heard(mark);
    if (tag == "?" || (tag == "!" && !text_.substr(offset).starts_with('!'))) return true;
    constexpr std::string_view kCore = "tag:yaml.org,2002:";
    constexpr std::array kHarmless{"str", "int", "float", "bool", "map", "seq"};
    if (tag.starts_with(kCore) && std::ranges::count(kHarmless, tag.substr(kCore.size())) != 0) return true;
    tree_->note({file_->span(offset, 1), "! starts a YAML tag, and manifests have none",
                 "if it is part of a text, put the text in quotes"});
    return false;
  }

  const SourceFile* file_;
  std::string_view text_;
  ValueStore* store_;
  TreeBuilder* tree_;
  GuardedInput* input_;
  std::optional<size_t> document_start_;
  size_t last_good_ = 0;
};

// yaml-cpp drops a line that starts with %, unless it is a directive that it knows.
std::optional<Mistake> find_stray_directive(const SourceFile& file) {
  const std::string_view text = file.text();
  for (size_t at = text.find('%'); at != kNowhere; at = text.find('%', at + 1)) {
    if (at != 0 && text[at - 1] != '\n') continue;
    if (text.substr(at).starts_with("%YAML ") || text.substr(at).starts_with("%TAG ")) continue;
    return Mistake{file.span(at, 1), "a line cannot start with %", "a comment starts with #"};
  }
  return std::nullopt;
}

// Nothing if all of the file was read.
std::optional<Mistake> parse_into(TreeBuilder& tree, const SourceFile& file, ValueStore& store) {
  if (auto mistake = find_bad_character(file)) return mistake;
  GuardedInput input(file);
  Events events(file, store, tree, input);
  try {
    std::istream stream(&input);
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(events)) {
    }
    return find_stray_directive(file);
  } catch (const Unreadable& unreadable) {
    return unreadable.mistake();
  } catch (const YAML::Exception& exception) {
    SyntaxFailure failure{exception.msg, static_cast<size_t>(exception.mark.pos), events.last_good()};
    const TreeBuilder::Frame* frame = tree.innermost();
    if (frame != nullptr && frame->in_brackets) failure.open_bracket = frame->value.span;
    return explain_syntax_failure(file, failure);
  }
}

}  // namespace

YamlFile parse_yaml(const SourceFile& file, ValueStore& store, uint64_t& weight) {
  TreeBuilder tree(file, store, weight);
  const auto failure = parse_into(tree, file, store);
  if (failure) tree.salvage();
  YamlFile parsed{tree.take_documents(), tree.take_mistakes(), !failure};
  if (failure) parsed.mistakes.insert(parsed.mistakes.begin(), *failure);
  return parsed;
}

}  // namespace space::planner
