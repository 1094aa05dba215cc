#include "agent/network/fleet_gateway.hpp"

#include "agent/network/listeners.hpp"
#include "support/base/error.hpp"
#include "support/base/log.hpp"

namespace space::agent {
namespace {

using gateway::Operation;

// Whether the gateway did what `calls` asked of it. Failures that are not the gateway's are thrown.
bool obeys(GatewayProcess& process, const std::function<void()>& calls) {
  if (!process.usable()) return false;
  try {
    calls();
    return true;
  } catch (const Error& error) {
    if (process.usable()) throw;
    log::warning("{}", error.cause());
    return false;
  }
}

}  // namespace

void FleetGateway::settings_changed() {
  if (!services_.empty()) reconcile();
}

void FleetGateway::remember(const std::string& id, Service service) {
  if (!service.terms.policies.empty()) services_.insert_or_assign(id, std::move(service));
}

void FleetGateway::serve(const std::string& id, Service service) {
  if (service.terms.policies.empty()) {
    drop(id);
    return;
  }
  remember(id, std::move(service));
  const bool served = obeys(process_, [&] {
    const gateway::Reply current = process_.call({.operation = Operation::kDescribe, .id = id});
    send_settings(current);
    hand_over(id, current);
  });
  if (!served) replace_process();
}

void FleetGateway::drop(const std::string& id) {
  services_.erase(id);
  size_t left = 0;
  obeys(process_, [&] { left = process_.call({.operation = Operation::kDrop, .id = id}).count; });
  // One that did not answer might go on serving the VM, so it ends too, and reconcile() starts another.
  if (left == 0) process_.stop();
}

void FleetGateway::reconcile() {
  if (services_.empty()) {
    process_.stop();
    return;
  }
  const bool mended = obeys(process_, [&] {
    const gateway::Reply current = process_.call({.operation = Operation::kList});
    send_settings(current);
    for (const auto& [id, stamp] : current.served) {
      if (!services_.contains(id)) process_.call({.operation = Operation::kDrop, .id = id});
    }
    for (const auto& [id, service] : services_) hand_over(id, current);
  });
  if (mended) return;
  log::warning("starting the gateway of fleet {} again", fleet_);
  replace_process();
}

std::optional<wire::Fault> FleetGateway::inspect(const std::string& id, const Service& service) {
  gateway::Reply current;
  const bool answers = obeys(process_, [&] { current = process_.call({.operation = Operation::kDescribe, .id = id}); });
  const auto served = current.served.find(id);
  const bool is_served = served != current.served.end();
  if (service.terms.policies.empty() ? !is_served : is_served && served->second == service.stamp) return std::nullopt;
  if (!answers) {
    return wire::Fault{.code = "gateway_dead", .subject = "gateway", .expected = "running", .observed = "dead"};
  }
  return wire::Fault{.code = "gateway_stale",
                     .subject = "gateway",
                     .expected = "enforcing its policies",
                     .observed = is_served ? "enforcing others" : "not serving it"};
}

void FleetGateway::send_settings(const gateway::Reply& current) {
  if (settings_->lock()->stamp == current.settings_stamp) return;
  const StampedSettings wanted = settings_->copy();
  if (wanted.stamp.empty()) return;
  process_.call({.operation = Operation::kConfigure, .settings = wanted.settings, .settings_stamp = wanted.stamp});
}

void FleetGateway::hand_over(const std::string& id, const gateway::Reply& current) {
  const Service& service = services_.at(id);
  const auto served = current.served.find(id);
  if (served != current.served.end() && served->second == service.stamp) return;
  const gateway::Request request{
      .operation = Operation::kServe, .id = id, .stamp = service.stamp, .terms = service.terms};
  if (served != current.served.end() && served->second.netns == service.stamp.netns) {
    process_.call(request);
  } else {
    // We keep no copy of the listeners, so with the gateway dead there are none.
    const Listeners listeners = Listeners::open(service.netns->get());
    process_.call(request, std::array{listeners.streams.get(), listeners.dns.get()});
  }
}

void FleetGateway::replace_process() {
  process_.restart();
  send_settings({});
  for (const auto& [id, service] : services_) hand_over(id, {});
}

}  // namespace space::agent
