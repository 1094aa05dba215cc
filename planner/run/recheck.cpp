#include "planner/run/recheck.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "planner/graph/cycle.hpp"
#include "planner/manifest/limits.hpp"
#include "planner/manifest/moves.hpp"
#include "planner/manifest/value_store.hpp"
#include "planner/run/written_form.hpp"
#include "providers/sdk/selector.hpp"
#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"
#include "support/policy/url.hpp"

namespace space::planner {
namespace {

using providers::Address;
using providers::Resource;
using providers::Upload;

// Nothing can lie below it, so a schema that tried to read an upload would fail.
constexpr std::string_view kNowhere = "/dev/null";

void require(bool holds, std::string_view otherwise) {
  if (!holds) throw Error("bad_manifest", std::string(otherwise));
}

template <typename Items, typename Key = std::identity>
bool is_set(const Items& items, Key key = {}) {
  return std::ranges::adjacent_find(items, std::greater_equal(), key) == items.end();
}

bool has_marker(std::string_view text) { return text.find(providers::kMarkerEdge) != std::string_view::npos; }

Value value_of(const Json& json, ValueStore& store) {
  if (json.is_null()) return {};
  if (!json.is_array() && !json.is_object()) {
    const std::string_view text = json.is_string() ? json.as_string() : store.keep(json.dump());
    return {.shape = Value::Shape::kText, .is_sensitive = has_marker(text), .text = text};
  }
  std::vector<Value> children;
  if (json.is_array()) {
    for (const Json& item : json.items()) children.push_back(value_of(item, store));
  } else {
    for (const auto& [key, member] : json.members()) {
      require(!has_marker(key), "a key holds a sensitive value");
      Value& child = children.emplace_back(value_of(member, store));
      child.key = key;
      child.key_span = {.start = 1};  // so that messages call it by its key
    }
  }
  return {.shape = json.is_array() ? Value::Shape::kList : Value::Shape::kMap,
          .is_sensitive = std::ranges::any_of(children, &Value::is_sensitive),
          .children = store.keep(children)};
}

class Rereading final : public providers::Reading {
 public:
  Rereading(const std::vector<Resource>& fleet, const ImageDocuments& images) : fleet_(&fleet), written_(images) {}

  void check(Resource& resource, const providers::Schema& schema) {
    found_ = {.address = resource.address};
    ValueStore store;
    const Json written = written_.of(schema, resource.attributes);
    const Value body = value_of(written, store);
    Json attributes = schema.body.read(body, *this);
    if (!mistake_ && schema.complete) schema.complete(attributes, body, *this);
    const Json lifecycle = Json::object({{"ignore_changes", to_json(resource.lifecycle.ignore_changes)}});
    const Json keys = schema.body.find("lifecycle")->type.read(value_of(lifecycle, store), *this);
    require(!mistake_, mistake_.value_or(""));
    require(attributes == resource.attributes, "its attributes are not in their canonical form");
    require(keys["ignore_changes"].items() == lifecycle["ignore_changes"].items(), "ignore_changes is not sorted");
    for (const Address& used : found_.uses) {
      require(std::ranges::binary_search(resource.uses, used), "it lacks its edge to " + used.text());
    }
    resource.uploads = std::move(found_.uploads);
  }

  const Address& address() const override { return found_.address; }
  void error(const Mistake& mistake) override {
    if (!mistake_) mistake_ = mistake.cause;
  }
  void warn(const Mistake& /*mistake*/) override {}
  std::optional<Address> use(std::string_view kind, const Value& name) override {
    Address used = Address::parse(name.text);
    require(used.kind == kind && find_resource(*fleet_, used) != nullptr,
            fmt::format("the fleet has no {} {}", kind, used.text()));
    return found_.uses.emplace_back(std::move(used));
  }
  const Json& attributes_of(const Address& address) const override {
    return (*fleet_)[index_of(*fleet_, address)].attributes;
  }
  bool first_time(const std::string& check) override { return checks_.insert(check).second; }
  void note_place(std::string /*part*/, Span /*span*/) override {}
  std::string pinned_image(const std::string& reference) override { return reference; }

  fs::path local_path(const Value& /*where*/, std::string_view path) override {
    if (crypto::is_digest(path)) return fs::path(kNowhere) / path;
    const auto stand_in = written_.stand_in(path);
    require(stand_in.has_value(), "it names a file by its path, and a server reads none of its own");
    return *stand_in;
  }
  fs::path folder_of(const Value& /*where*/) const override { return {}; }
  std::string upload(const fs::path& file) override {
    if (file.parent_path() != kNowhere) return crypto::digest_of_file(file);
    upload(Upload{.digest = file.filename()});
    return file.filename();
  }
  void upload(Upload known) override { found_.uploads.push_back({.digest = std::move(known.digest)}); }

 private:
  const std::vector<Resource>* fleet_;
  WrittenForm written_;
  std::set<std::string> checks_;
  Resource found_;
  std::optional<std::string> mistake_;
};

void about(const std::string& subject, const std::function<void()>& check) {
  try {
    check();
  } catch (const std::exception& failure) {
    throw Error("bad_manifest", one_line(fmt::format("the server refuses {}: {}", subject, failure.what())),
                "nothing was changed; run the same release of space as the server does");
  }
}

void make_printable(std::map<std::string, std::string>& places) {
  for (auto& [part, place] : places) place = one_line(place);
}

void check_outline(Manifest& manifest, const providers::Registry& kinds) {
  require(std::ssize(manifest.resources) <= kMostResources && std::ssize(manifest.moves) <= kMostResources &&
              manifest.checks.size() <= kMostChecks && manifest.outputs.size() <= kMostVariables &&
              manifest.given_secrets.size() <= kMostVariables &&
              fingerprints_in(manifest).size() <= kMostSensitiveVariables,
          "it is over a limit of the loader's");
  require(is_set(manifest.resources, &Resource::address) && is_set(manifest.checks, &Check::name), "it is not sorted");
  for (Resource& resource : manifest.resources) {
    const Address& address = resource.address;
    require(kinds.at(address.kind).schema() != nullptr && address.modules.size() <= kDeepestModule,
            "an address is bad");
    if (const auto* key = std::get_if<std::string>(&address.key)) {
      require(count_characters(*key) <= kLongestKey && !has_marker(*key), "an address has a bad key");
    }
    require(resource.attributes.is_object(), "attributes are missing");
    require(is_set(resource.uses) && is_set(resource.depends_on), "edges are not sorted");
    make_printable(resource.places);
  }
  checked_edges(manifest.resources);
  for (const auto& [name, output] : manifest.outputs) require(providers::is_name(name), "an output has a bad name");
  for (const Move& move : manifest.moves) {
    if (!move.from.is_module()) kinds.at(move.from.kind);
  }
  const auto mistake = mistake_in_moves(manifest.moves, manifest.resources);
  require(!mistake, mistake.value_or(""));
  make_printable(manifest.check_places);
}

void check_check(const Check& check) {
  require(Address::parse(check.name).kind == "check", "its name is bad");
  require(!check.from.empty() && check.limit >= 0, "it is about nothing");
  for (const std::string& selector : check.from) providers::Selector::parse(selector);
  if (check.type == CheckType::kCanReach || check.type == CheckType::kCannotReach) policy::Url::parse(check.url);
  require(check.method.empty() || policy::parse_method(check.method) == check.method, "its method is bad");
}

bool are_alike(const Resource& one, const Resource& other) {
  return one.attributes == other.attributes && one.uses == other.uses && one.lifecycle == other.lifecycle;
}

}  // namespace

void recheck(Manifest& manifest, const ImageDocuments& images, const providers::Registry& kinds) {
  about("the manifest", [&] { check_outline(manifest, kinds); });
  for (const Check& check : manifest.checks) about(check.name, [&] { check_check(check); });

  Rereading reading(manifest.resources, images);
  // Kind by kind, so that what a resource uses has passed its own limits before it is worked with.
  for (const auto& provider : kinds.all()) {
    const Resource* last = nullptr;
    for (Resource& resource : manifest.resources) {
      if (resource.address.kind != provider->kind()) continue;
      if (last != nullptr && are_alike(*last, resource)) {
        resource.uploads = last->uploads;
        continue;
      }
      about(resource.address.text(), [&] { reading.check(resource, *provider->schema()); });
      last = &resource;
    }
  }
}

}  // namespace space::planner
