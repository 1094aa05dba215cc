#include "agent/archive/segments.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <limits>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "support/base/error.hpp"
#include "support/base/guarded.hpp"

namespace space::agent::archive {
namespace {

// One more than a small node has processors, since each also waits for the store.
constexpr size_t kThreads = 3;

bool is_zeros(std::string_view bytes) {
  return bytes.front() == 0 && std::memcmp(bytes.data(), bytes.substr(1).data(), bytes.size() - 1) == 0;
}

struct Queue {
  std::map<std::string, File>::const_iterator file;
  uint64_t number = 0;
  uint64_t done = 0;
  std::exception_ptr failure;
};

}  // namespace

Segment::Segment(const std::filesystem::path& path, int flags, uint64_t file_size, uint64_t number)
    : file_(path.filename()),
      fd_(Fd::open(path, flags | O_NOFOLLOW)),
      start_(number * kSegmentSize),
      size_(std::min(kSegmentSize, file_size - start_)) {}

std::string Segment::describe(size_t chunk) const { return fmt::format("{} at byte {}", file_, offset_of(chunk)); }

size_t Segment::size_of(size_t chunk) const { return std::min(kChunkSize, size_ - (chunk * kChunkSize)); }

std::string_view Segment::read(size_t chunk) {
  const off_t offset = offset_of(chunk);
  const size_t size = size_of(chunk);
  if (offset < sought_ || offset > next_data_) {
    sought_ = offset;
    next_data_ = lseek(fd_.get(), offset, SEEK_DATA);
    if (next_data_ < 0 && errno != ENXIO) throw_errno("read " + file_);
    if (next_data_ < 0) next_data_ = std::numeric_limits<off_t>::max();
  }
  if (next_data_ >= offset + static_cast<off_t>(size)) return {};
  buffer_.resize(size);
  if (std::cmp_not_equal(check_errno(pread(fd_.get(), buffer_.data(), size, offset), "read " + file_), size)) {
    throw Error("internal", file_ + " has shrunk while it was read");
  }
  return is_zeros(buffer_) ? std::string_view() : buffer_;
}

void Segment::write(size_t chunk, std::string_view bytes) {
  for (off_t offset = offset_of(chunk); !bytes.empty();) {
    const ssize_t count = check_errno(pwrite(fd_.get(), bytes.data(), bytes.size(), offset), "write " + file_);
    bytes.remove_prefix(count);
    offset += count;
  }
}

void Segment::clear(size_t chunk) {
  const auto size = static_cast<off_t>(size_of(chunk));
  check_errno(fallocate(fd_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset_of(chunk), size),
              "write " + file_);
}

void Segment::start_flush() {
  sync_file_range(fd_.get(), offset_of(0), static_cast<off_t>(size_), SYNC_FILE_RANGE_WRITE);
}

void for_each_segment(const SegmentWork& work,
                      const std::function<void(Segment&, Cipher&, const std::stop_token&)>& action,
                      const std::stop_token& stop) {
  uint64_t total = 0;
  for (const auto& [name, file] : *work.files) total += file.size;
  const std::stop_source give_up;
  const std::stop_callback pass_on(stop, [&] { give_up.request_stop(); });
  const Guarded<Queue> queue(Queue{.file = work.files->begin()});

  const auto take = [&]() -> std::optional<Segment> {
    Deadline(1h, give_up.get_token()).check("moving an archive");
    const auto next = queue.lock();
    for (; next->file != work.files->end(); ++next->file, next->number = 0) {
      const auto& [name, file] = *next->file;
      if (next->number < file.indexes.size()) return Segment(work.folder / name, work.flags, file.size, next->number++);
    }
    return std::nullopt;
  };
  const auto run = [&] {
    try {
      Cipher cipher(work.key);
      while (std::optional<Segment> segment = take()) {
        action(*segment, cipher, give_up.get_token());
        const auto shared = queue.lock();
        shared->done += segment->size();
        if (work.progress) work.progress(shared->done, total);
      }
    } catch (...) {
      if (const auto shared = queue.lock(); !shared->failure) shared->failure = std::current_exception();
      give_up.request_stop();
    }
  };
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads) thread = std::jthread(run);
  threads.clear();
  if (const std::exception_ptr failure = queue.lock()->failure) std::rethrow_exception(failure);
}

}  // namespace space::agent::archive
