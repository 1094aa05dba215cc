#include "planner/manifest/checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/manifest/limits.hpp"
#include "planner/manifest/site.hpp"
#include "providers/sdk/common_fields.hpp"
#include "providers/sdk/selector.hpp"
#include "providers/sdk/types.hpp"
#include "support/policy/url.hpp"

namespace space::planner {
namespace {

namespace types = providers::types;
using providers::Resource;
using providers::Selector;

bool is_about_reach(const Check& check) {
  return check.type == CheckType::kCanReach || check.type == CheckType::kCannotReach;
}

// A template counts for its build, and only where it is named.
bool picks_something(const Selector& selector, const Check& check, const std::vector<Resource>& resources) {
  const bool takes_templates = selector.kind() == "template" && is_about_reach(check);
  return std::ranges::any_of(resources, [&](const Resource& each) {
    return selector.matches(each.address) &&
           (takes_templates || each.address.kind == "sandbox" || each.address.kind == "pool");
  });
}

std::vector<std::string> read_from(const Value& from, const Check& check, const Module& module, Site& site,
                                   const std::vector<Resource>* resources) {
  if (from.items().empty()) site.error({from.place(), "from is empty", "name a sandbox, a pool or a module, or \"*\""});
  std::vector<std::string> selectors;
  for (const Value& item : from.items()) {
    try {
      const Selector selector =
          item.is_resource() ? Selector::parse(item.text) : Selector::parse(text_of(item)).inside(module.path);
      selectors.push_back(selector.text());
      if (resources == nullptr || picks_something(selector, check, *resources)) continue;
      site.error({item.span, in_quotes(selector.text()) + " matches no sandbox or pool",
                  "a check about nothing would always pass: mend the address, or remove the check"});
    } catch (const Unknown&) {
      // Ignored: its cause has been reported.
    } catch (const Error& error) {
      site.error({item.span, error.cause(), error.remedy()});
    }
  }
  std::ranges::sort(selectors);
  selectors.erase(std::ranges::unique(selectors).begin(), selectors.end());
  return selectors;
}

// `resources` is null if some are not known.
std::optional<Check> read_check(const Value& written, const Module& module, Site& site,
                                const std::vector<Resource>* resources) {
  const Value body = written.is_map() ? site.evaluate(written) : written;
  const Json keys = check_keys().read(body, site);
  const auto types = enum_names(CheckType{});
  const auto is_there = [&](const char* key) { return body.find(key) != nullptr; };
  if (std::ranges::count_if(types, is_there) != 1) {
    if (!site.is_sound(body)) return std::nullopt;
    site.error({body.place(), "a check takes exactly one of can_reach, cannot_reach, max_count and max_memory",
                "write one check for each"});
    return std::nullopt;
  }
  const char* type = *std::ranges::find_if(types, is_there);
  Check check{.name = site.address().text(), .type = from_json<CheckType>(type)};
  if (const Value* from = body.find("from")) {
    check.from = read_from(*from, check, module, site, resources);
  } else if (!is_about_reach(check)) {
    check.from = {Selector().inside(module.path).text()};
  } else if (site.is_sound(body)) {
    site.error(
        {body.place(), fmt::format("{} needs the key \"from\"", type), "add from: sandbox.NAME, or from: \"*\""});
  }
  if (is_there("method") && !is_about_reach(check)) {
    site.error({body.find("method")->key_span, "method goes with can_reach and cannot_reach only", ""});
  }
  if (!site.is_sound(body)) return std::nullopt;
  if (is_about_reach(check)) check.url = keys[type].as_string();
  if (check.type == CheckType::kMaxCount) check.limit = keys[type].as_integer();
  if (check.type == CheckType::kMaxMemory)
    check.limit = static_cast<int64_t>(Bytes::parse(keys[type].as_string()).count());
  if (const Json* method = keys.find("method")) check.method = method->as_string();
  if (check.type == CheckType::kCanReach && check.method == "GET") check.method.clear();
  return check;
}

}  // namespace

void read_checks(Evaluation& all, Manifest& manifest) {
  size_t count = 0;
  for (const Module& module : all.modules) {
    for (const auto& [name, body] : module.declarations->checks.bodies) {
      Site site(all, module, module.address_of("check", name));
      if (++count > kMostChecks) {
        return site.error(
            {body->key_span, fmt::format("the fleet has more than the limit of {} checks", kMostChecks), ""});
      }
      auto check = read_check(*body, module, site, all.resources.are_all_known() ? &manifest.resources : nullptr);
      if (!check) continue;
      manifest.check_places.emplace(check->name, all.files.place_of(body->key_span));
      manifest.checks.push_back(std::move(*check));
    }
  }
  std::ranges::sort(manifest.checks, {}, &Check::name);
}

const providers::Record& check_keys() {
  static const providers::Record record = [] {
    const auto url = types::parsed("URL", [](std::string_view text) { return policy::Url::parse(text).text(); });
    return providers::Record{
        {{.name = "from",
          .type = types::list(providers::written_address()),
          .doc = "The sandboxes, pools or modules that it is about. For a limit, all of them by default."},
         {.name = "can_reach", .type = url, .doc = "A request that must pass."},
         {.name = "cannot_reach", .type = url, .doc = "Nothing at or below this URL may be reached."},
         {.name = "method", .type = types::parsed("method", policy::parse_method), .doc = "The HTTP method."},
         {.name = "max_count", .type = types::integer(0, 1'000'000'000), .doc = "The most sandboxes."},
         {.name = "max_memory", .type = types::size(Bytes(), Bytes::gib(1 << 20)), .doc = "The most memory in all."}}};
  }();
  return record;
}

}  // namespace space::planner
