#include "planner/manifest/given_values.hpp"

#include <algorithm>
#include <cstdlib>

#include "planner/manifest/operands.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

// With dots, it is a module's sensitive variable, which a saved plan asks for.
bool is_variable_name(std::string_view text) { return std::ranges::all_of(split(text, '.'), providers::is_name); }

}  // namespace

GivenValues::GivenValues(const LoadOptions& options, FleetFiles& files) {
  Diagnostics& diagnostics = files.diagnostics();
  const size_t errors_before = diagnostics.errors_raised();
  for (const std::string& file : options.variable_files) {
    for (const Value& document : files.read_variable_file(file)) add_document(document, diagnostics);
  }
  for (const std::string& pair : options.variables) {
    const size_t equals = pair.find('=');
    const std::string name = pair.substr(0, equals);
    if (equals == std::string::npos || !is_variable_name(name)) {
      diagnostics.add_for_file(Severity::kError, "--var",
                               "this does not start with a variable's name and =", "write --var NAME=VALUE");
    } else {
      named_[name] = {"--var " + name, pair.substr(equals + 1)};
    }
  }
  whole_ = diagnostics.errors_raised() == errors_before;
}

void GivenValues::add_document(const Value& document, Diagnostics& diagnostics) {
  constexpr std::string_view kAdvice = "write \"name: value\" on each line, with a space after the colon";
  if (!document.is_map() && document.shape != Value::Shape::kNothing) {
    return diagnostics.error({document.span, "a file of variables is a map, and this is not", std::string(kAdvice)});
  }
  for (const Value& member : document.children) {
    if (is_variable_name(member.key)) {
      named_[std::string(member.key)] = {.value = member};
    } else {
      diagnostics.error({member.key_span, "this key is not the name of a variable", std::string(kAdvice)});
    }
  }
}

std::optional<GivenValues::Given> GivenValues::find(std::string_view name) const {
  if (const auto found = named_.find(name); found != named_.end()) return found->second;
  const std::string variable = "SPACE_VAR_" + std::string(name);
  const char* text = std::getenv(variable.c_str());
  if (text == nullptr) return std::nullopt;
  return Given{variable, text};
}

void check_given_text(std::string_view text) {
  if (text.find(providers::kMarkerEdge) != std::string_view::npos)
    refuse_value("a text cannot hold the character U+FDD0");
  while (!text.empty()) {
    const size_t length = utf8_length(text);
    if (length == 0) refuse_value("the value is not UTF-8");
    text.remove_prefix(length);
  }
}

}  // namespace space::planner
