#include "agent/api/backend.hpp"

#include <functional>

#include "agent/sandbox/kinds.hpp"
#include "agent/shelf/shelves.hpp"
#include "agent/wire/claims.hpp"
#include "support/base/error.hpp"
#include "support/policy/policy.hpp"

namespace space::agent {
namespace {

template <typename Spec>
Kind kind(const std::string& name, Lane lane, bool resumes, const decltype(Kind::make)& make) {
  return {.name = name,
          .lane = lane,
          .resumes = resumes,
          .check = [](const Json& spec) { from_json<Spec>(spec); },
          .make = make};
}

Kind claim_kind(const decltype(Kind::make)& make) {
  const auto check = [](const Json& spec) {
    const auto claim = from_json<wire::SandboxSpec>(spec).claim;
    if (!claim || spec["claim"].find("expires_at") == nullptr) throw Error("bad_request", "a claim needs its end");
    from_json<std::optional<wire::Narrowing>>(claim->egress);
  };
  return {.name = wire::kClaimKind, .lane = Lane::kMachines, .check = check, .make = make, .fleeting = true};
}

}  // namespace

std::vector<Kind> kinds_of(Backend& backend, Access& access, Shelves& shelves) {
  const auto by_backend = [&](const char* name) { return std::bind_front(&Backend::make, &backend, name); };
  std::vector<Kind> kinds = shelves.kinds();
  kinds.insert(kinds.end(),
               {kind<wire::CredentialSpec>("credential", Lane::kLookups, true,
                                           std::bind_front(make_credential, std::ref(access))),
                kind<policy::Policy>("egress", Lane::kQuick, true, std::bind_front(make_egress, std::ref(access))),
                // A build may need a registry's login, which only the next apply can bring.
                kind<wire::TemplateSpec>("template", Lane::kBuilds, false, by_backend("template")),
                kind<wire::SandboxSpec>("sandbox", Lane::kMachines, true, by_backend("sandbox")),
                // Before the pools, which erase each member of theirs that nothing has claimed.
                claim_kind(by_backend(wire::kClaimKind)),
                kind<wire::PoolSpec>("pool", Lane::kMachines, true, by_backend("pool"))});
  return kinds;
}

}  // namespace space::agent
