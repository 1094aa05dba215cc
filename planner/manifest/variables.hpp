#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "planner/manifest/given_values.hpp"
#include "planner/manifest/known.hpp"
#include "planner/manifest/modules.hpp"
#include "planner/manifest/variable_types.hpp"

namespace space::planner {

class Site;

// The values of variables: the fleet's are given from outside, and a module's by its `inputs`.
class Variables {
 public:
  explicit Variables(Evaluation& all) : all_(&all) {}

  // Works out and validates them all. It comes before any other call.
  void settle_all(const LoadOptions& options);
  // Of a declared variable. Throws Error for a cycle.
  const Known& get(const Module& module, std::string_view name);

  const providers::SensitiveValues& sensitive_values() const { return sensitive_values_; }
  const std::map<std::string, std::string>& given_secrets() const { return given_secrets_; }
  // The fleet's required variables that have no value, where the options allow that.
  const std::vector<std::string>& unset() const { return unset_; }

 private:
  // Where a value is from, which is where a mistake in it is reported.
  struct Setting {
    Known known;
    Span span;
    std::string flag;  // in place of a span
    bool is_input = false;
  };

  Setting& setting_of(const Module& module, std::string_view name);
  Setting work_out(const Module& module, const Value& body, Site& site);
  std::optional<Setting> from_input(const Module& module, const Value& body);
  std::optional<Setting> from_outside(const Value& body, VariableType type, const Module& module);
  std::optional<Setting> withheld(const Value& body);
  Setting from_default(const Module& module, const Value& body, Site& site);
  Value protect(const Value& value, const Site& site);
  Value revealed(const Value& value);
  void validate(const Module& module, const Value& body);
  void report(const Setting& setting, const Module& module, const Value& body, const Error& error);
  void refuse_unknown_given();
  void refuse_unknown_inputs(const Module& module);

  Evaluation* all_;
  std::optional<GivenValues> given_;
  bool may_be_unset_ = false;
  std::optional<std::map<std::string, std::string>> fingerprints_;
  std::map<std::pair<const Module*, const Value*>, Setting> settings_;
  providers::SensitiveValues sensitive_values_;
  std::map<std::string, std::string> given_secrets_;
  std::vector<std::string> unset_;
};

}  // namespace space::planner
