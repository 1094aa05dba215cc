#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace space::inspection {

enum class Coding { kIdentity, kGzip, kDeflate, kBrotli, kZstd };

// Nothing for an unknown one, or a list of several.
std::optional<Coding> parse_coding(std::string_view name);

// The most that one call of a decoder gives.
constexpr size_t kDecoderStep = 64 * 1024;

// The most memory that a decoder takes, with one step's output.
size_t memory_for(Coding coding);

// Decompresses one stream, a step at a time.
class Decoder {
 public:
  // `coding` is not kIdentity.
  static std::unique_ptr<Decoder> make(Coding coding);

  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  // Takes from the front of `input`, and appends to `output`. False for damaged data, or data that grows beyond reason.
  bool step(std::string_view& input, std::string& output);
  // Whether the last step filled its room, so that another may give more with no more input.
  bool has_more() const { return has_more_; }
  // Whether the stream may end here.
  bool is_whole() const { return whole_; }

 protected:
  enum class Status { kMidway, kWhole, kDamaged };
  struct Window {
    const uint8_t* input = nullptr;
    size_t input_left = 0;
    uint8_t* output = nullptr;
    size_t output_left = 0;
  };

  // Lowers the two counts by what it used.
  virtual Status run(Window& window) = 0;

 private:
  uint64_t taken_ = 0;
  uint64_t given_ = 0;
  bool has_more_ = false;
  bool whole_ = true;
};

}  // namespace space::inspection
