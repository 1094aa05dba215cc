#include "planner/report/entry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/report/names.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

constexpr size_t kWidth = 100;

std::string_view plural_for(const Addresses& addresses) {
  const std::string& kind = addresses.front()->kind;
  if (std::ranges::any_of(addresses, [&](const auto* address) { return address->kind != kind; })) return "resources";
  if (kind == "sandbox") return "sandboxes";
  if (kind == "pool") return "pools";
  if (kind == "template") return "templates";
  return kind == "egress" ? "policies" : "resources";
}

}  // namespace

Entry entry_about(std::string_view sign, Colour colour, const Addresses& addresses) {
  const std::vector<std::string> names = names_of(addresses);
  Entry entry{sign, colour, join(names, ", ")};
  if (names.size() > 1 && entry.subject.size() > kWidth) {
    entry.subject = fmt::format("{} {}", addresses.size(), plural_for(addresses));
    entry.names = wrapped_lines(names);
  }
  return entry;
}

std::string entry_line(std::string_view text) { return fmt::format("{}{}\n", kEntryIndent, one_line(text)); }

std::string wrapped_lines(const std::vector<std::string>& items, std::string_view more_indent) {
  std::string lines;
  std::string line;
  for (const std::string& item : items) {
    if (!line.empty() && line.size() + item.size() > kWidth) {
      lines += entry_line(line + ',');
      line.clear();
    }
    line.append(line.empty() ? more_indent : ", ").append(item);
  }
  return line.empty() ? lines : lines + entry_line(line);
}

}  // namespace space::planner
