#include <string>
#include <vector>

#include "guest/protocol/files.hpp"
#include "tests/fuzz/decoding.hpp"
#include "tests/fuzz/fuzz.hpp"

// An input is a byte for the size of each read, and the stdout of a file task.
namespace space::fuzz {
namespace {

std::vector<std::string> read_records(std::string_view input, size_t step) {
  std::vector<std::string> records;
  guest::RecordReader reader;
  while (!input.empty()) {
    reader.feed(take_piece(input, step));
    while (const auto record = reader.next()) records.emplace_back(*record);
  }
  if (!reader.broken()) PROPERTY(reader.take_rest().size() < guest::kLengthSize + guest::kMaxFileRecord);
  return records;
}

void check_range(const guest::FileRequest& request, uint64_t size) {
  const guest::FileRange range = guest::range_of(request, size);
  PROPERTY(range.offset <= size && range.length <= size - range.offset && range.length <= request.length);
}

}  // namespace

void check(std::string_view input) {
  const size_t step = 1 + take_byte(input);
  const std::vector<std::string> records = read_records(input, SIZE_MAX);
  PROPERTY(read_records(input, step) == records);
  for (const std::string& record : records) {
    PROPERTY(record.size() <= guest::kMaxFileRecord);
    check_decoding<guest::FileInfo>(record);
    check_decoding<guest::FileEvent>(record);
    if (const auto info = guest::decode<guest::FileInfo>(record)) {
      check_range({.offset = step}, info->size);
      check_range({.length = step, .from_end = true}, info->size);
    }
  }
}

}  // namespace space::fuzz
