#include "planner/installation/permits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "providers/credential/credential.hpp"
#include "providers/egress/rules.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

constexpr size_t kMostShown = 20;

class Search {
 public:
  Search(const std::string& fleet, const wire::Operator& terms) : fleet_(&fleet), terms_(&terms) {}

  void in_policy(const providers::Resource& policy) {
    for (const policy::Rule& rule : providers::rules_of(policy.attributes["allow"])) {
      const std::string part = providers::place_key("allow", rule);
      if (!rule.upstream.empty()) {
        add(policy, part, why_forbidden(*terms_, *fleet_, {.upstream = rule.upstream}), "upstreams", rule.upstream);
      }
      if (rule.range) {
        add(policy, part, why_forbidden(*terms_, *fleet_, {.range = rule.range}), "ranges", rule.range->text());
      }
    }
  }

  void in_credential(const providers::Resource& credential) {
    const Json* path = credential.attributes["from"].find("vault");
    if (path == nullptr) return;
    add(credential, "from", why_vault_forbidden(*terms_, *fleet_, path->as_string()), "vault_paths", path->as_string());
    if (terms_->vault) return;
    add(credential, "from", "it is read from Vault, and the operator's file names no server",
        "vault: {url: URL, token: {env: VAULT_TOKEN}}");
  }

  std::vector<Unpermitted> found() && { return std::move(found_); }

 private:
  void add(const providers::Resource& resource, const std::string& part, const std::optional<std::string>& why,
           std::string_view list, const std::string& item) {
    if (!why) return;
    add(resource, part, fmt::format("fleet {} {}", *fleet_, *why),
        fmt::format("fleets: {{{}: {{{}: [{}]}}}}", *fleet_, list, Json(item).dump()));
  }

  void add(const providers::Resource& resource, const std::string& part, std::string cause, std::string addition) {
    const auto place = resource.places.find(part);
    found_.push_back({place == resource.places.end() ? "" : place->second, resource.address.text(), std::move(cause),
                      std::move(addition)});
  }

  const std::string* fleet_;
  const wire::Operator* terms_;
  std::vector<Unpermitted> found_;
};

}  // namespace

std::vector<Unpermitted> find_unpermitted(const std::string& fleet, std::span<const providers::Resource> resources,
                                          const OperatorFile& file) {
  Search search(fleet, file.terms);
  for (const providers::Resource& resource : resources) {
    if (resource.address.kind == "egress" && file.terms.shared) search.in_policy(resource);
    if (resource.address.kind == providers::kCredentialKind) search.in_credential(resource);
  }
  return std::move(search).found();
}

void require_permitted(const std::string& fleet, std::span<const providers::Resource> resources,
                       const OperatorFile& file) {
  const std::vector<Unpermitted> found = find_unpermitted(fleet, resources, file);
  if (found.empty()) return;
  std::string cause = "the fleet asks for what the operator has not given it";
  for (const Unpermitted& each : std::span(found).first(std::min(found.size(), kMostShown))) {
    cause += fmt::format("\n  {}{}{}: {}\n    the operator must add: {}", each.place, each.place.empty() ? "" : ": ",
                         each.address, each.cause, each.addition);
  }
  if (found.size() > kMostShown) cause += fmt::format("\n  and {} more", found.size() - kMostShown);
  throw Error("not_permitted", printable(cause),
              file.path.empty() ? "there is no operator's file yet: `space operator show` says where it belongs"
                                : printable("the operator's file is " + file.path));
}

}  // namespace space::planner
