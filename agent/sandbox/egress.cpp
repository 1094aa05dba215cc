#include <fmt/core.h>

#include "agent/node/failure.hpp"
#include "agent/sandbox/kinds.hpp"
#include "agent/sandbox/machine.hpp"
#include "support/base/error.hpp"

namespace space::agent {
namespace {

// A policy, which holds for each machine that names it.
class Egress final : public Resource {
 public:
  Egress(Host& host, std::string fleet, std::string id) : host_(&host), fleet_(std::move(fleet)), id_(std::move(id)) {}

  void adopt(const Record& record) override {
    if (!record.goal.absent) host_->set_policy(fleet_, id_, from_json<policy::Policy>(record.goal.spec));
  }
  void reach(const Attempt& attempt) override { put_in_force(from_json<policy::Policy>(attempt.record.goal.spec)); }
  void remove(const Record& /*record*/) override { put_in_force(std::nullopt); }

 private:
  // One machine's failure must not leave the others under the old policy.
  void put_in_force(std::optional<policy::Policy> policy) {
    host_->set_policy(fleet_, id_, std::move(policy));
    std::optional<Error> first;
    for (const auto& machine : host_->machines()) {
      const auto failure = failure_of([&] { machine->policy_changed(id_); });
      if (!failure || first) continue;
      first.emplace(failure->code, fmt::format("on {}: {}", machine->id(), failure->cause), failure->remedy);
    }
    if (first) throw Error(*first);
  }

  Host* host_;
  std::string fleet_;
  std::string id_;
};

}  // namespace

std::shared_ptr<Resource> make_egress(Host& host, const std::string& fleet, const std::string& id) {
  return std::make_shared<Egress>(host, fleet, id);
}

}  // namespace space::agent
