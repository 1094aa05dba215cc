#include "providers/sdk/selector.hpp"

#include <algorithm>

#include "support/base/diagnostic.hpp"
#include "support/base/error.hpp"

namespace space::providers {
namespace {

[[noreturn]] void refuse(std::string_view text) {
  throw Error("bad_address", in_quotes(text) + " is neither an address nor a pattern",
              "write one such as sandbox.dev, sandbox.dev[0], pool.*, module.ci or *");
}

Address parse_or_refuse(std::string_view address, std::string_view whole) {
  try {
    return Address::parse(address);
  } catch (const Error&) {
    refuse(whole);
  }
}

}  // namespace

Selector Selector::parse(std::string_view text) {
  Selector selector;
  if (text == "*") return selector;
  if (!text.ends_with(".*")) {
    selector.parts_ = parse_or_refuse(text, text);
    return selector;
  }
  // An odd number of dots stands after a kind, and an even one after a module.
  const std::string stem(text.substr(0, text.size() - 2));
  const bool has_kind = std::ranges::count(text, '.') % 2 == 1;
  selector.parts_ = parse_or_refuse(has_kind ? stem + ".any" : stem, text);
  if (has_kind == selector.parts_.is_module()) refuse(text);
  selector.parts_.name.clear();
  return selector;
}

std::string Selector::text() const {
  if (parts_.kind.empty()) return parts_.modules.empty() ? "*" : parts_.text();
  return parts_.text() + (parts_.name.empty() ? "*" : "");
}

Selector Selector::inside(const std::vector<std::string>& modules) const {
  Selector selector = *this;
  selector.parts_.modules.insert(selector.parts_.modules.begin(), modules.begin(), modules.end());
  return selector;
}

bool Selector::matches(const Address& address) const {
  if (!parts_.kind.empty() && parts_.kind != address.kind) return false;
  if (parts_.name.empty()) {
    return std::ranges::mismatch(parts_.modules, address.modules).in1 == parts_.modules.end();
  }
  return parts_.name == address.name && parts_.modules == address.modules &&
         (std::holds_alternative<std::monostate>(parts_.key) || parts_.key == address.key);
}

// Empty parts sort first, and all that lies in one module lies together.
std::vector<const Resource*> Selector::pick(std::span<const Resource> resources) const {
  Selector stretch = *this;
  if (parts_.name.empty()) stretch.parts_.kind.clear();
  std::vector<const Resource*> picked;
  for (auto at = std::ranges::lower_bound(resources, parts_, {}, &Resource::address);
       at != resources.end() && stretch.matches(at->address); ++at) {
    if (matches(at->address)) picked.push_back(&*at);
  }
  return picked;
}

}  // namespace space::providers
