#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "agent/inspection/http_message.hpp"

namespace space::inspection {

// A guest could fetch an echo in slices too short to be recognised. So the server is asked for a margin on either side,
// which is masked with the rest, and then cut off.
class WideRange {
 public:
  // Widens the request's Range. If it is not one range of bytes, it is removed, and the server sends the whole.
  static std::optional<WideRange> widen(HttpHead& request, int64_t margin);

  // Makes a 206 the answer to what the guest asked, which may be a 416. False if it lacks the margins.
  bool narrow(HttpHead& response);
  // Cuts the margins from what was appended to `output` after its first `kept` bytes.
  void trim(std::string& output, size_t kept);
  bool is_through() const { return to_pass_ == 0; }

 private:
  int64_t margin_ = 0;
  std::optional<int64_t> first_;  // with none, `last_` counts the bytes at the end
  int64_t last_ = 0;
  int64_t to_skip_ = 0;
  int64_t to_pass_ = 0;
};

}  // namespace space::inspection
