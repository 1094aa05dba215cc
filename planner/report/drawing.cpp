#include "planner/report/drawing.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/diff/plan.hpp"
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

// How one language spells the parts of a drawing. Resources and modules are known by their numbers.
struct Notation {
  std::string (*resource)(size_t number, const std::string& address);
  std::string (*open_module)(size_t number, const std::string& name);
  std::string_view close_module;
};

// Each inside its modules. Resources are sorted by address, so those of a module stand together.
std::string draw_resources(const Manifest& manifest, const Notation& notation) {
  std::string text;
  std::vector<std::string> open;
  size_t modules = 0;
  const auto add = [&](std::string_view line) { text += fmt::format("{:{}}{}\n", "", 2 * (open.size() + 1), line); };
  const auto enter = [&](const std::vector<std::string>& path) {
    while (std::ranges::mismatch(open, path).in1 != open.end()) {
      open.pop_back();
      add(notation.close_module);
    }
    while (open.size() < path.size()) {
      add(notation.open_module(modules++, "module." + path[open.size()]));
      open.push_back(path[open.size()]);
    }
  };
  for (size_t index = 0; index < manifest.resources.size(); ++index) {
    enter(manifest.resources[index].address.modules);
    add(notation.resource(index, manifest.resources[index].address.text()));
  }
  enter({});
  return text;
}

struct Link {
  size_t from;
  size_t to;
  bool only_orders;
};

std::vector<Link> links_of(const Manifest& manifest) {
  std::vector<Link> links;
  for (size_t index = 0; index < manifest.resources.size(); ++index) {
    const providers::Resource& resource = manifest.resources[index];
    for (const auto& used : resource.uses) links.push_back({index, index_of(manifest.resources, used), false});
    for (const auto& earlier : resource.depends_on) {
      links.push_back({index, index_of(manifest.resources, earlier), true});
    }
  }
  std::vector<Edge> edges;
  edges.reserve(links.size());
  for (const Link& link : links) edges.emplace_back(link.from, link.to);
  check_acyclic(manifest.resources.size(), edges,
                [&](size_t index) { return manifest.resources[index].address.text(); });
  return links;
}

}  // namespace

std::string draw_dot(const Manifest& manifest) {
  const Notation notation{
      .resource = [](size_t /*number*/, const std::string& address) { return dot_name(address) + ';'; },
      .open_module =
          [](size_t number, const std::string& name) {
            return fmt::format("subgraph cluster_{} {{ label={};", number, dot_name(name));
          },
      .close_module = "}"};
  const auto name = [&](size_t index) { return dot_name(manifest.resources[index].address.text()); };
  std::string text = fmt::format("digraph {} {{\n  rankdir=LR;\n  node [shape=box];\n{}", dot_name(manifest.fleet),
                                 draw_resources(manifest, notation));
  for (const Link& link : links_of(manifest)) {
    text += fmt::format("  {} -> {}{};\n", name(link.from), name(link.to), link.only_orders ? " [style=dashed]" : "");
  }
  return text + "}\n";
}

std::string draw_mermaid(const Manifest& manifest) {
  const Notation notation{
      .resource = [](size_t number,
                     const std::string& address) { return fmt::format("n{}[\"{}\"]", number, mermaid_label(address)); },
      .open_module =
          [](size_t number, const std::string& name) {
            return fmt::format("subgraph m{}[\"{}\"]", number, mermaid_label(name));
          },
      .close_module = "end"};
  std::string text = "flowchart LR\n" + draw_resources(manifest, notation);
  for (const Link& link : links_of(manifest)) {
    text += fmt::format("  n{} {} n{}\n", link.from, link.only_orders ? "-.->" : "-->", link.to);
  }
  return text;
}

}  // namespace space::planner
