#include "agent/inspection/decoder.hpp"

#define ZLIB_CONST
#include <brotli/decode.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>

#include "support/base/text.hpp"

namespace space::inspection {
namespace {

// Deflate itself cannot pass 1032.
constexpr uint64_t kMaxGrowth = 1100;
constexpr uint64_t kFreeGrowth = 8 << 20;
// RFC 9659 allows HTTP no larger window than 8 MiB.
constexpr int kZstdWindowBits = 23;
constexpr int kBrotliWindowBits = 24;

class Inflater final : public Decoder {
 public:
  explicit Inflater(bool gzip) : gzip_(gzip) {}
  ~Inflater() override { inflateEnd(&stream_); }

 private:
  Status run(Window& window) override {
    if (stream_.state == nullptr && inflateInit2(&stream_, window_bits(window.input[0])) != Z_OK)
      return Status::kDamaged;
    // A gzip file may have several members.
    if (is_whole() && inflateReset(&stream_) != Z_OK) return Status::kDamaged;
    stream_.next_in = window.input;
    stream_.avail_in = static_cast<uInt>(window.input_left);
    stream_.next_out = window.output;
    stream_.avail_out = static_cast<uInt>(window.output_left);
    const int result = inflate(&stream_, Z_SYNC_FLUSH);
    window.input_left = stream_.avail_in;
    window.output_left = stream_.avail_out;
    if (result == Z_STREAM_END) return Status::kWhole;
    return result == Z_OK || result == Z_BUF_ERROR ? Status::kMidway : Status::kDamaged;
  }

  // Some servers send "deflate" without zlib's header.
  int window_bits(uint8_t first) const {
    if (gzip_) return MAX_WBITS + 16;
    return (first & 0x8F) == Z_DEFLATED ? MAX_WBITS : -MAX_WBITS;
  }

  bool gzip_;
  z_stream stream_{};
};

class BrotliDecoder final : public Decoder {
 public:
  ~BrotliDecoder() override { BrotliDecoderDestroyInstance(state_); }

 private:
  Status run(Window& window) override {
    if (state_ == nullptr || BrotliDecoderIsFinished(state_) != 0) return Status::kDamaged;
    const BrotliDecoderResult result = BrotliDecoderDecompressStream(state_, &window.input_left, &window.input,
                                                                     &window.output_left, &window.output, nullptr);
    if (result == BROTLI_DECODER_RESULT_ERROR) return Status::kDamaged;
    return result == BROTLI_DECODER_RESULT_SUCCESS ? Status::kWhole : Status::kMidway;
  }

  BrotliDecoderState* state_ = BrotliDecoderCreateInstance(nullptr, nullptr, nullptr);
};

class ZstdDecoder final : public Decoder {
 public:
  ZstdDecoder() {
    if (context_ != nullptr) ZSTD_DCtx_setParameter(context_, ZSTD_d_windowLogMax, kZstdWindowBits);
  }
  ~ZstdDecoder() override { ZSTD_freeDCtx(context_); }

 private:
  Status run(Window& window) override {
    if (context_ == nullptr) return Status::kDamaged;
    ZSTD_inBuffer input{window.input, window.input_left, 0};
    ZSTD_outBuffer output{window.output, window.output_left, 0};
    const size_t result = ZSTD_decompressStream(context_, &output, &input);
    window.input_left -= input.pos;
    window.output_left -= output.pos;
    if (ZSTD_isError(result) != 0) return Status::kDamaged;
    return result == 0 ? Status::kWhole : Status::kMidway;
  }

  ZSTD_DCtx* context_ = ZSTD_createDCtx();
};

}  // namespace

std::optional<Coding> parse_coding(std::string_view name) {
  const std::string lower = to_lower(trim(name));
  if (lower.empty() || lower == "identity") return Coding::kIdentity;
  if (lower == "gzip" || lower == "x-gzip") return Coding::kGzip;
  if (lower == "deflate") return Coding::kDeflate;
  if (lower == "br") return Coding::kBrotli;
  if (lower == "zstd") return Coding::kZstd;
  return std::nullopt;
}

size_t memory_for(Coding coding) {
  constexpr size_t kTables = 1 << 20;
  if (coding == Coding::kBrotli) return (size_t{1} << kBrotliWindowBits) + kTables;
  if (coding == Coding::kZstd) return (size_t{1} << kZstdWindowBits) + kTables;
  return coding == Coding::kIdentity ? 0 : 2 * kDecoderStep;
}

std::unique_ptr<Decoder> Decoder::make(Coding coding) {
  if (coding == Coding::kBrotli) return std::make_unique<BrotliDecoder>();
  if (coding == Coding::kZstd) return std::make_unique<ZstdDecoder>();
  return std::make_unique<Inflater>(coding == Coding::kGzip);
}

bool Decoder::step(std::string_view& input, std::string& output) {
  if (input.empty() && !has_more_) return true;
  const size_t offered = std::min(input.size(), kDecoderStep);
  // Left as it is: clearing it would cost more than a small step does.
  std::array<uint8_t, kDecoderStep> room;
  Window window{reinterpret_cast<const uint8_t*>(input.data()), offered, room.data(), room.size()};
  const Status status = run(window);
  const size_t given = room.size() - window.output_left;
  input.remove_prefix(offered - window.input_left);
  output.append(reinterpret_cast<const char*>(room.data()), given);
  taken_ += offered - window.input_left;
  given_ += given;
  whole_ = status == Status::kWhole;
  has_more_ = !whole_ && window.output_left == 0;
  return status != Status::kDamaged && given_ <= kFreeGrowth + (taken_ * kMaxGrowth);
}

}  // namespace space::inspection
