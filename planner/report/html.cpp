#include "planner/report/html.hpp"

#include <fmt/core.h>

#include "planner/report/style.hpp"
#include "support/base/text.hpp"

namespace space::planner {

std::string html_text(std::string_view text) {
  std::string html;
  for (const char letter : printable(text)) {
    if (std::string_view("<>&\"'").find(letter) != std::string_view::npos) {
      html += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      html += letter;
    }
  }
  return html;
}

std::string html_line(std::string_view text) { return html_text(one_line(text)); }

std::string with_separators(size_t number) {
  std::string digits = std::to_string(number);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

}  // namespace space::planner
