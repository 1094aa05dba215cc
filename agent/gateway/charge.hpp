#pragma once

#include <cstddef>
#include <vector>

#include "agent/inspection/http_message.hpp"

namespace space::gateway {

// Counts memory that is held outside a Buffer in `account`, which outlives it.
class Charge {
 public:
  explicit Charge(size_t& account) : account_(&account) {}
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;
  ~Charge() { set(0); }

  void set(size_t bytes) {
    *account_ += bytes - bytes_;
    bytes_ = bytes;
  }
  void add(size_t bytes) { set(bytes_ + bytes); }

 private:
  size_t* account_;
  size_t bytes_ = 0;
};

// Parsed fields can take sixteen times the bytes that they came in, and with HPACK thousands of times.
inline size_t memory_of(const std::vector<inspection::HttpField>& fields) {
  size_t bytes = fields.capacity() * sizeof(inspection::HttpField);
  for (const inspection::HttpField& field : fields) bytes += field.name.size() + field.value.size();
  return bytes;
}

inline size_t memory_of(const inspection::HttpHead& head) {
  return head.target.capacity() + head.reason.capacity() + memory_of(head.fields);
}

}  // namespace space::gateway
