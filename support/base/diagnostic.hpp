#pragma once

#include <array>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "support/base/json.hpp"
#include "support/base/source.hpp"

namespace space {

// What is wrong at a place in a user's file, and what to do about it.
struct Mistake {
  Span span;
  std::string cause;
  std::string help;
};

enum class Severity { kError, kWarning };
constexpr auto enum_names(Severity /*unused*/) { return std::array{"error", "warning"}; }

// Where a module is included.
struct Inclusion {
  std::string module;  // its address
  Location location;
};

// What a mistake is a part of.
struct Within {
  std::string address;                // in full, such as "module.ci.sandbox.dev"
  std::vector<Inclusion> inclusions;  // the innermost first
};

// A mistake with all that is needed to show it. Its text is printable.
struct Diagnostic {
  Severity severity = Severity::kError;
  Location location;
  std::string cause;
  std::string within;  // such as "sandbox.dev"
  std::string help;
  std::string excerpt;    // the source line, or a part of a long one
  std::string underline;  // blanks and carets, to go below the excerpt
  std::vector<Inclusion> inclusions;

  // Several lines, with no final break.
  std::string render() const;
  Json to_json() const;
};

// Collects mistakes, so that one run reports them all. The same cause at the same place is kept once.
class Diagnostics {
 public:
  static constexpr size_t kMostErrors = 1000;

  explicit Diagnostics(const Sources& sources) : sources_(&sources) {}

  void add(Severity severity, const Mistake& mistake, const Within& within = {});
  void error(const Mistake& mistake, const Within& within = {}) { add(Severity::kError, mistake, within); }
  // About a file or a folder as a whole.
  void add_for_file(Severity severity, std::string_view file, std::string_view cause, std::string_view help = {},
                    const Within& within = {});
  // No diagnostic, earlier or later, shows a line that this span touches.
  void conceal(Span span);

  // Counts repeats too, so a caller can tell whether a step added any.
  size_t errors_raised() const { return errors_raised_; }
  // Whether errors past kMostErrors were left out.
  bool overflowed() const { return overflowed_; }
  // By file and place.
  std::vector<Diagnostic> sorted() const;

 private:
  bool has_room_for(Severity severity);

  const Sources* sources_;
  std::vector<Diagnostic> all_;
  std::vector<std::pair<Location, size_t>> concealed_;  // from there to that line
  std::set<std::pair<uint32_t, std::string>> seen_;
  size_t errors_raised_ = 0;
  size_t errors_kept_ = 0;
  bool overflowed_ = false;
};

// A user's word for a message: in quotes, on one line, and cut short if it is long.
std::string in_quotes(std::string_view text);

}  // namespace space
