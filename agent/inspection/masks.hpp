#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/base/secret.hpp"

// A guest can have a site echo its guesses, and watch the result. So neither the time that a search takes nor the bytes
// that a stream holds back may show how much of a guess was right.
namespace space::inspection {

// Each masked byte becomes this one, so lengths stay as they are.
constexpr char kMaskByte = '*';

struct Login {
  std::string user;  // for basic authentication
  Secret value;      // sendable
  bool operator==(const Login&) const = default;
};

// Finds secrets in the spellings in which they were sent, or in which a site would echo them.
class Masks {
 public:
  struct Span {
    size_t begin = 0;
    size_t end = 0;
  };

  // There is at least one.
  explicit Masks(std::span<const Login> logins);

  // In no order, and they may overlap.
  std::vector<Span> find(std::string_view text) const;
  void apply(std::string& text) const;

  // Whether a span can hold this byte. Of the secrets, that shows only whether all are made of a token's characters.
  bool may_hold(char byte) const { return alphabet_[static_cast<unsigned char>(byte)]; }
  // No span is as long as this.
  size_t reach() const { return reach_; }

 private:
  struct Spelling {
    std::string text;
    size_t before = 0;  // in base64, a character on either side may hold some of the secret's bits
    size_t after = 0;
    uint64_t tail = 0;
  };
  static constexpr size_t kHashBits = 16;

  void add(std::string text, size_t before = 0, size_t after = 0);
  void add_base64(const std::string& bytes);
  void find_in_word(std::string_view word, size_t offset, std::vector<Span>& spans) const;
  void find_plain(std::string_view text, std::vector<Span>& spans) const;
  uint64_t roll(uint64_t tail, char byte) const { return (tail << 8U | static_cast<unsigned char>(byte)) & tail_bits_; }
  size_t hash(uint64_t tail) const { return tail * multiplier_ >> (64 - kHashBits); }

  std::vector<Spelling> spellings_;
  std::array<bool, 256> alphabet_{};
  size_t shortest_ = SIZE_MAX;
  size_t reach_ = 0;
  uint64_t tail_bits_ = 0;
  uint64_t multiplier_ = 0;
  std::bitset<1U << kHashBits> tails_;
};

// Masks a text that comes in pieces. It holds back the last word, whatever its letters are, until that ends: so a line
// passes at once. The masks may change between calls.
class MaskStream {
 public:
  // The memory that it keeps between calls, in Masks::reach().
  static constexpr size_t kReachesKept = 4;

  void add(const Masks& masks, std::string_view piece, std::string& output);
  // Ends a text. Another may follow.
  void end(const Masks& masks, std::string& output) { release(masks, held_.size(), output); }
  size_t held() const { return held_.size(); }

 private:
  void release(const Masks& masks, size_t count, std::string& output);

  std::string held_;    // not masked yet
  size_t covered_ = 0;  // of those, how many belong to a span that began earlier
};

}  // namespace space::inspection
