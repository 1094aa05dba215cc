#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "agent/node/resource.hpp"

namespace space::agent {

// A resource that adds one concern to another, and passes on all that it does not override.
class Layer : public Resource {
 public:
  explicit Layer(std::shared_ptr<Resource> inner) : inner_(std::move(inner)) {}

  void adopt(const Record& record) override { inner_->adopt(record); }
  void reach(const Attempt& attempt) override { inner_->reach(renewed(attempt)); }
  void remove(const Record& record) override { inner_->remove(record); }
  void tend(const Attempt& attempt) override { inner_->tend(renewed(attempt)); }
  bool wants_tending() override { return inner_->wants_tending(); }
  void inspect(const Record& record, wire::ResourceReport& report) override { inner_->inspect(record, report); }
  std::optional<Lane> lane(const wire::Goal* goal) override { return inner_->lane(goal); }

 protected:
  // With what this layer has noted meanwhile.
  static Attempt renewed(Attempt attempt) {
    attempt.record.facts = attempt.facts();
    return attempt;
  }

 private:
  std::shared_ptr<Resource> inner_;
};

}  // namespace space::agent
