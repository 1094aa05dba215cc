#include "planner/report/drawing.hpp"

#include <fmt/core.h>

#include "planner/graph/cycle.hpp"
#include "planner/report/style.hpp"

namespace space::planner {
namespace {

std::string dot_name(std::string_view name) {
  std::string text = "\"";
  for (const char letter : one_line(name)) {
    if (letter == '"' || letter == '\\') text += '\\';
    text += letter;
  }
  return text + '"';
}

// Mermaid reads HTML and Markdown in a label, and has entities of its own.
std::string mermaid_label(std::string_view name) {
  std::string text;
  for (const char letter : one_line(name)) {
    const bool special = std::string_view("\"#&<>`\\%").find(letter) != std::string_view::npos;
    text += special ? fmt::format("#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return text;
}

}  // namespace

std::string draw_dot(const Manifest& manifest) {
  const auto name = [&](size_t index) { return dot_name(manifest.resources[index].address.text()); };
  std::string text = fmt::format("digraph {} {{\n  rankdir=LR;\n  node [shape=box];\n", dot_name(manifest.fleet));
  for (size_t index = 0; index < manifest.resources.size(); ++index) text += fmt::format("  {};\n", name(index));
  for (const auto& [user, used] : checked_edges(manifest.resources)) {
    text += fmt::format("  {} -> {};\n", name(user), name(used));
  }
  return text + "}\n";
}

std::string draw_mermaid(const Manifest& manifest) {
  std::string text = "flowchart LR\n";
  for (size_t index = 0; index < manifest.resources.size(); ++index) {
    text += fmt::format("  n{}[\"{}\"]\n", index, mermaid_label(manifest.resources[index].address.text()));
  }
  for (const auto& [user, used] : checked_edges(manifest.resources)) text += fmt::format("  n{} --> n{}\n", user, used);
  return text;
}

}  // namespace space::planner
