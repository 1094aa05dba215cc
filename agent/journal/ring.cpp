#include "agent/journal/ring.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"

namespace space::journal {
namespace {

// A disk writes this much whole or not at all.
constexpr size_t kSector = 512;
constexpr int64_t kMaxPosition = int64_t{1} << 60U;
constexpr int kTriesToReadHead = 8;

std::string sector_of(const Head& head) {
  std::string text = to_json(head).dump();
  text.resize(kSector - 1, ' ');
  return text + '\n';
}

bool makes_sense(const Head& head) {
  const auto is_position = [](int64_t value) { return value >= 0 && value < kMaxPosition; };
  const bool is_hex = head.id.size() <= 64 && head.id.find_first_not_of("0123456789abcdef") == std::string::npos;
  return is_hex && !head.id.empty() && head.capacity > 0 && head.capacity <= kMaxCapacity && is_position(head.start) &&
         is_position(head.cleared) && is_position(head.committed) && is_position(head.end) &&
         head.cleared <= head.start && head.start - head.cleared <= head.capacity;
}

}  // namespace

void Ring::create(const fs::path& path, int64_t capacity) {
  if (!fs::exists(path)) replace_file(path, sector_of({.id = to_hex(random_bytes(8)), .capacity = capacity}));
}

Ring::Ring(Fd file, std::string name) : file_(std::move(file)), name_(std::move(name)) { capacity_ = head().capacity; }

Ring Ring::open(const fs::path& path) { return {Fd::open(path, O_RDWR), path.string()}; }

std::string Ring::read_sector() const {
  std::string text(kSector, '\0');
  if (pread(file_.get(), text.data(), text.size(), 0) < 0) throw_errno("read " + name_);
  return text;
}

Head Ring::head() const {
  // A read can see half of another process's write, so two must agree.
  std::string text = read_sector();
  for (int tries = 0; tries < kTriesToReadHead && std::exchange(text, read_sector()) != text;) ++tries;
  try {
    const Json json = Json::parse(text);
    if (json["version"].as_integer() > Head().version) {
      throw Error("newer_format", name_ + " was written by a newer release of space", "upgrade space on this node");
    }
    if (auto head = from_json<Head>(json); makes_sense(head)) return head;
  } catch (const Error& error) {
    if (error.code() != "bad_json") throw;
  }
  throw Error("bad_record", fmt::format("the first line of {} is damaged", name_),
              "move the file away, and end the fleet's `space gateway` process if it runs");
}

void Ring::set_head(const Head& head) {
  const std::string text = sector_of(head);
  if (pwrite(file_.get(), text.data(), text.size(), 0) < 0) throw_errno("write " + name_);
}

int64_t Ring::unbroken(int64_t position, int64_t size) const {
  return std::min(size, capacity_ - position % capacity_);
}

std::string Ring::read(int64_t position, int64_t size) const {
  std::string bytes(size, '\0');
  for (int64_t done = 0; done < size;) {
    const int64_t part = unbroken(position + done, size - done);
    if (pread(file_.get(), bytes.data() + done, part, offset_of(position + done)) < 0) throw_errno("read " + name_);
    done += part;
  }
  return bytes;
}

int64_t Ring::write(int64_t position, std::string_view bytes) {
  int64_t done = 0;
  while (done < std::ssize(bytes)) {
    const int64_t part = unbroken(position + done, std::ssize(bytes) - done);
    const ssize_t written = pwrite(file_.get(), bytes.data() + done, part, offset_of(position + done));
    if (written <= 0) break;
    done += written;
  }
  return done;
}

void Ring::clear(int64_t position, int64_t size) {
  for (int64_t done = 0; done < size;) {
    const int64_t part = unbroken(position + done, size - done);
    check_errno(fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset_of(position + done), part),
                "free a part of " + name_);
    done += part;
  }
}

void Ring::sync() {
  if (fdatasync(file_.get()) < 0) throw_errno("sync " + name_);
}

}  // namespace space::journal
