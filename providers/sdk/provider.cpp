#include "providers/sdk/provider.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::providers {

void Registry::add(std::unique_ptr<Provider> provider) {
  if (std::ranges::find(providers_, provider->kind(), &Provider::kind) != providers_.end()) {
    throw Error("duplicate_kind", fmt::format("two providers serve the kind {}", provider->kind()));
  }
  providers_.push_back(std::move(provider));
}

const Provider& Registry::at(std::string_view kind) const {
  const auto found = std::ranges::find(providers_, kind, &Provider::kind);
  if (found == providers_.end()) {
    throw Error("unknown_kind", fmt::format("this version of space has no kind of resource called {}", printable(kind)),
                "if a newer version made it, use that version");
  }
  return **found;
}

}  // namespace space::providers
