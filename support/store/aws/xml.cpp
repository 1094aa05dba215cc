#include "support/store/aws/xml.hpp"

#include <expat.h>

#include <algorithm>
#include <memory>

#include "support/base/text.hpp"

namespace space::aws {
namespace {

constexpr size_t kDeepest = 16;
constexpr size_t kMostElements = 200'000;

struct Builder {
  static void open(void* data, const char* name, const char** /*attributes*/) {
    Builder& self = *static_cast<Builder*>(data);
    self.unfinished.push_back({.name = name});
    if (self.unfinished.size() > kDeepest || ++self.elements > kMostElements) XML_StopParser(self.parser, XML_FALSE);
  }

  static void close(void* data, const char* /*name*/) {
    std::vector<Xml>& unfinished = static_cast<Builder*>(data)->unfinished;
    Xml whole = std::move(unfinished.back());
    unfinished.pop_back();
    unfinished.back().children.push_back(std::move(whole));
  }

  static void add_text(void* data, const char* text, int size) {
    static_cast<Builder*>(data)->unfinished.back().text.append(text, size);
  }

  static void refuse(void* data, const char* /*name*/, const char* /*system*/, const char* /*id*/, int /*subset*/) {
    XML_StopParser(static_cast<Builder*>(data)->parser, XML_FALSE);
  }

  XML_Parser parser;
  std::vector<Xml> unfinished{Xml()};  // the first holds the root
  size_t elements = 0;
};

}  // namespace

std::optional<Xml> Xml::parse(std::string_view document) {
  // S3 sends blanks while it joins an upload's parts, and they may come before the declaration.
  document = trim(document);
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(XML_ParserCreate(nullptr), XML_ParserFree);
  Builder builder{parser.get()};
  XML_SetUserData(parser.get(), &builder);
  XML_SetElementHandler(parser.get(), Builder::open, Builder::close);
  XML_SetCharacterDataHandler(parser.get(), Builder::add_text);
  XML_SetStartDoctypeDeclHandler(parser.get(), Builder::refuse);
  if (XML_Parse(parser.get(), document.data(), static_cast<int>(document.size()), XML_TRUE) != XML_STATUS_OK) {
    return std::nullopt;
  }
  return std::move(builder.unfinished.front().children.front());
}

const Xml& Xml::operator[](std::string_view child) const {
  static const Xml nothing;
  const auto found = std::ranges::find(children, child, &Xml::name);
  return found == children.end() ? nothing : *found;
}

std::string xml_escaped(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '&' || letter == '<' || letter == '>') {
      escaped += "&#" + std::to_string(letter) + ';';
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

}  // namespace space::aws
