#include "planner/manifest/outputs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/manifest/limits.hpp"
#include "planner/manifest/site.hpp"
#include "providers/sdk/types.hpp"

namespace space::planner {
namespace {

namespace types = providers::types;

bool is_long_form(const Value& body) {
  const auto is_key = [](const Value& member) { return output_keys().find(member.key) != nullptr; };
  return body.is_map() && std::ranges::any_of(body.children, is_key);
}

}  // namespace

const Known& Outputs::get(const Module& module, std::string_view name) {
  const Value* body = module.declarations->outputs.bodies.at(name);
  if (const auto found = known_.find({&module, body}); found != known_.end()) return found->second;
  Site site(*all_, module, module.address_of("output", name));
  const TrailStep step(all_->trail, site.address());
  const bool is_long = is_long_form(*body);
  const bool is_sensitive = is_long && output_keys().read(*body, site)["sensitive"] == true;
  const Value* written = is_long ? body->find("value") : body;
  Known known = written == nullptr ? Known() : site.settle(*written);
  if (module.call == nullptr) {
    if (known.value.is_sensitive && !is_sensitive) {
      site.error({written->place(), "this output holds a sensitive value", "write {value: ..., sensitive: true}"});
    }
    of_root_[std::string(name)] = {json_of(known.value), is_sensitive};
  } else if (is_sensitive && !known.value.is_sensitive && known.value.is_text()) {
    site.error({written->place(), "a module's output is sensitive only if it holds a sensitive variable",
                "declare the variable that it comes from as sensitive"});
  }
  return known_.emplace(std::pair(&module, body), std::move(known)).first->second;
}

std::map<std::string, Output> Outputs::read_all() {
  uint64_t weight = 0;
  for (const Module& module : all_->modules) {
    for (const auto& [name, body] : module.declarations->outputs.bodies) {
      const uint32_t own = get(module, name).value.weight;
      if (module.call == nullptr) weight += own;
      if (known_.size() <= kMostVariables && weight <= kHeaviestResult.count()) continue;
      Site(*all_, module, module.address_of("output", name))
          .error(
              {body->key_span,
               fmt::format("the outputs pass the limit of {}, or of {} in all", kMostVariables, kHeaviestResult.text()),
               ""});
      return {};
    }
  }
  return std::move(of_root_);
}

const providers::Record& output_keys() {
  static const providers::Record record{
      {{.name = "value", .type = types::anything(), .doc = "Any value.", .required = true},
       {.name = "description", .type = types::text(Bytes(64 << 10)), .doc = "What it is for."},
       {.name = "sensitive",
        .type = types::boolean(),
        .doc = "Masks it. An output that holds a sensitive variable needs this.",
        .fallback = false,
        .is_literal = true}}};
  return record;
}

}  // namespace space::planner
