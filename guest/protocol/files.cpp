#include "guest/protocol/files.hpp"

#include <algorithm>
#include <utility>

namespace space::guest {

FileRange range_of(const FileRequest& request, uint64_t size) {
  const uint64_t offset = request.from_end ? size - std::min(size, request.length) : std::min(size, request.offset);
  return {offset, std::min(request.length, size - offset)};
}

void RecordReader::feed(std::string_view bytes) {
  bytes_.erase(0, std::exchange(taken_, 0));
  if (!broken_) bytes_ += bytes;
}

std::optional<std::string_view> RecordReader::next() {
  std::string_view rest = std::string_view(bytes_).substr(taken_);
  if (rest.size() >= kLengthSize && read_number(rest.substr(0, kLengthSize)) > kMaxFileRecord) broken_ = true;
  if (broken_) return std::nullopt;
  const std::optional<std::string_view> record = encoding::take_item(rest);
  taken_ = bytes_.size() - rest.size();
  return record;
}

std::string RecordReader::take_rest() { return std::exchange(bytes_, {}).substr(std::exchange(taken_, 0)); }

}  // namespace space::guest
