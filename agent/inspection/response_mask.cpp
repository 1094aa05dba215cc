#include "agent/inspection/response_mask.hpp"

#include <algorithm>
#include <array>

#include "agent/inspection/vetting.hpp"

namespace space::inspection {
namespace {

using namespace std::string_view_literals;
using Flow = Exchange::Flow;

constexpr std::string_view kOverBudget = "too many responses are under way";

// Each offers the server a way to encode or cut its response.
constexpr std::array kOffers{
    "accept-encoding"sv,          "accept-charset"sv,          "grpc-accept-encoding"sv, "a-im"sv,
    "sec-websocket-extensions"sv, "connect-accept-encoding"sv, "request-range"sv,        "available-dictionary"sv};

void mask_fields(const Masks& masks, std::vector<HttpField>& fields) {
  for (HttpField& field : fields) {
    if (field.is("content-length")) continue;
    masks.apply(field.name);
    masks.apply(field.value);
  }
}

std::optional<Coding> coding_in(const HttpHead& response, std::string_view name) {
  const auto values = response.values(name);
  if (values.size() > 1) return std::nullopt;
  return values.empty() ? Coding::kIdentity : parse_coding(values[0]);
}

// The field that names the compression of the body's messages, if it is made of messages.
std::optional<std::string_view> message_coding_field(const HttpHead& response) {
  const std::string type = media_type(response);
  const std::string_view family = std::string_view(type).substr(0, type.find('+'));
  if (family == "application/grpc" || family == "application/grpc-web") return "grpc-encoding";
  if (family == "application/connect") return "connect-content-encoding";
  return std::nullopt;
}

}  // namespace

ResponseMask::ResponseMask(const Masks& masks, HttpHead& request, MemoryBudget& budget) : budget_(&budget) {
  std::erase_if(request.fields, [](const HttpField& field) {
    return std::ranges::any_of(kOffers, [&](std::string_view name) { return is_alias(field.name, name); });
  });
  // The length of a compressed response would tell a guest how much of a guess beside the secret was right.
  request.fields.push_back({"Accept-Encoding", "identity"});
  range_ = WideRange::widen(request, static_cast<int64_t>(masks.reach()));
}

std::optional<std::string_view> ResponseMask::rewrite_head(const Masks& masks, HttpHead& response) {
  if (response.status == 101) {
    if (response.find("sec-websocket-extensions") != nullptr) return "its WebSocket has an extension";
    range_.reset();
    body_ = mask_websocket();
  } else if (response.status >= 200) {
    if (const auto fault = prepare_for_body(response)) return fault;
  }
  if (body_) {
    stream_lease_ = budget_->lease(MaskStream::kReachesKept * masks.reach());
    if (!stream_lease_) return kOverBudget;
  }
  masks.apply(response.reason);
  mask_fields(masks, response.fields);
  return std::nullopt;
}

std::optional<std::string_view> ResponseMask::prepare_for_body(HttpHead& response) {
  body_ = mask_plain_body();
  if (response.status == 206) {
    if (coding_in(response, "content-encoding") != Coding::kIdentity) return "it is a part of a compressed body";
    if (!range_ || !range_->narrow(response)) return "it is another part of the body than was asked for";
    return std::nullopt;
  }
  range_.reset();
  if (const auto field = message_coding_field(response)) {
    const auto coding = coding_in(response, *field);
    if (coding != Coding::kIdentity) response.remove("content-length");
    body_ = mask_messages(coding, *budget_);
  }
  return prepare_decoder(response);
}

std::optional<std::string_view> ResponseMask::prepare_decoder(HttpHead& response) {
  const auto coding = coding_in(response, "content-encoding");
  if (coding == Coding::kIdentity) return std::nullopt;
  for (const std::string_view name :
       {"content-encoding", "content-length", "content-md5", "content-digest", "repr-digest", "digest"}) {
    response.remove(name);
  }
  if (!response.has_body) return std::nullopt;
  if (!coding) return "its Content-Encoding is not one of gzip, deflate, br and zstd";
  decoder_lease_ = budget_->lease(memory_for(*coding));
  if (!decoder_lease_) return kOverBudget;
  decoder_ = Decoder::make(*coding);
  return std::nullopt;
}

Flow ResponseMask::rewrite_body(const Masks& masks, std::string_view& input, std::string& output) {
  if (!body_) return Flow::kBroken;
  if (decoder_ && decoded_.empty() && !decoder_->step(input, decoded_)) return Flow::kBroken;
  std::string_view plain = decoded_;
  std::string_view& source = decoder_ ? plain : input;
  const size_t kept = output.size();
  while (!source.empty() && output.size() - kept < kDecoderStep / 2) {
    if (body_->add(masks, source, output)) continue;
    output.resize(kept);
    return Flow::kBroken;
  }
  decoded_.erase(0, decoded_.size() - plain.size());
  if (range_) range_->trim(output, kept);
  const bool more = !input.empty() || !decoded_.empty() || (decoder_ && decoder_->has_more());
  return more ? Flow::kHasMore : Flow::kNeedsInput;
}

bool ResponseMask::end(const Masks& masks, std::vector<HttpField>& trailers, std::string& output) {
  const size_t kept = output.size();
  if (!body_ || (decoder_ && !decoder_->is_whole()) || !body_->end(masks, output)) return false;
  decoder_.reset();
  decoder_lease_.reset();
  if (range_) range_->trim(output, kept);
  std::erase_if(trailers, [](const HttpField& field) { return field.is("content-length"); });
  mask_fields(masks, trailers);
  return !range_ || range_->is_through();
}

}  // namespace space::inspection
