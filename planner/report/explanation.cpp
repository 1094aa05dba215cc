#include "planner/report/explanation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/report/review_entries.hpp"
#include "planner/report/review_json.hpp"
#include "providers/sdk/selector.hpp"
#include "support/base/diagnostic.hpp"
#include "support/base/error.hpp"
#include "support/base/suggest.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

using providers::Resource;

constexpr int kFormatVersion = 1;

[[noreturn]] void refuse(const Manifest& manifest, std::string_view name, const Resource* instance) {
  NearestSpelling nearest(name);
  for (const Resource& resource : manifest.resources) {
    if (instance != nullptr || !has_network(resource.address.kind)) continue;
    if (resource.address.name == name) instance = &resource;
    nearest.consider(resource.address.text());
  }
  const auto meant = instance != nullptr ? instance->address.text() : nearest.best();
  throw Error("not_found", fmt::format("the manifest has no sandbox, pool or template {}", in_quotes(name)),
              meant ? fmt::format("did you mean {}?", one_line(*meant))
                    : "write an address such as sandbox.dev or pool.agents");
}

const Resource& resource_named(const Manifest& manifest, std::string_view name) {
  if (providers::is_name(name)) refuse(manifest, name, nullptr);
  const auto address = providers::Address::parse(name);
  const auto picked = providers::Selector::parse(name).pick(manifest.resources);
  if (picked.empty() || !has_network(picked.front()->address.kind)) refuse(manifest, name, nullptr);
  if (picked.front()->address != address) refuse(manifest, name, picked.front());
  return *picked.front();
}

std::string reason_text(const Explanation& explanation) {
  const Ruling& ruling = explanation.ruling;
  if (ruling.verdict != policy::Verdict::kUnlisted) {
    return ruling_text(ruling) + (ruling.upstream.empty() ? "" : ", and sent to " + ruling.upstream);
  }
  if (explanation.policies.empty()) return "it has no egress policy, and so no network";
  return fmt::format("no rule of {} allows {} on port {}", join(explanation.policies, " or "), explanation.url.host,
                     explanation.url.port);
}

std::string_view verdict_name(policy::Verdict verdict) {
  if (verdict == policy::Verdict::kUnlisted) return "unlisted";
  return verdict == policy::Verdict::kAllowed ? "allowed" : "denied";
}

}  // namespace

Explanation explain_request(const Manifest& manifest, std::string_view address, std::string method, policy::Url url) {
  const Resource& resource = resource_named(manifest, address);
  const Json& egress = resource.attributes["egress"];
  Policies policies(manifest.resources);
  Ruling ruling = rule_on(policies.named_by(egress), url.host, url.port);
  return {resource.address, std::move(method), std::move(url), from_json<std::vector<std::string>>(egress),
          std::move(ruling)};
}

std::string explanation_text(const Explanation& explanation) {
  return fmt::format("{}{} {} reach {} {}\n  {}\n", explanation.address.kind == "template" ? "the build of " : "",
                     one_line(explanation.address.text()), explanation.ruling.allowed() ? "can" : "cannot",
                     explanation.method, explanation.url.text(), one_line(reason_text(explanation)));
}

Json explanation_json(const Explanation& explanation) {
  const Ruling& ruling = explanation.ruling;
  return Json::object({{"address", explanation.address.text()},
                       {"allowed", ruling.allowed()},
                       {"format_version", kFormatVersion},
                       {"host", explanation.url.host},
                       {"method", explanation.method},
                       {"policies", to_json(explanation.policies)},
                       {"port", explanation.url.port},
                       {"rule", rule_json(ruling.rule)},
                       {"upstream", text_or_null(ruling.upstream)},
                       {"url", explanation.url.text()},
                       {"verdict", verdict_name(ruling.verdict)}});
}

}  // namespace space::planner
