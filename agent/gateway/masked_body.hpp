#pragma once

#include <string>
#include <string_view>

#include "agent/gateway/buffer.hpp"
#include "agent/inspection/inspection.hpp"

namespace space::gateway {

// Holds a response's bytes until its exchange has rewritten them. A few may unpack to very many, so that goes in steps,
// each when the guest has taken the last.
class MaskedBody {
 public:
  static constexpr const char* kBroken = "its response cannot be read, and so not masked";

  explicit MaskedBody(size_t& account) : waiting_(account) {}

  void add(std::string_view piece) { waiting_.append(piece); }
  size_t size() const { return waiting_.size(); }
  bool has_more() const { return has_more_ || !waiting_.empty(); }

  // Replaces `output`. False if the body is broken.
  bool step(inspection::Exchange& exchange, std::string& output) {
    std::string_view rest = waiting_.view();
    output.clear();
    const auto flow = exchange.rewrite_response_body(rest, output);
    waiting_.consume(waiting_.size() - rest.size());
    waiting_.trim();
    has_more_ = flow == inspection::Exchange::Flow::kHasMore;
    return flow != inspection::Exchange::Flow::kBroken;
  }

 private:
  Buffer waiting_;
  bool has_more_ = false;
};

}  // namespace space::gateway
