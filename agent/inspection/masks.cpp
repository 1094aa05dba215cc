#include "agent/inspection/masks.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "agent/inspection/escapes.hpp"
#include "agent/inspection/injection.hpp"
#include "support/base/text.hpp"
#include "support/crypto/compare.hpp"
#include "support/crypto/hash.hpp"

namespace space::inspection {
namespace {

// Those of tokens, of base64, and of the escapes.
constexpr std::string_view kTokenAlphabet =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~+/=%\\&#;";
// Shorter spellings than these two would be found in text that has nothing to do with the secret.
constexpr size_t kShortestBase64 = 4;
constexpr size_t kShortestInOneCase = 16;
constexpr size_t kReachStep = 1024;

std::string replaced(std::string text, char old, char with) {
  std::ranges::replace(text, old, with);
  return text;
}

std::string to_upper(std::string text) {
  for (char& byte : text) {
    if (byte >= 'a' && byte <= 'z') byte = static_cast<char>(byte - 'a' + 'A');
  }
  return text;
}

}  // namespace

Masks::Masks(std::span<const Login> logins) {
  for (const Login& login : logins) {
    // A server drops the spaces around a header's value.
    const std::string value(trim(login.value.reveal()));
    for (const std::string& sent :
         {value, basic_token(login.user, login.value.reveal()), percent_encoded(value), json_escaped(value)}) {
      add(sent);
      add_base64(sent);
    }
    add(replaced(value, ' ', '+'));
    add(read_as_latin1(value));
    add(to_hex(value));
    add(to_upper(to_hex(value)));
    if (value.size() < kShortestInOneCase) continue;
    add(to_lower(value));
    add(to_upper(value));
  }

  const bool tokens = std::ranges::all_of(spellings_, [](const Spelling& spelling) {
    return spelling.text.find_first_not_of(kTokenAlphabet) == std::string::npos;
  });
  for (size_t byte = ' '; byte < alphabet_.size(); ++byte) {
    alphabet_[byte] = !tokens || kTokenAlphabet.find(static_cast<char>(byte)) != std::string_view::npos;
  }

  // A spelling is looked up by its last bytes, since many tokens begin with a prefix that everyone knows.
  tail_bits_ = UINT64_MAX >> (64 - 8 * std::min(shortest_, sizeof(uint64_t)));
  std::memcpy(&multiplier_, random_bytes(sizeof multiplier_).data(), sizeof multiplier_);
  multiplier_ |= 1U;
  for (Spelling& spelling : spellings_) {
    for (const char byte : spelling.text) spelling.tail = roll(spelling.tail, byte);
    tails_.set(hash(spelling.tail));
  }
}

void Masks::add(std::string text, size_t before, size_t after) {
  const auto is_same = [&](const Spelling& other) {
    return other.text == text && other.before == before && other.after == after;
  };
  if (std::ranges::any_of(spellings_, is_same)) return;
  shortest_ = std::min(shortest_, text.size());
  reach_ = std::max(reach_, (((text.size() + 2) * kMaxEscapeGrowth / kReachStep) + 1) * kReachStep);
  spellings_.push_back({std::move(text), before, after});
}

void Masks::add_base64(const std::string& bytes) {
  for (size_t shift = 0; shift < 3; ++shift) {
    const size_t first = ((shift * 8) + 5) / 6;
    const size_t end = (shift + bytes.size()) * 8 / 6;
    if (end < first + kShortestBase64) continue;
    const std::string text = crypto::to_base64(std::string(shift, '\0') + bytes).substr(first, end - first);
    const size_t before = shift == 0 ? 0 : 1;
    const size_t after = (shift + bytes.size()) % 3 == 0 ? 0 : 1;
    add(text, before, after);
    add(replaced(replaced(text, '+', '-'), '/', '_'), before, after);
  }
}

// Only a word as long as the shortest spelling can hold one, so most bytes are skipped unread.
std::vector<Masks::Span> Masks::find(std::string_view text) const {
  std::vector<Span> spans;
  for (size_t start = 0; start + shortest_ <= text.size();) {
    size_t back = start + shortest_;
    while (back > start && may_hold(text[back - 1])) --back;
    if (back > start) {
      start = back;
      continue;
    }
    size_t end = start + shortest_;
    while (end < text.size() && may_hold(text[end])) ++end;
    find_in_word(text.substr(start, end - start), start, spans);
    start = end + 1;
  }
  return spans;
}

void Masks::find_in_word(std::string_view word, size_t offset, std::vector<Span>& spans) const {
  size_t placed = spans.size();
  find_plain(word, spans);
  for (; placed < spans.size(); ++placed) spans[placed] = {offset + spans[placed].begin, offset + spans[placed].end};
  for (const Escaping escaping : {Escaping::kPercent, Escaping::kBackslash, Escaping::kHtml}) {
    if (word.find(static_cast<char>(escaping)) == std::string_view::npos) continue;
    const Unescaped plain = unescape(word, escaping);
    if (plain.text.size() < word.size()) find_plain(plain.text, spans);
    for (; placed < spans.size(); ++placed) {
      spans[placed] = {offset + plain.origins[spans[placed].begin], offset + plain.origins[spans[placed].end]};
    }
  }
}

void Masks::find_plain(std::string_view text, std::vector<Span>& spans) const {
  uint64_t tail = 0;
  for (size_t end = 1; end <= text.size(); ++end) {
    tail = roll(tail, text[end - 1]);
    if (!tails_[hash(tail)]) continue;
    for (const Spelling& spelling : spellings_) {
      if (spelling.tail != tail || spelling.text.size() > end) continue;
      const size_t begin = end - spelling.text.size();
      if (!crypto::same_secret(text.substr(begin, spelling.text.size()), spelling.text)) continue;
      spans.push_back({begin - std::min(begin, spelling.before), std::min(end + spelling.after, text.size())});
    }
  }
}

void Masks::apply(std::string& text) const {
  for (const Span& span : find(text)) std::fill(text.data() + span.begin, text.data() + span.end, kMaskByte);
}

void MaskStream::add(const Masks& masks, std::string_view piece, std::string& output) {
  held_ += piece;
  size_t word = 0;
  while (word < std::min(piece.size(), masks.reach()) && masks.may_hold(piece[piece.size() - word - 1])) ++word;
  if (word == piece.size()) {
    // The word goes on. Waiting for twice the reach keeps small pieces from being searched again and again.
    if (held_.size() < 2 * masks.reach()) return;
    word = masks.reach();
  }
  size_t count = held_.size() - word;
  // A cut inside a pair of backslashes would make the next search read the escapes wrongly.
  size_t backslashes = 0;
  while (backslashes < count && held_[count - backslashes - 1] == '\\') ++backslashes;
  count -= backslashes % 2;
  release(masks, count, output);
}

void MaskStream::release(const Masks& masks, size_t count, std::string& output) {
  std::vector<Masks::Span> spans = masks.find(held_);
  spans.push_back({0, covered_});
  output.append(held_, 0, count);
  char* const released = output.data() + output.size() - count;
  covered_ = 0;
  for (const Masks::Span& span : spans) {
    if (span.begin > count) continue;
    std::fill(released + span.begin, released + std::min(span.end, count), kMaskByte);
    covered_ = std::max(covered_, span.end - std::min(span.end, count));
  }
  held_.erase(0, count);
  if (held_.capacity() > kReachesKept * masks.reach()) held_.shrink_to_fit();
}

}  // namespace space::inspection
