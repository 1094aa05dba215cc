#include "planner/manifest/name_advice.hpp"

#include <fmt/core.h>

#include "support/base/suggest.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

// Without a bound, many wrong names among many right ones would take time that grows with their product.
constexpr size_t kMostSpellingsCompared = 500'000;
constexpr size_t kMostNamesListed = 8;

std::string choices_in(const Section& section) {
  std::string advice = fmt::format("declare it under \"{}\"", section.key);
  if (section.bodies.empty() || section.bodies.size() > kMostNamesListed) return advice;
  std::vector<std::string> names;
  names.reserve(section.bodies.size());
  for (const auto& [name, body] : section.bodies) names.emplace_back(name);
  return fmt::format("{}, which has {}", advice, join(names, ", "));
}

}  // namespace

std::string NameAdvice::on(std::string_view name, const Section& section) {
  if (name.starts_with(section.noun + ".")) return "write the name alone, without its kind";
  if (name.starts_with("module.") || name.starts_with("var.")) return "write an expression inside ${{ }}";
  if (name.find('[') != std::string_view::npos) return fmt::format("write ${{{{ {}.{} }}}}", section.noun, name);
  if (name.find_first_of(", ") != std::string_view::npos) {
    return "a name has no comma or space; a list is written [a, b]";
  }
  const auto [advice, is_new] = given_.try_emplace({&section, std::string(name)});
  if (!is_new) return advice->second;
  NearestSpelling nearest(name);
  for (const auto& [candidate, body] : section.bodies) {
    if (++spellings_compared_ > kMostSpellingsCompared) break;
    nearest.consider(candidate);
  }
  advice->second = nearest.best() ? fmt::format("did you mean {}?", in_quotes(*nearest.best())) : choices_in(section);
  return advice->second;
}

}  // namespace space::planner
