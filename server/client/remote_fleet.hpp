#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "planner/run/messages.hpp"
#include "planner/run/views.hpp"
#include "server/client/client.hpp"

namespace space::server {

class RunReader;

// One fleet, through a server. The calls match those of planner/run, which the server makes in turn.
class RemoteFleet {
 public:
  // In place of Wish::admit. It sees the fingerprints in state before the manifest leaves this machine, and again if
  // they change. A saved plan has none.
  using Admit = std::function<void(const planner::Fingerprints& recorded)>;

  RemoteFleet(Client client, std::string fleet) : client_(std::move(client)), fleet_(std::move(fleet)) {}

  // It is fetched once. Throws "other_version".
  const planner::Footing& footing();

  planner::PlanOutcome plan(const planner::Wish& wish, const Admit& admit, const planner::PlanTerms& terms,
                            planner::Audience& audience);
  int drift(const planner::Manifest& manifest, const Admit& admit, const planner::Form& form,
            planner::Audience& audience);
  int apply(const planner::Wish& wish, const Admit& admit, const planner::ApplyTerms& terms,
            planner::Applicant& applicant, planner::Audience& audience);

  planner::View resources(const std::optional<std::string>& address, const planner::Form& form) const;
  planner::View history(const std::vector<int64_t>& numbers, const planner::Form& form) const;
  // Those that are not masked take the role `plan`.
  std::map<std::string, planner::Output> outputs(bool masked) const;

 private:
  // One run, over all its requests.
  struct Dialogue {
    std::string operation;
    const planner::Wish* wish;
    const Admit* admit;
    planner::RunRequest request;
    RunReader* reader;
    std::stop_token stop;
    // Gets what the server lacks.
    std::function<void(const planner::Needs&)> meet;
  };

  std::string target(std::string_view below) const;
  planner::RunRequest request_for(const planner::Wish& wish, const planner::Form& form) const;
  // Returns the "end" event.
  Json converse(Dialogue& dialogue);
  void stand_on_footing(Dialogue& dialogue);
  void supply(Dialogue& dialogue, const planner::Needs& needs, planner::Applicant& applicant,
              planner::Audience& audience) const;
  void upload(const planner::Manifest& manifest, const std::vector<std::string>& digests, const std::stop_token& stop,
              planner::Audience& audience) const;
  void await_release(const planner::LockHolder& runner);

  Client client_;
  std::string fleet_;
  std::optional<planner::Footing> footing_;
};

planner::View view_fleets(const Client& client, const planner::Form& form);

}  // namespace space::server
