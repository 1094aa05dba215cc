#include "server/e2b/wire/body.hpp"

#include <zlib.h>

#include <array>
#include <memory>
#include <utility>

#include "support/base/error.hpp"

namespace space::server::e2b {
namespace {

class Gunzip {
 public:
  explicit Gunzip(Body packed) : packed_(std::move(packed)) {
    constexpr int kGzipOnly = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipOnly) != Z_OK) throw Error("internal", "cannot start zlib");
  }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() { inflateEnd(&stream_); }

  size_t read(std::span<char> buffer) {
    stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream_.avail_out = buffer.size();
    while (!buffer.empty() && stream_.avail_out == buffer.size()) {
      if (stream_.avail_in == 0) {
        stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
        stream_.avail_in = packed_(input_);
      }
      if (whole_ && stream_.avail_in == 0) break;
      // A file may be several, one after another.
      if (whole_) inflateReset(&stream_);
      const int result = inflate(&stream_, Z_NO_FLUSH);
      whole_ = result == Z_STREAM_END;
      if (result != Z_OK && !whole_) throw Error("bad_request", "the body is not whole gzip");
    }
    return buffer.size() - stream_.avail_out;
  }

 private:
  Body packed_;
  z_stream stream_{};
  std::array<char, 16 << 10> input_{};
  bool whole_ = false;
};

}  // namespace

Body gunzipped(Body packed) { return std::bind_front(&Gunzip::read, std::make_shared<Gunzip>(std::move(packed))); }

}  // namespace space::server::e2b
