#pragma once

#include "planner/manifest/evaluation.hpp"
#include "providers/sdk/reading.hpp"

namespace space::planner {

// Where one declaration is being read: it answers the declaration's schema and its expressions, and collects the edges
// and uploads that they make.
class Site final : public providers::Reading, public Names {
 public:
  Site(Evaluation& all, const Module& module, providers::Address address);

  // What is new lives as long as the site.
  Value evaluate(const Value& value, const Scope& scope = {}) {
    return all_->evaluator.evaluate(value, scope, *this, store_);
  }
  // The same as an operand, which lives as long as the files.
  Known settle(const Value& value);
  // Makes edges to what a `depends_on` names.
  void depend_on(const Value& written);
  void mention(const std::vector<providers::Address>& resources);

  // Whether nothing was reported here, and no key of `body` is missing because its value is faulty.
  bool is_sound(const Value& body) const;
  providers::Resource& resource() { return resource_; }

  const providers::Address& address() const override { return resource_.address; }
  void error(const Mistake& mistake) override;
  void warn(const Mistake& mistake) override;
  std::optional<providers::Address> use(std::string_view kind, const Value& name) override;
  const Json& attributes_of(const providers::Address& address) const override;
  bool first_time(const std::string& check) override { return all_->checks_made.insert(check).second; }
  void note_place(std::string part, Span span) override;
  std::string pinned_image(const std::string& reference) override;
  fs::path local_path(const Value& where, std::string_view path) override;
  fs::path folder_of(const Value& where) const override;
  std::string upload(const fs::path& file) override;
  void upload(providers::Upload known) override { resource_.uploads.push_back(std::move(known)); }

  void require(const Expression& reference) override;
  Value value_of(const Expression& reference) override;
  std::string attribute_of(const Value& resource, std::string_view attribute) override;

 private:
  // These throw as Names::require() does.
  void require_in(const Module& module, const Section& section, std::string_view name);
  const Section& section_named(const Expression& reference) const;
  std::vector<providers::Address> resolve(const Value& written);

  Evaluation* all_;
  const Module* module_;
  providers::Resource resource_;
  ValueStore store_;
  bool has_error_ = false;
};

}  // namespace space::planner
