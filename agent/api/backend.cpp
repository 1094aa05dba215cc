#include "agent/api/backend.hpp"

#include "support/policy/policy.hpp"

namespace space::agent {
namespace {

template <typename Spec>
Kind kind(Backend& backend, const std::string& name, Lane lane, bool resumes) {
  return {.name = name,
          .lane = lane,
          .resumes = resumes,
          .check = [](const Json& spec) { from_json<Spec>(spec); },
          .make = [&backend, name](const std::string& fleet,
                                   const std::string& id) { return backend.make(name, fleet, id); }};
}

}  // namespace

std::vector<Kind> kinds_of(Backend& backend) {
  return {kind<policy::Policy>(backend, "egress", Lane::kQuick, true),
          // A build may need a registry's login, which only the next apply can bring.
          kind<wire::TemplateSpec>(backend, "template", Lane::kBuilds, false),
          kind<wire::SandboxSpec>(backend, "sandbox", Lane::kMachines, true),
          kind<wire::PoolSpec>(backend, "pool", Lane::kMachines, true)};
}

}  // namespace space::agent
