#include "support/store/s3_store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "support/base/log.hpp"
#include "support/base/text.hpp"
#include "support/store/names.hpp"
#include "support/store/s3_bucket.hpp"
#include "support/store/s3_multipart.hpp"

namespace space::store {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kClearingPause = 1h;
constexpr uint64_t kBeyondAnyObject = uint64_t{1} << 60U;

// A bucket that is gone, or a server that is not S3, answers 404 too, and says nothing of an object.
bool is_absent(const aws::Reply& reply) { return reply.fault && reply.fault->code == "NoSuchKey"; }

class S3Store final : public ObjectStore {
 public:
  explicit S3Store(const S3Options& options) : bucket_(options) {}

  void put(const std::string& name, std::string_view bytes, std::stop_token stop) override {
    const std::string key = key_of(name);
    if (bytes.size() <= 2 * bucket_.options().part_size) {
      const aws::Reply reply = bucket_.send({.method = "PUT", .path = bucket_.path(key), .body = bytes}, stop);
      bucket_.check(reply);
      if (!reply.headers.contains("etag")) throw bucket_.strange("does not say that it has stored the object");
      return;
    }
    clear_now_and_then(stop);
    put_in_parts(bucket_, key, bytes, stop);
  }

  std::optional<std::string> get(const std::string& name, std::optional<Range> range, std::stop_token stop) override {
    aws::Call call{.path = bucket_.path(key_of(name))};
    if (range) {
      range = {std::min(range->offset, kBeyondAnyObject), std::min(range->length, kBeyondAnyObject)};
      call.headers["range"] = fmt::format("bytes={}-{}", range->offset, range->offset + range->length - 1);
    }
    aws::Reply reply = bucket_.fetch(call, range ? range->length : 0, stop);
    if (is_absent(reply)) return std::nullopt;
    if (range && reply.status == 416) return "";
    bucket_.check(reply);
    // A server may pass over the range.
    if (range && reply.status == 200) {
      return reply.body.substr(std::min<size_t>(range->offset, reply.body.size()), range->length);
    }
    return std::move(reply.body);
  }

  std::optional<ObjectInfo> find(const std::string& name, std::stop_token stop) override {
    const aws::Call call{.method = "HEAD", .path = bucket_.path(key_of(name))};
    aws::Reply reply = bucket_.send(call, stop);
    if (reply.fault && !reply.fault->passes) {
      // The reply to a HEAD has no body to say what is wrong.
      if (!get(name, Range{0, 1}, stop)) return std::nullopt;
      reply = bucket_.send(call, stop);
      if (reply.status == 404) return std::nullopt;
    }
    bucket_.check(reply);
    return info_of(name, reply.headers["content-length"], reply.headers["last-modified"]);
  }

  void list(const std::string& prefix, const std::function<void(const ObjectInfo&)>& each,
            std::stop_token stop) override {
    check_prefix(prefix);
    const std::string& base = bucket_.options().prefix;
    aws::Call call{
        .path = bucket_.path(),
        .query = {
            {"list-type", "2"}, {"max-keys", std::to_string(bucket_.options().page_size)}, {"prefix", base + prefix}}};
    while (true) {
      const aws::Xml page = bucket_.document(bucket_.send(call, stop), "ListBucketResult");
      for (const aws::Xml& entry : page.children) {
        if (entry.name != "Contents" || !entry["Key"].text.starts_with(base + prefix)) continue;
        const std::string name = entry["Key"].text.substr(base.size());
        if (is_name(name)) each(info_of(name, entry["Size"].text, entry["LastModified"].text));
      }
      if (page["IsTruncated"].text == "false") return;
      // A listing that ended early in silence would let a collector take what is in use.
      const std::string& next = page["NextContinuationToken"].text;
      if (next.empty() || std::exchange(call.query["continuation-token"], next) == next) {
        throw bucket_.strange("does not say where the listing goes on");
      }
    }
  }

  void remove(const std::string& name, std::stop_token stop) override {
    const aws::Reply reply = bucket_.send({.method = "DELETE", .path = bucket_.path(key_of(name))}, stop);
    if (!is_absent(reply)) bucket_.check(reply);
  }

 private:
  std::string key_of(const std::string& name) const {
    check_name(name);
    return bucket_.options().prefix + name;
  }

  ObjectInfo info_of(const std::string& name, const std::string& size, const std::string& time) const {
    const int64_t bytes = parse_integer(size).value_or(-1);
    const std::optional<aws::Time> modified = aws::parse_time(time);
    if (bytes < 0 || !modified) throw bucket_.strange("lacks an object's size or time");
    return {name, static_cast<uint64_t>(bytes), *modified};
  }

  void clear_now_and_then(const std::stop_token& stop) {
    Clock::time_point due = next_clearing_;
    if (Clock::now() < due || !next_clearing_.compare_exchange_strong(due, Clock::now() + kClearingPause)) return;
    try {
      abort_abandoned_uploads(bucket_, stop);
    } catch (const Error& error) {
      if (error.code() == "cancelled") throw;
      log::warning("abandoned uploads may be left: {}", error.cause());
    }
  }

  S3Bucket bucket_;
  std::atomic<Clock::time_point> next_clearing_;
};

}  // namespace

std::shared_ptr<ObjectStore> s3_store(const S3Options& options) { return std::make_shared<S3Store>(options); }

}  // namespace space::store
