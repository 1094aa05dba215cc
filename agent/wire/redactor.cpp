#include "agent/wire/redactor.hpp"

#include <algorithm>
#include <set>

#include "support/base/text.hpp"

namespace space::wire {

// A node escapes what it quotes, and its progress comes line by line.
Redactor::Redactor(const std::map<std::string, std::string>& values) {
  std::set<std::string> spellings;
  for (const auto& [name, value] : values) {
    const std::string quoted = Json(value).dump();
    spellings.insert(quoted.substr(1, quoted.size() - 2));
    for (const std::string_view line : split(value, '\n')) {
      spellings.emplace(trim(line));
      spellings.insert(printable(trim(line)));
    }
  }
  spellings.erase("");
  spellings_.assign(spellings.begin(), spellings.end());
}

// All are found before any is replaced, since two values may overlap.
void Redactor::redact(std::string& text) const {
  if (spellings_.empty()) return;
  std::vector<bool> hidden(text.size());
  for (const std::string& spelling : spellings_) {
    for (size_t at = text.find(spelling); at != std::string::npos; at = text.find(spelling, at + 1)) {
      std::fill_n(hidden.begin() + static_cast<std::ptrdiff_t>(at), spelling.size(), true);
    }
  }
  std::string shown;
  for (size_t at = 0; at < text.size(); ++at) {
    if (!hidden[at]) {
      shown += text[at];
    } else if (at == 0 || !hidden[at - 1]) {
      shown += "(sensitive)";
    }
  }
  text = std::move(shown);
}

void Redactor::redact(Failure& failure) const {
  redact(failure.cause);
  redact(failure.remedy);
}

}  // namespace space::wire
