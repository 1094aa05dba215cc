#include "planner/manifest/variables.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/manifest/limits.hpp"
#include "planner/manifest/secrets.hpp"
#include "planner/manifest/site.hpp"

namespace space::planner {
namespace {

// A comma or a missing space turns a part of a default into a key, which the usual message would show.
bool hides_stray_key(const Value& body, Site& site) {
  for (const Value& member : body.children) {
    if (variable_keys().find(member.key) != nullptr) continue;
    site.error({member.key_span, "this is no key of a variable",
                "the keys are type, default, description, validation and sensitive"});
    return true;
  }
  return false;
}

// Nothing if the declaration has a mistake.
std::optional<VariableType> read_declaration(const Value& body, Site& site) {
  if (!body.is_map() && body.shape != Value::Shape::kNothing && !body.is_faulty()) {
    site.error({body.key_span, fmt::format("the variable {} must be declared with a map", body.key),
                fmt::format("write {}: {{default: ...}}", body.key)});
    return std::nullopt;
  }
  if (is_declared_sensitive(body) && hides_stray_key(body, site)) return std::nullopt;
  const Json keys = variable_keys().read(body, site);
  if (!site.is_sound(body)) return std::nullopt;
  return from_json<VariableType>(keys["type"]);
}

}  // namespace

void Variables::settle_all(const LoadOptions& options) {
  given_.emplace(options, all_->files);
  may_be_unset_ = options.variables_may_be_unset;
  fingerprints_ = options.fingerprints;
  refuse_unknown_given();
  for (const Module& module : all_->modules) {
    refuse_unknown_inputs(module);
    for (const auto& [name, body] : module.declarations->variables.bodies) {
      if (settings_.size() > kMostVariables) {
        return Site(*all_, module, module.address_of("var", name))
            .error(
                {body->key_span, fmt::format("the fleet has more than the limit of {} variables", kMostVariables), ""});
      }
      validate(module, *body);
    }
  }
}

const Known& Variables::get(const Module& module, std::string_view name) { return setting_of(module, name).known; }

Variables::Setting& Variables::setting_of(const Module& module, std::string_view name) {
  const Value* body = module.declarations->variables.bodies.at(name);
  if (const auto found = settings_.find({&module, body}); found != settings_.end()) return found->second;
  Site site(*all_, module, module.address_of("var", name));
  const TrailStep step(all_->trail, site.address());
  return settings_.emplace(std::pair(&module, body), work_out(module, *body, site)).first->second;
}

Variables::Setting Variables::work_out(const Module& module, const Value& body, Site& site) {
  const auto type = read_declaration(body, site);
  if (!type) return {};
  const bool is_declared = is_declared_sensitive(body);
  std::optional<Setting> given;
  if (module.call != nullptr) {
    given = from_input(module, body);
  } else {
    given = is_declared && fingerprints_ ? withheld(body) : from_outside(body, *type, module);
  }
  const bool is_given_secret = given && is_declared && module.call == nullptr;
  Setting setting = given ? std::move(*given) : from_default(module, body, site);
  Value& value = setting.known.value;
  try {
    Workshop workshop = all_->evaluator.workshop(all_->files.store());
    const Value typed = as_type(*type, value.is_text() ? revealed(value) : value, fmt::format("var.{}", body.key),
                                is_declared || value.is_sensitive, workshop);
    if (!value.is_sensitive) value = is_declared ? protect(value, site) : typed;
    if (is_given_secret && value.is_text()) {
      providers::collect_fingerprints(value.text, given_secrets_);
      given_secrets_.try_emplace(std::string(body.key));
    }
  } catch (const Error& error) {
    report(setting, module, body, error);
    value = Known().value;
  }
  return setting;
}

// Null asks for the default, if there is one.
std::optional<Variables::Setting> Variables::from_input(const Module& module, const Value& body) {
  const Value* inputs = module.call->find("inputs");
  const Value* input = inputs == nullptr ? nullptr : inputs->find(body.key);
  if (input == nullptr) return std::nullopt;
  if (is_declared_sensitive(body) && !input->has_expression) conceal(*input, all_->files.diagnostics());
  Setting setting{Site(*all_, *module.parent, {module.path}).settle(*input), input->place(), "", true};
  if (setting.known.value.shape == Value::Shape::kNothing) return std::nullopt;
  return setting;
}

std::optional<Variables::Setting> Variables::from_outside(const Value& body, VariableType type, const Module& module) {
  const auto given = given_->find(body.key);
  if (!given) return std::nullopt;
  Setting setting{.span = given->value.place(), .flag = given->source};
  Workshop workshop = all_->evaluator.workshop(all_->files.store());
  try {
    Value value = given->value;
    if (!given->source.empty()) {
      check_given_text(given->text);
      const bool has_brackets = given->text.starts_with('[') || given->text.starts_with('{');
      const bool is_yaml = type == VariableType::kList || type == VariableType::kMap ||
                           (type == VariableType::kAny && has_brackets && !is_declared_sensitive(body));
      const size_t errors_before = all_->files.diagnostics().errors_raised();
      const auto documents =
          is_yaml ? all_->files.read_variable_text(given->source, given->text) : std::vector<Value>();
      if (all_->files.diagnostics().errors_raised() != errors_before) return setting;
      value = documents.size() == 1 ? documents.front() : workshop.text(given->text);
      if (!is_yaml) value.scalar = scalar_of(value.text);
    }
    if (value.shape == Value::Shape::kNothing) return std::nullopt;
    setting.known.value = workshop.operand(value);
    if (!setting.known.value.span) setting.known.value.span = body.key_span;
  } catch (const Error& error) {
    report(setting, module, body, error);
  }
  return setting;
}

std::optional<Variables::Setting> Variables::withheld(const Value& body) {
  const auto recorded = fingerprints_->find(std::string(body.key));
  if (recorded == fingerprints_->end() && body.find("default") != nullptr) return std::nullopt;
  const std::string fingerprint = recorded != fingerprints_->end() ? recorded->second : "unknown";
  const std::string marker =
      fingerprint.empty() ? "" : fmt::format("{0}{1}:{2}{0}", providers::kMarkerEdge, body.key, fingerprint);
  Setting setting{.span = body.key_span};
  setting.known.value = all_->evaluator.workshop(all_->files.store()).text(marker, true);
  return setting;
}

Variables::Setting Variables::from_default(const Module& module, const Value& body, Site& site) {
  if (const Value* written = body.find("default")) {
    if (!written->has_expression || !is_declared_sensitive(body)) return {site.settle(*written), written->place()};
    site.error({written->span, "a sensitive default cannot hold an expression", "give the value with --var"});
  } else if (module.call != nullptr) {
    report({.span = module.call->key_span, .is_input = true}, module, body,
           {"missing_variable", fmt::format("{} needs the input \"{}\"", module.inclusions.front().module, body.key),
            fmt::format("add inputs: {{{}: ...}}", body.key)});
  } else if (may_be_unset_) {
    unset_.emplace_back(body.key);
  } else if (given_->whole()) {
    site.error({body.key_span, fmt::format("the variable {} has no value", body.key),
                fmt::format("give it with --var {0}=VALUE, --var-file or SPACE_VAR_{0}, or add a default", body.key)});
  }
  return {};
}

// Empty text is no secret, and needs no marker.
Value Variables::protect(const Value& value, const Site& site) {
  if (value.is_faulty() || value.shape == Value::Shape::kNothing) return value;
  if (!value.is_text()) {
    refuse_value(fmt::format("a sensitive variable holds one text, number or boolean, not {}", shape_of(value)),
                 "declare one variable for each secret");
  }
  if (value.text.size() > kLargestSensitiveValue.count()) {
    refuse_value("a sensitive value is longer than the limit of " + kLargestSensitiveValue.text());
  }
  if (sensitive_values_.size() == kMostSensitiveVariables) {
    refuse_value(fmt::format("the fleet has more than the limit of {} sensitive values", kMostSensitiveVariables));
  }
  const providers::Address& address = site.address();
  const std::string name = address.modules.empty() ? address.name : address.text();
  if (!value.text.empty()) sensitive_values_.emplace(name, value.text);
  return all_->evaluator.workshop(all_->files.store())
      .text(value.text.empty() ? "" : providers::marker_of(all_->fleet, name, value.text), true);
}

Value Variables::revealed(const Value& value) {
  if (!value.is_sensitive) return value;
  Workshop workshop = all_->evaluator.workshop(all_->files.store());
  if (value.is_text()) {
    std::map<std::string, std::string> held;
    providers::collect_fingerprints(value.text, held);
    // What is withheld is like what is unset: nothing that depends on it is checked.
    if (!std::ranges::all_of(held, [&](const auto& one) { return sensitive_values_.contains(one.first); })) {
      return Known().value;
    }
    return workshop.text(providers::revealed(value.text, sensitive_values_).as_string());
  }
  std::vector<Value> children;
  for (const Value& child : value.children) children.emplace_back(revealed(child)).key = child.key;
  return value.is_map() ? workshop.map(std::move(children)) : workshop.list(std::move(children));
}

void Variables::validate(const Module& module, const Value& body) {
  Setting& setting = setting_of(module, body.key);
  Value& value = setting.known.value;
  const Value* rules = body.find("validation");
  if (rules == nullptr) return;
  Site site(*all_, module, module.address_of("var", body.key));
  bool has_failed = false;
  for (const Value& rule : rules->items()) {
    const Value* condition = rule.find("condition");
    const Value* message = rule.find("message");
    if (condition == nullptr || message == nullptr) continue;
    try {
      Scope scope;
      if (value.is_sensitive) scope.revealed = {body.key, revealed(value)};
      const Value truth = site.evaluate(*condition, scope);
      const Value text = site.evaluate(*message);
      if (truth.is_faulty() || text.is_faulty() || value.is_faulty()) continue;
      if (!truth.is_text() || (truth.text != "true" && truth.text != "false")) {
        refuse_value("a condition must work out to true or false", "write one such as ${{ var.size > 0 }}");
      }
      if (truth.text == "true") continue;
      has_failed = true;
      report(setting, module, body,
             {"bad_value",
              fmt::format("var.{} is not valid: {}", body.key, providers::masked(any_text_of(text)).as_string()),
              "the condition is at " + all_->files.sources().locate(condition->span).text()});
    } catch (const Error& error) {
      site.error({condition->place(), error.cause(), error.remedy()});
    }
  }
  if (has_failed) value = Known().value;
}

void Variables::report(const Setting& setting, const Module& module, const Value& body, const Error& error) {
  if (!setting.flag.empty()) {
    return all_->files.diagnostics().add_for_file(Severity::kError, setting.flag, error.cause(), error.remedy());
  }
  const Mistake mistake{setting.span, error.cause(), error.remedy()};
  if (setting.is_input) return Site(*all_, *module.parent, {module.path}).error(mistake);
  Site(*all_, module, module.address_of("var", body.key)).error(mistake);
}

void Variables::refuse_unknown_given() {
  const Module& root = all_->modules.front();
  const Section& declared = root.declarations->variables;
  for (const auto& [name, given] : given_->named()) {
    if (declared.bodies.contains(name) || !root.declarations->whole) continue;
    const Mistake mistake{given.value.key_span, "unknown variable " + in_quotes(name), all_->advice.on(name, declared)};
    if (given.source.empty()) {
      all_->files.diagnostics().error(mistake);
    } else {
      all_->files.diagnostics().add_for_file(Severity::kError, given.source, mistake.cause, mistake.help);
    }
  }
}

void Variables::refuse_unknown_inputs(const Module& module) {
  const Value* inputs = module.call == nullptr ? nullptr : module.call->find("inputs");
  if (inputs == nullptr || inputs->shape == Value::Shape::kNothing || inputs->is_faulty()) return;
  Site site(*all_, *module.parent, {module.path});
  if (!inputs->is_map()) return site.error(providers::wrong_shape(*inputs, "a map"));
  const Section& declared = module.declarations->variables;
  for (const Value& input : inputs->children) {
    if (declared.bodies.contains(input.key) || !module.declarations->whole) continue;
    site.error({input.key_span, fmt::format("unknown variable {} of {}", in_quotes(input.key), site.address().text()),
                all_->advice.on(input.key, declared)});
  }
}

}  // namespace space::planner
