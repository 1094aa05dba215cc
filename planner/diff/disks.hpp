#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "planner/diff/observed.hpp"

namespace space::planner {

// The disks that the nodes keep of a fleet's deleted sandboxes. It points into what was observed.
class KeptDisks {
 public:
  explicit KeptDisks(const Observed& observed);

  const wire::KeptDisk* newest_of(const providers::Address& address) const;
  const wire::KeptDisk* find(std::string_view id) const;
  // The one with that id, or the newest of the address if the id is empty. Throws "no_kept_disk".
  const wire::KeptDisk& to_restore(const providers::Address& address, const std::string& id) const;

 private:
  const Observed* observed_;
  std::unordered_map<std::string_view, const wire::KeptDisk*> newest_;  // by address
  std::unordered_map<std::string_view, const wire::KeptDisk*> by_id_;
};

}  // namespace space::planner
