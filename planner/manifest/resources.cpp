#include "planner/manifest/resources.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "planner/manifest/expressions.hpp"
#include "planner/manifest/limits.hpp"
#include "support/base/suggest.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

using providers::Address;
using providers::Resource;
using providers::Schema;
using providers::Upload;

// Without a bound, many wrong names among many right ones would take time that grows with their product.
constexpr size_t kMostSpellingsCompared = 500'000;
constexpr size_t kMostNamesListed = 8;

std::string choices_in(const Section& section) {
  std::string advice = fmt::format("declare it under \"{}\"", section.schema->section);
  if (section.bodies.empty() || section.bodies.size() > kMostNamesListed) return advice;
  std::vector<std::string> names;
  names.reserve(section.bodies.size());
  for (const auto& [name, body] : section.bodies) names.emplace_back(name);
  return fmt::format("{}, which has {}", advice, join(names, ", "));
}

class ResourceReader final : public providers::Reading {
 public:
  ResourceReader(const Declarations& declarations, FleetFiles& files) : declarations_(&declarations), files_(&files) {}

  std::vector<Resource> read_all() && {
    for (const Section& section : declarations_->sections) {
      for (const auto& [name, body] : section.bodies) {
        if (files_->diagnostics().overflowed() || is_too_large_) return {};
        current_ = {.address = {.kind = section.schema->kind, .name = std::string(name)}};
        expand(*section.schema, *body);
      }
    }
    // Each kind's resources are in order already.
    std::ranges::stable_sort(resources_, {}, [](const Resource& each) { return std::string_view(each.address.kind); });
    return std::move(resources_);
  }

  const Address& address() const override { return current_.address; }
  void error(const Mistake& mistake) override { files_->diagnostics().error(mistake, address().text()); }
  void warn(const Mistake& mistake) override {
    files_->diagnostics().add(Severity::kWarning, mistake, address().text());
  }

  std::optional<Address> use(std::string_view kind, const Value& name) override {
    const Section& section = *std::ranges::find(
        declarations_->sections, kind, [](const Section& each) { return std::string_view(each.schema->kind); });
    if (section.bodies.contains(name.text)) {
      return current_.uses.emplace_back(Address{.kind = std::string(kind), .name = std::string(name.text)});
    }
    if (declarations_->whole) {
      error({name.span, fmt::format("unknown {} {}", kind, in_quotes(name.text)), advice_on(name.text, section)});
    }
    return std::nullopt;
  }

  const Json& attributes_of(const Address& address) const override {
    static const Json faulty;
    const auto found = sound_.find(address);
    return found == sound_.end() ? faulty : resources_[found->second].attributes;
  }

  bool first_time(const std::string& check) override { return checks_made_.insert(check).second; }

  fs::path local_path(const Value& where, std::string_view path) override {
    const fs::path holder = fs::absolute(files_->sources().file_of(where.span).name());
    return files_->repository().find(holder.parent_path(), path);
  }

  std::string upload(const fs::path& file) override {
    return current_.uploads.emplace_back(Upload{files_->repository().digest_of(file), file}).digest;
  }
  void upload(Upload known) override { current_.uploads.push_back(std::move(known)); }

 private:
  void expand(const Schema& schema, const Value& declared) {
    const providers::Field* count_field = schema.body.find("count");
    const Value* count = count_field == nullptr ? nullptr : declared.find("count");
    if (count == nullptr) {
      if (!has_room_for(1, declared)) return;
      if (read_instance(schema, declared, {})) sound_.emplace(current_.address, resources_.size());
      resources_.push_back(std::move(current_));
      return;
    }
    std::vector<Value> members;
    std::ranges::copy_if(declared.children, std::back_inserter(members), [&](const Value& m) { return &m != count; });
    Value body = declared;
    body.children = members;
    ValueStore store;
    const Json number = count_field->type.read(evaluate(*count, {}, store, *this), *this);
    const int64_t instances = number.is_null() ? 0 : number.as_integer();
    // The first is read even for a count of 0, so that its mistakes show before the count is raised.
    if (!read_instance(schema, body, {0}) || !has_room_for(instances, declared)) return;
    for (int64_t index = 0; index < instances; ++index) {
      if (index > 0 && body.has_expression && !read_instance(schema, body, {index})) return;
      resources_.emplace_back(current_).address.key = index;
    }
  }

  // Into current_. False if it has a mistake.
  bool read_instance(const Schema& schema, const Value& declared, const Scope& scope) {
    const size_t errors_before = files_->diagnostics().errors_raised();
    current_.uses.clear();
    current_.uploads.clear();
    ValueStore store;
    const Value body = evaluate(declared, scope, store, *this);
    current_.attributes = schema.body.read(body, *this);
    if (schema.complete && !current_.attributes.is_null()) schema.complete(current_.attributes, body, *this);
    std::ranges::sort(current_.uses);
    current_.uses.erase(std::ranges::unique(current_.uses).begin(), current_.uses.end());
    std::ranges::sort(current_.uploads, {}, &Upload::digest);
    current_.uploads.erase(std::ranges::unique(current_.uploads, {}, &Upload::digest).begin(), current_.uploads.end());
    // A faulty value was reported as it was parsed, and its key is missing all the same.
    return files_->diagnostics().errors_raised() == errors_before &&
           std::ranges::count(body.children, Value::Shape::kFaulty, &Value::shape) == 0;
  }

  bool has_room_for(int64_t instances, const Value& body) {
    weight_ += static_cast<uint64_t>(instances) * body.weight;
    const bool are_too_many = std::ssize(resources_) + instances > kMostResources;
    is_too_large_ = are_too_many || weight_ > kHeaviestFleet.count();
    if (is_too_large_) {
      error({body.place(),
             are_too_many
                 ? fmt::format("the fleet has more than the limit of {} resources", kMostResources)
                 : fmt::format("the fleet is too large: with its counts written out, it passes the limit of {}",
                               kHeaviestFleet.text()),
             "lower the counts, or split the fleet"});
    }
    return !is_too_large_;
  }

  std::string advice_on(std::string_view name, const Section& section) {
    if (name.starts_with(section.schema->kind + ".")) return "write the name alone, without its kind";
    if (name.find_first_of(", ") != std::string_view::npos)
      return "a name has no comma or space; a list is written [a, b]";
    const auto [advice, is_new] = advice_.try_emplace({&section, std::string(name)});
    if (!is_new) return advice->second;
    NearestSpelling nearest(name);
    for (const auto& [candidate, body] : section.bodies) {
      if (++spellings_compared_ > kMostSpellingsCompared) break;
      nearest.consider(candidate);
    }
    advice->second = nearest.best() ? fmt::format("did you mean {}?", in_quotes(*nearest.best())) : choices_in(section);
    return advice->second;
  }

  const Declarations* declarations_;
  FleetFiles* files_;
  Resource current_;
  std::vector<Resource> resources_;
  std::map<Address, size_t> sound_;  // where each resource with no count and no mistake is in resources_
  std::set<std::string> checks_made_;
  std::map<std::pair<const Section*, std::string>, std::string> advice_;
  size_t spellings_compared_ = 0;
  uint64_t weight_ = 0;
  bool is_too_large_ = false;
};

}  // namespace

std::vector<Resource> read_resources(const Declarations& declarations, FleetFiles& files) {
  return ResourceReader(declarations, files).read_all();
}

}  // namespace space::planner
