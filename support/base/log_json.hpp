#pragma once

#include <string_view>

#include "support/base/json.hpp"
#include "support/base/log.hpp"

namespace space::log {

// From now on each entry is a line of JSON, with `time`, `level` and `message`. Call it before any thread starts.
void use_json();
// With the members of an object beside the message. Only a log in JSON shows them.
void write(Level level, std::string_view message, Json fields);

// While one lives, this thread's entries in JSON have `request_id`. The id must outlive it.
class InRequest {
 public:
  explicit InRequest(std::string_view id);
  InRequest(const InRequest&) = delete;
  InRequest& operator=(const InRequest&) = delete;
  ~InRequest();
};

}  // namespace space::log
