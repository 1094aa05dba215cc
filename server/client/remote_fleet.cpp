#include "server/client/remote_fleet.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/history/saved_plan.hpp"
#include "server/client/run_reader.hpp"
#include "support/base/text.hpp"
#include "support/http/errors.hpp"

namespace space::server {
namespace {

// Each apply that gets the lock first may cost one more.
constexpr int kMostRequests = 50;
constexpr Duration kLongestRelease = 3s;
constexpr const char* kRunAgain = "nothing is lost: run it again to finish";

planner::View fetch_view(const Client& client, std::string_view name, const planner::Form& form,
                         std::string_view more = {}) {
  return from_json<planner::View>(client.call(
      "GET", fmt::format("/v1/views/{}?format={}&colour={}{}", name, form.format, form.style.colour, more)));
}

planner::Supplies sensitive_values_of(const planner::Manifest& manifest) {
  planner::Supplies supplies;
  for (const auto& [name, value] : manifest.sensitive_values) supplies.sensitive_values[name] = {Secret(value)};
  return supplies;
}

}  // namespace

const planner::Footing& RemoteFleet::footing() {
  if (footing_) return *footing_;
  const Json reply = client_.call("GET", target("/footing"));
  const auto versions = from_json<std::vector<int64_t>>(reply["versions"]);
  if (std::ranges::count(versions, planner::kRunVersion) == 0)
    throw planner::other_version(versions, planner::kRunVersion);
  return footing_.emplace(from_json<planner::Footing>(reply));
}

planner::PlanOutcome RemoteFleet::plan(const planner::Wish& wish, const Admit& admit, const planner::PlanTerms& terms,
                                       planner::Audience& audience) {
  RunReader reader(audience, nullptr);
  Dialogue dialogue{"/plan", &wish, &admit, request_for(wish, terms.form), &reader};
  dialogue.request.fail_on = terms.gates;
  dialogue.request.will_be_saved = terms.will_be_saved;
  return from_json<planner::PlanOutcome>(converse(dialogue)["outcome"]);
}

int RemoteFleet::drift(const planner::Manifest& manifest, const Admit& admit, const planner::Form& form,
                       planner::Audience& audience) {
  const planner::Wish wish{.manifest = &manifest};
  RunReader reader(audience, nullptr);
  Dialogue dialogue{"/drift", &wish, &admit, request_for(wish, form), &reader};
  // So that they are masked where a finding quotes a guest.
  dialogue.request.supplies = sensitive_values_of(manifest);
  return from_json<int>(converse(dialogue)["exit_code"]);
}

int RemoteFleet::apply(const planner::Wish& wish, const Admit& admit, const planner::ApplyTerms& terms,
                       planner::Applicant& applicant, planner::Audience& audience) {
  RunReader reader(audience, &applicant);
  Dialogue dialogue{"/apply", &wish, &admit, request_for(wish, terms.form), &reader};
  planner::RunRequest& request = dialogue.request;
  request.fail_on = terms.gates;
  request.approved = terms.approved;
  request.parallelism = terms.parallelism;
  request.lock_timeout_ms = std::min(terms.lock_wait.timeout, planner::kLongestLockWait).count();
  request.runner = planner::this_process();
  dialogue.meet = [&](const planner::Needs& needs) {
    // What a person has seen is what the next request is held to. With --auto-approve, it is planned afresh.
    if (!request.approved) request.reviewed = needs.reviewed;
    if (request.reviewed) reader.show_plan();
    if (needs.approval) applicant.approve();
    request.approved = true;
    supply(dialogue, needs, applicant, audience);
    dialogue.stop = applicant.begin_work();
  };
  try {
    return from_json<int>(converse(dialogue)["exit_code"]);
  } catch (const Error& error) {
    const std::optional<planner::Tally> tally = reader.leave_steps();
    reader.show_plan();
    if (!dialogue.stop.stop_requested()) throw;
    if (tally) tally->tell_what_is_left(wish.destroy ? "Destroy" : "Apply", "interrupted", terms.saved_plan, audience);
    await_release(request.runner);
    if (!tally) throw Error(error.code(), "interrupted", kRunAgain);
    return 1;
  }
}

planner::View RemoteFleet::resources(const std::optional<std::string>& address, const planner::Form& form) const {
  return fetch_view(client_, "resources", form,
                    fmt::format("&fleet={}&server={}{}", fleet_, http::percent_encode(client_.options().origin),
                                address ? "&address=" + http::percent_encode(*address) : ""));
}

planner::View RemoteFleet::history(const std::vector<int64_t>& numbers, const planner::Form& form) const {
  std::string more = "&fleet=" + fleet_;
  for (const int64_t number : numbers) more += fmt::format("&revision={}", number);
  return fetch_view(client_, "history", form, more);
}

std::map<std::string, planner::Output> RemoteFleet::outputs(bool masked) const {
  try {
    return from_json<std::map<std::string, planner::Output>>(
        client_.call("GET", target(masked ? "" : "/outputs"))["outputs"]);
  } catch (const Error& error) {
    if (error.code() != "not_found") throw;
    return {};
  }
}

std::string RemoteFleet::target(std::string_view below) const { return fmt::format("/v1/fleets/{}{}", fleet_, below); }

planner::RunRequest RemoteFleet::request_for(const planner::Wish& wish, const planner::Form& form) const {
  return {.version = planner::kRunVersion,
          .server = client_.options().origin,
          .images = planner::image_documents(*wish.manifest),
          .options = wish.options,
          .destroy = wish.destroy,
          .refresh = wish.refresh,
          .secrets_assumed = wish.secrets_assumed,
          .origin = wish.origin ? wish.origin() : planner::Origin(),
          .reviewed = wish.reviewed,
          .notices = wish.notices,
          .format = form.format,
          .colour = form.style.colour};
}

Json RemoteFleet::converse(Dialogue& dialogue) {
  stand_on_footing(dialogue);
  for (int count = 0; count < kMostRequests; ++count) {
    Json body = to_json(dialogue.request);
    body.set("manifest", planner::manifest_json(*dialogue.wish->manifest));
    http::Request request{.method = "POST",
                          .target = target(dialogue.operation),
                          .headers = {{"Content-Type", std::string(http::kJsonType)}},
                          .body = std::exchange(body, {}).dump(),
                          .on_body = [&](std::string_view bytes) { dialogue.reader->read(bytes); },
                          .stop = dialogue.stop};
    if (request.body.size() > planner::kLargestRunRequest.count()) {
      throw Error(
          "too_large",
          "the loaded manifest is larger than the " + planner::kLargestRunRequest.text() + " that a server takes",
          "split the fleet, or give large files as `source`, not as `content`");
    }
    http::Response response;
    try {
      response = client_.send(std::move(request));
    } catch (const Error& error) {
      if (error.code() != "unreachable" || !dialogue.stop.stop_possible()) throw;
      throw Error(error.code(), error.cause(), kRunAgain);
    }
    response.checked();
    Json last = dialogue.reader->finish();
    if (last["type"] == "end") return last;
    const auto needs = from_json<planner::Needs>(last["needs"]);
    if (needs.footing) {
      footing_.reset();
      stand_on_footing(dialogue);
    } else if (dialogue.meet) {
      dialogue.meet(needs);
    }
  }
  throw Error("busy", fmt::format("fleet {} has changed under each of {} tries", fleet_, kMostRequests),
              "nothing was changed; run it again once the other applies have ended");
}

void RemoteFleet::stand_on_footing(Dialogue& dialogue) {
  const planner::Footing& now = footing();
  if (!*dialogue.admit) return;
  (*dialogue.admit)(now.recorded_secrets);
  planner::RunRequest& request = dialogue.request;
  request.assumed = planner::assumed_of(now.last_commit, now.recorded_secrets);
  if (dialogue.wish->contains && !now.last_commit.empty()) {
    request.contains_last_commit = dialogue.wish->contains(request.origin.commit, now.last_commit);
  }
}

// Only what this manifest names is read, whatever the server asks for.
void RemoteFleet::supply(Dialogue& dialogue, const planner::Needs& needs, planner::Applicant& applicant,
                         planner::Audience& audience) const {
  const planner::Manifest& manifest = *dialogue.wish->manifest;
  if (!dialogue.request.supplies) dialogue.request.supplies = sensitive_values_of(manifest);
  planner::Supplies& supplies = *dialogue.request.supplies;
  const std::vector<planner::LocalSource> declared = planner::local_sources(manifest.resources);
  for (const planner::LocalSource& source : needs.sources) {
    planner::SuppliedSource& supplied = supplies.sources.emplace_back(planner::SuppliedSource{source});
    if (std::ranges::count(declared, source) == 0) continue;
    if (auto value = applicant.read_sources({source}, {}).at(0).value) supplied.value = {std::move(*value)};
  }
  for (const providers::Address& address : needs.secrets) {
    const providers::Resource* resource = planner::find_resource(manifest.resources, address);
    supplies.secrets[address.text()] = resource != nullptr ? applicant.secrets_of(*resource) : Json();
  }
  upload(manifest, needs.uploads, dialogue.stop, audience);
}

void RemoteFleet::upload(const planner::Manifest& manifest, const std::vector<std::string>& digests,
                         const std::stop_token& stop, planner::Audience& audience) const {
  if (digests.empty()) return;
  std::map<std::string, fs::path> files;
  for (const providers::Resource& resource : manifest.resources) {
    for (const providers::Upload& file : resource.uploads) files.emplace(file.digest, file.file);
  }
  audience.tell(fmt::format("Sending {} to the server.", counted(digests.size(), "file", "files")));
  for (const std::string& digest : digests) {
    const auto file = files.find(digest);
    if (file == files.end()) throw Error("bad_reply", "the server asks for a file that the manifest does not use");
    try {
      client_
          .send({.method = "PUT",
                 .target = target("/uploads/" + http::percent_encode(digest)),
                 .body_file = file->second,
                 .stop = stop})
          .checked();
    } catch (Error& error) {
      error.add_context("sending " + file->second.string());
      throw;
    }
  }
}

// So that a run which follows at once finds the lock free, as it does on the server's own host.
void RemoteFleet::await_release(const planner::LockHolder& runner) {
  try {
    for (const Deadline deadline(kLongestRelease); deadline.pause(50ms);) {
      footing_.reset();
      if (const auto& holder = footing().locked_by; !holder || holder->pid != runner.pid) return;
    }
  } catch (const Error&) {
    // Ignored: the server lets go by itself.
  }
}

planner::View view_fleets(const Client& client, const planner::Form& form) {
  return fetch_view(client, "fleets", form);
}

}  // namespace space::server
