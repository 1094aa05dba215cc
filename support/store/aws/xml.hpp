#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace space::aws {

// An element, without its attributes.
struct Xml {
  // Nothing for text that is not XML, has a document type, or nests deeper than any reply does.
  static std::optional<Xml> parse(std::string_view document);

  // The first child of that name, or an empty element.
  const Xml& operator[](std::string_view child) const;

  std::string name;
  std::string text;
  std::vector<Xml> children;
};

// As an element's text.
std::string xml_escaped(std::string_view text);

}  // namespace space::aws
