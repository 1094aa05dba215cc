#pragma once

#include <map>
#include <optional>
#include <vector>

#include "planner/manifest/instance_keys.hpp"
#include "planner/manifest/modules.hpp"

namespace space::planner {

// Expands each declared resource into its instances, evaluates their expressions, and has their schemas read them.
// What it is asked about has been declared. Calls throw Error for a cycle, and Unknown if the instances are not known.
class Resources {
 public:
  explicit Resources(Evaluation& all) : all_(&all) {}

  // Comes first, once the modules are included.
  void declare();
  // Sorted by address. They mean nothing if the diagnostics hold an error. It comes last.
  std::vector<providers::Resource> read_all();
  // Whether read_all() gave every instance.
  bool are_all_known() const { return are_all_known_; }

  // The resource, or the list or the map of its instances.
  Value value_of(const providers::Address& address);
  // With no key, all those of the resource.
  std::vector<providers::Address> instances_at(const providers::Address& address);
  std::vector<providers::Address> instances_in(const Module& module);
  // For one instance, whose attributes are then there, or null if it has mistakes.
  void read_first(const providers::Address& instance);
  const Json& attributes_of(const providers::Address& instance);
  // Throws "too_large" past the fleet's limit.
  void count_edges(size_t more);

 private:
  struct Node {
    providers::Address address;
    const Module* module;
    const providers::Schema* schema;
    const Value* body;
    std::optional<InstanceKeys> keys;
    std::vector<providers::Address> mentions;  // of its count or for_each
    const Value* value = nullptr;
    std::vector<providers::Resource> instances;
    bool is_read = false;
    bool is_sound = false;
  };

  Node& node_at(const providers::Address& address);
  const InstanceKeys& keys_of(Node& node);
  const InstanceKeys& known_keys_of(Node& node);
  void read(Node& node);
  bool read_instance(Node& node, const Value& body, size_t index);
  void add_dependencies(const Node& node, const Value& body, Site& site);
  const std::vector<providers::Address>& dependencies_of(const Module& module);
  bool has_room_for(size_t instances, uint64_t weight, const Node& node);
  void report_cycle();

  Evaluation* all_;
  std::vector<Node> nodes_;  // sorted by address
  std::map<const Module*, std::vector<providers::Address>> module_dependencies_;
  size_t instances_ = 0;
  size_t edges_ = 0;
  uint64_t weight_ = 0;
  bool is_too_large_ = false;
  bool are_all_known_ = true;
};

}  // namespace space::planner
