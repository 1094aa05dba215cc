#include "planner/mending/ailments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "planner/diff/copies.hpp"
#include "planner/diff/copy_faults.hpp"
#include "planner/diff/plan.hpp"
#include "planner/mending/lend.hpp"
#include "providers/registry.hpp"
#include "providers/roles.hpp"

namespace space::planner {
namespace {

constexpr const char* kHalfDone = "an apply has left it half-done, and only `space apply` finishes that";

// The node ends these by itself, or another of the servers' chores does.
bool passes_unaided(const wire::Fault& fault) { return fault.code == "fenced" || fault.code == "store_full"; }

class Examination {
 public:
  Examination(const FleetState& state, const Observed& observed, const Circumstances& known)
      : state_(&state), observed_(&observed), known_(&known) {}

  std::optional<Ailment> of(const Record& record, const std::string& node, const Copy& copy) const {
    const Sighting seen = observed_->on(node, record.id);
    if (seen.present == nullptr ? !seen.absent : seen.present->busy) return std::nullopt;
    std::optional<Ailment> ailment = symptom(record, copy, seen);
    if (!ailment) return std::nullopt;
    ailment->record = &record;
    ailment->node = node;
    if (ailment->cure != Cure::kNone) ailment->why_left = objection(record, ailment->cure);
    if (!ailment->why_left.empty()) ailment->cure = Cure::kNone;
    return ailment;
  }

 private:
  std::optional<Ailment> symptom(const Record& record, const Copy& copy, const Sighting& seen) const {
    if (!is_confirmed(record)) {
      return Ailment{.code = "goal_unfinished",
                     .drift = fmt::format("last change: expected done, found {}", name_of(record.status)),
                     .cure = record.existed && record.status != Status::kDeleting ? Cure::kUpdate : Cure::kReplace};
    }
    if (record.status == Status::kSuperseded) return std::nullopt;
    if (seen.absent) {
      const bool is_lost = observed_->has_lost(record);
      return Ailment{.code = "missing",
                     .drift = "resource: expected present, found missing",
                     .cure = is_lost ? Cure::kReplace : Cure::kUpdate};
    }
    const int64_t generation = seen.present->generation;
    const std::string generations = fmt::format("generation: expected {}, found {}", record.generation, generation);
    if (generation > record.generation) {
      return Ailment{.code = "node_ahead", .drift = generations, .why_left = "the database may be an old copy"};
    }
    if (generation < record.generation)
      return Ailment{.code = "node_behind", .drift = generations, .cure = Cure::kUpdate};
    if (copy.generation < record.generation) {
      return Ailment{
          .code = "node_behind", .drift = "last change: expected confirmed, found unconfirmed", .cure = Cure::kUpdate};
    }
    return worst_of(seen.present->faults);
  }

  static std::optional<Ailment> worst_of(const std::vector<wire::Fault>& faults) {
    if (faults.empty() || std::ranges::any_of(faults, passes_unaided)) return std::nullopt;
    const auto lost = std::ranges::find(faults, wire::Mend::kReplace, &wire::Fault::mend);
    const wire::Fault& fault = lost != faults.end() ? *lost : faults.front();
    Ailment ailment{
        .code = fault.code, .drift = describe(fault), .cure = lost != faults.end() ? Cure::kReplace : Cure::kResend};
    if (faults.size() == 1 && fault.code == "access_pending") ailment.why_left = kHalfDone;
    if (faults.size() == 1 && fault.code == "not_permitted") ailment.why_left = "the operator's file forbids it";
    if (!ailment.why_left.empty()) ailment.cure = Cure::kNone;
    return ailment;
  }

  bool is_half_done(const Record& record) const {
    const std::string address = record.address.text();
    return known_->unreached.contains(address) || (!is_confirmed(record) && !known_->begun.contains(address));
  }

  std::string objection(const Record& record, Cure cure) const {
    if (is_half_done(record)) return kHalfDone;
    if (cure == Cure::kResend) return "";
    // A user that the same apply meant to change or to end would get what nobody has approved for it.
    for (const Record& user : state_->records) {
      if (!std::ranges::binary_search(user.uses, record.id) || !is_half_done(user)) continue;
      return fmt::format("an apply has left {}, which uses it, half-done", user.address.text());
    }
    if (cure == Cure::kUpdate || !is_confirmed(record)) return "";
    for (const auto& [node, report] : observed_->reports) {
      if (!providers::is_sandbox_kind(record.address.kind) || record.is_on(node) ||
          observed_->on(node, record.id).absent)
        continue;
      return fmt::format("node {} has it, so the database may be an old copy", node);
    }
    if (record.lifecycle.prevent_destroy.value_or(false)) return "prevent_destroy forbids replacing it";
    if (known_->backed_up.contains(record.id)) {
      return "it has a backup: `space backup restore` goes back to that, and `space apply` starts afresh";
    }
    if (known_->with_own_values.contains(record.id)) {
      return "a credential was set or revoked for it, which would not pass to a replacement";
    }
    return "";
  }

  const FleetState* state_;
  const Observed* observed_;
  const Circumstances* known_;
};

}  // namespace

std::vector<Ailment> find_ailments(const FleetState& state, const Observed& observed, const Circumstances& known) {
  const Examination examination(state, observed, known);
  const CopiesInUse in_use(state, providers::builtin_kinds());
  std::vector<Ailment> ailments;
  for (const Record& record : state.records) {
    const Copies copies = copies_of(record, providers::builtin_kinds());
    for (const std::string& node : in_use.of(record)) {
      if (auto ailment = examination.of(record, node, copies.at(node))) ailments.push_back(std::move(*ailment));
    }
  }
  return ailments;
}

void note_unreached(const Json& plan, const FleetState& state, std::set<std::string>& unreached) {
  for (const Json& change : plan["changes"].items()) unreached.erase(change["address"].as_string());
  for (const Json& change : plan["changes"].items()) {
    const std::string& address = change["address"].as_string();
    const Record* record = state.find(providers::Address::parse(address));
    const bool was_retired = change["action"] == "replace" || change["action"] == "delete";
    const bool is_reached = record == nullptr || (!(was_retired && change["id"] == Json(record->id)) &&
                                                  providers::masked(record->attributes) == change["after"]);
    if (!is_reached) unreached.insert(address);
  }
}

}  // namespace space::planner
