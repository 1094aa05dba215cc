#include "planner/installation/permits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "providers/credential/credential.hpp"
#include "providers/egress/rules.hpp"
#include "providers/key/key.hpp"
#include "providers/store/store.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

constexpr size_t kMostShown = 20;
constexpr const char* kVaultServer = "vault: {url: URL, token: {env: VAULT_TOKEN}}";

bool is_credential(const providers::Resource& resource) { return resource.address.kind == providers::kCredentialKind; }

class Search {
 public:
  Search(const std::string& fleet, const wire::Operator& terms) : fleet_(&fleet), terms_(&terms) {}

  // Call it for each credential before any policy. A source that is absent at the apply is left to the node.
  void note_if_shared(const providers::Resource& credential, const std::vector<StoredValue>& stored) {
    const std::string address = credential.address.text();
    const auto name = shared_name_of(*terms_, *fleet_, address);
    const Slot own{.fleet = *fleet_, .name = address};
    if (!name || !credential.attributes["from"].is_null() ||
        std::ranges::binary_search(stored, own, {}, &StoredValue::slot))
      return;
    shared_[address] = {*name, providers::credential_of(credential.address, credential.attributes).use};
  }

  void in_policy(const providers::Resource& policy) {
    for (const policy::Rule& rule : providers::rules_of(policy.attributes["allow"])) {
      const std::string part = providers::place_key("allow", rule);
      check_sending(policy, part, rule);
      if (denies_upstream(*terms_, rule.upstream)) {
        add(policy, part, fmt::format("fleet {} {}", *fleet_, why_forbidden(*terms_, *fleet_, rule).value()), "");
      } else if (!rule.upstream.empty()) {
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
    add(credential, "from", "it is read from Vault, and the operator's file names no server", kVaultServer);
  }

  void in_store(const providers::Resource& store) {
    const wire::StoreSpec spec = providers::store_of(store.attributes);
    add(store, "service", why_store_forbidden(*terms_, *fleet_, spec), "stores", spec.permit());
  }

  void in_key(const providers::Resource& key) {
    const wire::KeySpec spec = providers::key_of(key.attributes);
    add(key, "service", why_key_forbidden(*terms_, *fleet_, spec), "keys", spec.permit());
    if (spec.vault_transit && !terms_->vault) {
      add(key, "service", "it is in Vault, and the operator's file names no server", kVaultServer);
    }
  }

  std::vector<Unpermitted> found() && { return std::move(found_); }

 private:
  void check_sending(const providers::Resource& policy, const std::string& part, const policy::Rule& rule) {
    const auto found = shared_.find(rule.credential);
    if (found == shared_.end()) return;
    const auto& [name, use] = found->second;
    if (terms_->credentials.at(name).may_be_sent(rule.as, use)) return;
    std::string keys = fmt::format("as: {}", name_of(rule.as));
    if (rule.as == policy::CredentialForm::kHeader) {
      keys += fmt::format(", header: {}, format: {}", use.header, Json(use.format).dump());
    }
    add(policy, part, fmt::format("{} takes the installation's value, which may not be sent this way", rule.credential),
        fmt::format("credentials: {{{}: {{{}}}}}", name, keys));
  }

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
  // By address, those that take the installation's value, with its name.
  std::map<std::string, std::pair<std::string, policy::Credential>> shared_;
  std::vector<Unpermitted> found_;
};

}  // namespace

std::vector<Unpermitted> find_unpermitted(const std::string& fleet, std::span<const providers::Resource> resources,
                                          const OperatorFile& file, const std::vector<StoredValue>& stored) {
  Search search(fleet, file.terms);
  for (const providers::Resource& resource : resources) {
    if (is_credential(resource)) search.note_if_shared(resource, stored);
  }
  for (const providers::Resource& resource : resources) {
    if (resource.address.kind == "egress" && !file.path.empty()) search.in_policy(resource);
    if (is_credential(resource)) search.in_credential(resource);
    if (resource.address.kind == providers::kStoreKind) search.in_store(resource);
    if (resource.address.kind == providers::kKeyKind) search.in_key(resource);
  }
  return std::move(search).found();
}

void require_permitted(const std::string& fleet, std::span<const providers::Resource> resources,
                       const OperatorFile& file, const std::vector<StoredValue>& stored) {
  const std::vector<Unpermitted> found = find_unpermitted(fleet, resources, file, stored);
  if (found.empty()) return;
  std::string cause = "the fleet asks for what the operator has not given it";
  for (const Unpermitted& each : std::span(found).first(std::min(found.size(), kMostShown))) {
    cause += fmt::format("\n  {}{}{}: {}", each.place, each.place.empty() ? "" : ": ", each.address, each.cause);
    if (!each.addition.empty()) cause += "\n    the operator must add: " + each.addition;
  }
  if (found.size() > kMostShown) cause += fmt::format("\n  and {} more", found.size() - kMostShown);
  throw Error("not_permitted", printable(cause),
              file.path.empty() ? "there is no operator's file yet: `space operator show` says where it belongs"
                                : printable("the operator's file is " + file.path));
}

}  // namespace space::planner
