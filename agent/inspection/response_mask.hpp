#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/inspection/body_masks.hpp"
#include "agent/inspection/decoder.hpp"
#include "agent/inspection/inspection.hpp"
#include "agent/inspection/masks.hpp"
#include "agent/inspection/memory_budget.hpp"
#include "agent/inspection/wide_range.hpp"

namespace space::inspection {

// Masks the response to one request. What it cannot read does not pass.
class ResponseMask {
 public:
  // Changes the request so that it asks for nothing that cannot be masked. `budget` outlives this.
  ResponseMask(const Masks& masks, HttpHead& request, MemoryBudget& budget);

  // Gives the reason if the response cannot be masked.
  std::optional<std::string_view> rewrite_head(const Masks& masks, HttpHead& response);
  Exchange::Flow rewrite_body(const Masks& masks, std::string_view& input, std::string& output);
  bool end(const Masks& masks, std::vector<HttpField>& trailers, std::string& output);

 private:
  std::optional<std::string_view> prepare_for_body(HttpHead& response);
  std::optional<std::string_view> prepare_decoder(HttpHead& response);

  MemoryBudget* budget_;
  std::optional<WideRange> range_;
  MemoryBudget::Lease stream_lease_;
  MemoryBudget::Lease decoder_lease_;
  std::unique_ptr<Decoder> decoder_;
  std::string decoded_;  // not yet taken by `body_`
  std::unique_ptr<BodyMask> body_;
};

}  // namespace space::inspection
