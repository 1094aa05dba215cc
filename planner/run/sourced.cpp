#include "planner/run/sourced.hpp"

#include <fmt/core.h>

#include <utility>

#include "planner/installation/operator_file.hpp"
#include "planner/manifest/encoding.hpp"
#include "providers/credential/credential.hpp"

namespace space::planner {

std::vector<LocalSource> local_sources(std::span<const providers::Resource> resources) {
  std::vector<LocalSource> all;
  for (const providers::Resource& resource : resources) {
    if (resource.address.kind != providers::kCredentialKind) continue;
    const Json& source = resource.attributes["from"];
    if (!source.is_null() && source.find("vault") == nullptr) all.push_back({resource.address.text(), source});
  }
  return all;
}

Secret value_for(std::string_view name, std::string bytes) {
  // The operator's own are never sent to a site, so they need no mask.
  return wire::secret_from(decode_text(std::move(bytes)), is_own_secret(name) ? 1 : wire::kShortestSecret);
}

void store_sourced(Store& store, const std::vector<Sourced>& all, std::vector<std::string>& news) {
  using Offer = Store::Offer;
  for (const auto& [slot, source, value] : all) {
    const Offer offer = value ? store.offer(slot, *value, source) : Offer::kUnchanged;
    if (offer == Offer::kStored) news.push_back(fmt::format("Stored a new value of {}, from {}.", slot.name, source));
    if (offer != Offer::kWasRevoked) continue;
    news.push_back(
        fmt::format("warning: {} holds a value of {} that was revoked, so it was not stored. Put a new one "
                    "there, or bring it back with `space credential set`.",
                    source, slot.name));
  }
}

}  // namespace space::planner
