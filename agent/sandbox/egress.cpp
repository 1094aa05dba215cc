#include "agent/sandbox/kinds.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::agent {
namespace {

// A policy, which holds for each machine that names it.
class Egress final : public Resource {
 public:
  Egress(Access& access, std::string fleet, std::string id)
      : access_(&access), fleet_(std::move(fleet)), id_(std::move(id)) {}

  void adopt(const Record& record) override {
    if (!record.goal.absent) access_->set_policy(fleet_, record.goal);
  }

  // What it may have holds even so, since it may be tighter than the last.
  void reach(const Attempt& attempt) override {
    access_->set_policy(fleet_, attempt.record.goal);
    if (const auto reason = access_->why_forbidden(fleet_, id_)) {
      throw Error("not_permitted", *reason, "remove the rule, or ask the operator to permit it");
    }
  }

  void remove(const Record& /*record*/) override { access_->drop_policy(fleet_, id_); }

  void inspect(const Record& /*record*/, wire::ResourceReport& report) override {
    if (const auto reason = access_->why_forbidden(fleet_, id_)) {
      report.faults.push_back({.code = "not_permitted",
                               .subject = "rules",
                               .expected = "all in force",
                               .observed = "some left out",
                               .detail = printable(*reason)});
    }
    if (const auto awaited = access_->awaited_by(fleet_, id_); !awaited.empty()) {
      report.faults.push_back({.code = "access_pending",
                               .subject = "last change",
                               .expected = "in force",
                               .observed = "pending",
                               .detail = printable("it waits for the change of " + join(awaited, ", "))});
    }
  }

 private:
  Access* access_;
  std::string fleet_;
  std::string id_;
};

}  // namespace

std::shared_ptr<Resource> make_egress(Access& access, const std::string& fleet, const std::string& id) {
  return std::make_shared<Egress>(access, fleet, id);
}

}  // namespace space::agent
