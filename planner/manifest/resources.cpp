#include "planner/manifest/resources.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "planner/manifest/limits.hpp"
#include "planner/manifest/site.hpp"

namespace space::planner {
namespace {

using providers::Address;
using providers::Resource;
using providers::Upload;

auto without_key(const Address& address) { return std::tie(address.modules, address.kind, address.name); }

Address with_key(Address address, InstanceKeys::Key key) {
  address.key = std::move(key);
  return address;
}

template <typename Item, typename Key = std::identity>
void sort_unique(std::vector<Item>& items, Key key = {}) {
  std::ranges::sort(items, {}, key);
  items.erase(std::ranges::unique(items, {}, key).begin(), items.end());
}

// `members` holds what the result points to.
Value without(const Value& body, std::vector<Value>& members, const auto& is_dropped) {
  if (!body.is_map() || std::ranges::none_of(body.children, is_dropped)) return body;
  std::ranges::remove_copy_if(body.children, std::back_inserter(members), is_dropped);
  Value result = body;
  result.children = members;
  result.has_expression = std::ranges::any_of(members, &Value::has_expression);
  result.weight = kWeightOfValue;
  for (const Value& member : members) result.weight += member.weight + static_cast<uint32_t>(member.key.size());
  return result;
}

void tidy_edges(Resource& resource) {
  sort_unique(resource.uses);
  sort_unique(resource.uploads, &Upload::digest);
  sort_unique(resource.depends_on);
  std::erase_if(resource.depends_on,
                [&](const Address& each) { return std::ranges::binary_search(resource.uses, each); });
}

}  // namespace

void Resources::declare() {
  size_t count = 0;
  for (const Module& module : all_->modules) {
    are_all_known_ = are_all_known_ && module.declarations->whole;
    for (const Section& section : module.declarations->resources) count += section.bodies.size();
  }
  nodes_.reserve(std::min<size_t>(count, kMostResources + 1));
  for (const Module& module : all_->modules) {
    for (const Section& section : module.declarations->resources) {
      for (const auto& [name, body] : section.bodies) {
        nodes_.push_back({module.address_of(section.noun, name), &module, section.schema, body});
        if (std::ssize(nodes_) > kMostResources && !has_room_for(nodes_.size(), 0, nodes_.back())) return;
      }
    }
  }
}

std::vector<Resource> Resources::read_all() {
  for (const Module& module : all_->modules) dependencies_of(module);
  for (Node& node : nodes_) {
    if (all_->files.diagnostics().overflowed() || is_too_large_) break;
    read(node);
  }
  are_all_known_ = are_all_known_ && !is_too_large_ && !all_->files.diagnostics().overflowed();
  if (is_too_large_) return {};
  report_cycle();
  std::vector<Resource> resources;
  resources.reserve(instances_);
  for (Node& node : nodes_) std::ranges::move(std::exchange(node.instances, {}), std::back_inserter(resources));
  return resources;
}

Resources::Node& Resources::node_at(const Address& address) {
  if (is_too_large_) throw Unknown();
  return *std::ranges::lower_bound(nodes_, without_key(address), std::less(),
                                   [](const Node& node) { return without_key(node.address); });
}

const InstanceKeys& Resources::keys_of(Node& node) {
  if (node.keys) return *node.keys;
  const TrailStep step(all_->trail, node.address);
  Site site(*all_, *node.module, node.address);
  Workshop workshop = all_->evaluator.workshop(all_->files.store());
  node.keys = InstanceKeys::of(*node.body, *node.schema, site, workshop);
  node.mentions = std::move(site.resource().depends_on);
  are_all_known_ = are_all_known_ && node.keys->are_known();
  has_room_for(node.keys->size(), 0, node);
  return *node.keys;
}

const InstanceKeys& Resources::known_keys_of(Node& node) {
  if (!keys_of(node).are_known() || is_too_large_) throw Unknown();
  return *node.keys;
}

Value Resources::value_of(const Address& address) {
  Node& node = node_at(address);
  if (node.value != nullptr) return *node.value;
  const InstanceKeys& keys = known_keys_of(node);
  Workshop workshop = all_->evaluator.workshop(all_->files.store());
  std::vector<Value> instances;
  for (size_t index = 0; index < keys.size(); ++index) {
    Value& instance = instances.emplace_back(workshop.text(with_key(address, keys.key(index)).text()));
    instance.shape = Value::Shape::kResource;
    if (!keys.is_single() && !keys.is_counted()) instance.key = keys.scope(index, workshop).each_key->text;
  }
  const Value value = keys.is_single()    ? instances.front()
                      : keys.is_counted() ? workshop.list(std::move(instances))
                                          : workshop.map(std::move(instances));
  node.value = all_->files.store().keep(std::span(&value, 1)).data();
  return value;
}

std::vector<Address> Resources::instances_at(const Address& address) {
  const InstanceKeys& keys = known_keys_of(node_at(address));
  if (keys.index_of(address.key)) return {address};
  if (address.key != InstanceKeys::Key()) {
    throw Error("bad_address", "there is no " + address.text(), "without the brackets, it means every instance");
  }
  std::vector<Address> instances;
  instances.reserve(keys.size());
  for (size_t index = 0; index < keys.size(); ++index) instances.push_back(with_key(address, keys.key(index)));
  return instances;
}

std::vector<Address> Resources::instances_in(const Module& module) {
  std::vector<Address> instances;
  for (const Section& section : module.declarations->resources) {
    for (const auto& [name, body] : section.bodies) {
      std::ranges::move(instances_at(module.address_of(section.noun, name)), std::back_inserter(instances));
    }
  }
  for (const auto& [name, child] : module.children)
    std::ranges::move(instances_in(*child), std::back_inserter(instances));
  return instances;
}

void Resources::read_first(const Address& instance) {
  Node& node = node_at(instance);
  if (!keys_of(node).is_single() && instance.key == InstanceKeys::Key()) {
    const bool is_counted = node.keys->is_counted();
    throw Error("bad_reference", fmt::format("{} has a {}", instance.text(), is_counted ? "count" : "for_each"),
                fmt::format("name one instance, as in ${{{{ {}.{}[{}] }}}}", instance.kind, instance.name,
                            is_counted ? "0" : "'key'"));
  }
  read(node);
}

const Json& Resources::attributes_of(const Address& instance) {
  static const Json faulty;
  if (is_too_large_) return faulty;
  const Node& node = node_at(instance);
  return node.is_sound ? node.instances[*node.keys->index_of(instance.key)].attributes : faulty;
}

void Resources::count_edges(size_t more) {
  edges_ += more;
  if (edges_ <= kMostEdges) return;
  throw Error("too_large", fmt::format("the fleet has more than the limit of {} dependencies", kMostEdges),
              "depend on one instance, and not on each of many");
}

void Resources::read(Node& node) {
  if (node.is_read) return;
  const InstanceKeys& keys = keys_of(node);
  const TrailStep step(all_->trail, node.address);
  std::vector<Value> members;
  const Value body = without(*node.body, members,
                             [](const Value& member) { return member.key == "count" || member.key == "for_each"; });
  // One is tried even if there are none, so that its mistakes show before the count is raised.
  bool is_whole = read_instance(node, body, 0);
  const size_t errors_before = all_->files.diagnostics().errors_raised();
  bool goes_on = is_whole || errors_before == 0;
  if (keys.size() == 0) node.instances.clear();
  if (goes_on && !body.has_expression && keys.size() > 1) {
    const Resource& first = node.instances.front();
    const size_t edges = first.depends_on.size() * (keys.size() - 1);
    goes_on = has_room_for(0, (uint64_t{body.weight} * (keys.size() - 1)) + (edges * kWeightOfValue), node);
  }
  if (goes_on) node.instances.reserve(keys.size());
  for (size_t index = 1; index < keys.size() && goes_on && !is_too_large_; ++index) {
    if (body.has_expression) {
      is_whole = read_instance(node, body, index) && is_whole;
      goes_on = all_->files.diagnostics().errors_raised() == errors_before;
    } else {
      node.instances.emplace_back(node.instances.front()).address.key = keys.key(index);
    }
  }
  are_all_known_ = are_all_known_ && node.instances.size() == keys.size();
  node.is_sound = is_whole && node.instances.size() == keys.size();
  node.is_read = true;
}

// False if it has a mistake, or a key whose value is not known.
bool Resources::read_instance(Node& node, const Value& written, size_t index) {
  Site site(*all_, *node.module, node.address);
  Value body = written;
  std::vector<Value> members;
  ValueStore store;
  if (written.is_map() && written.has_expression) {
    uint64_t work = 0;
    Workshop workshop(store, work);
    body = without(site.evaluate(written, node.keys->scope(index, workshop)), members, [&](const Value& member) {
      return member.shape == Value::Shape::kNothing && written.find(member.key)->has_expression;
    });
  }
  if (!has_room_for(0, body.weight, node)) return false;
  Resource& resource = site.resource();
  resource.attributes = node.schema->body.read(body, site);
  if (node.schema->complete && !resource.attributes.is_null()) node.schema->complete(resource.attributes, body, site);
  if (const Value* lifecycle = body.find("lifecycle")) {
    const Json keys = node.schema->body.find("lifecycle")->type.read(*lifecycle, site);
    if (!keys.is_null()) resource.lifecycle = from_json<providers::Lifecycle>(keys);
  }
  add_dependencies(node, body, site);
  tidy_edges(resource);
  if (index < node.keys->size()) resource.address.key = node.keys->key(index);
  node.instances.push_back(std::move(resource));
  return site.is_sound(body);
}

void Resources::add_dependencies(const Node& node, const Value& body, Site& site) {
  if (const Value* written = body.find("depends_on")) site.depend_on(*written);
  try {
    if (!node.mentions.empty()) site.mention(node.mentions);
    for (const Module* module = node.module; module->call != nullptr; module = module->parent) {
      site.mention(dependencies_of(*module));
    }
  } catch (const Error& error) {
    is_too_large_ = true;
    site.error({body.place(), error.cause(), error.remedy()});
  }
}

const std::vector<Address>& Resources::dependencies_of(const Module& module) {
  const auto [found, is_new] = module_dependencies_.try_emplace(&module);
  const Value* written = is_new && module.call != nullptr ? module.call->find("depends_on") : nullptr;
  if (written != nullptr) {
    Site site(*all_, *module.parent, {module.path});
    site.depend_on(site.evaluate(*written));
    found->second = std::move(site.resource().depends_on);
  }
  return found->second;
}

bool Resources::has_room_for(size_t instances, uint64_t weight, const Node& node) {
  if (is_too_large_) return false;
  instances_ += instances;
  weight_ += weight;
  const bool are_too_many = instances_ > kMostResources;
  is_too_large_ = are_too_many || weight_ > kHeaviestFleet.count();
  if (!is_too_large_) return true;
  Site(*all_, *node.module, node.address)
      .error({node.body->place(),
              are_too_many
                  ? fmt::format("the fleet has more than the limit of {} resources", kMostResources)
                  : fmt::format("the fleet is too large: with its counts written out, it passes the limit of {}",
                                kHeaviestFleet.text()),
              "lower the counts, or split the fleet"});
  return false;
}

// Reading finds a cycle of uses, so only depends_on can close one. A chain may be as long as the fleet: no recursion.
void Resources::report_cycle() {
  enum class Mark : uint8_t { kNew, kOnTrail, kDone };
  std::vector<Mark> marks(nodes_.size());
  const auto mark_of = [&](const Node& node) -> Mark& { return marks[static_cast<size_t>(&node - nodes_.data())]; };
  Trail trail;
  std::vector<std::pair<const Node*, std::vector<const Node*>>> unvisited;
  const auto enter = [&](const Node& node) {
    mark_of(node) = Mark::kOnTrail;
    trail.push_back(&node.address);
    std::vector<const Node*>& next = unvisited.emplace_back(&node, 0).second;
    for (const Resource& instance : node.instances) {
      for (const Address& other : instance.uses) next.push_back(&node_at(other));
      for (const Address& other : instance.depends_on) next.push_back(&node_at(other));
    }
  };
  const auto has_depends_on = [](const Resource& instance) { return !instance.depends_on.empty(); };
  for (const Node& start : nodes_) {
    if (mark_of(start) == Mark::kNew && std::ranges::any_of(start.instances, has_depends_on)) enter(start);
    while (!unvisited.empty()) {
      auto& [node, next] = unvisited.back();
      if (next.empty()) {
        mark_of(*node) = Mark::kDone;
        trail.pop_back();
        unvisited.pop_back();
        continue;
      }
      const Node& other = *next.back();
      next.pop_back();
      if (mark_of(other) == Mark::kOnTrail) {
        const Error cycle = cycle_error(trail, other.address);
        return Site(*all_, *node->module, node->address).error({node->body->place(), cycle.cause(), cycle.remedy()});
      }
      if (mark_of(other) == Mark::kNew) enter(other);
    }
  }
}

}  // namespace space::planner
