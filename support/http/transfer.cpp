#include "support/http/transfer.hpp"

#include <utility>

#include "support/base/error.hpp"
#include "support/base/units.hpp"

namespace space::http {
namespace {

constexpr size_t kBufferLimit = 1 << 20;

}  // namespace

void Transfer::note_progress() {
  ++shared_.lock()->progress;
  changed_.notify_all();
}

void Transfer::put_head(Response head) {
  shared_.lock()->head = std::move(head);
  changed_.notify_all();
}

void Transfer::put_body(std::string_view bytes, std::function<void()> resume) {
  auto shared = shared_.lock();
  if (!shared->abandoned) shared->body += bytes;
  shared->resume = std::move(resume);
  changed_.notify_all();
  if (shared->abandoned || shared->body.size() < kBufferLimit) release_source(std::move(shared));
}

void Transfer::end(std::optional<std::string> failure) {
  auto shared = shared_.lock();
  shared->ended = true;
  shared->failure = std::move(failure);
  changed_.notify_all();
}

Response Transfer::take_head() {
  return std::move(*wait_until([](const Shared& shared) { return shared.head.has_value(); })->head);
}

std::string Transfer::take_body() {
  auto shared = wait_until([](const Shared& now) { return !now.body.empty() || (now.ended && !now.failure); });
  std::string bytes = std::exchange(shared->body, {});
  release_source(std::move(shared));
  return bytes;
}

void Transfer::abandon() {
  auto shared = shared_.lock();
  shared->abandoned = true;
  release_source(std::move(shared));
}

// Only silence counts against the limit, never the time that the caller spends on the bytes.
Guarded<Transfer::Shared>::Locked Transfer::wait_until(const std::function<bool(const Shared&)>& ready) {
  auto shared = shared_.lock();
  while (!stop_.stop_requested()) {
    if (ready(*shared)) return shared;
    if (shared->failure) throw Error("unreachable", *shared->failure);
    const uint64_t seen = shared->progress;
    const auto moved = [&] { return ready(*shared) || shared->ended || shared->progress != seen; };
    if (!changed_.wait_for(shared.hold(), stop_, idle_limit_, moved) && !stop_.stop_requested()) {
      throw Error("timeout", "it was silent for " + format_duration(idle_limit_));
    }
  }
  throw Error("cancelled", "the request was cancelled");
}

void Transfer::release_source(Guarded<Shared>::Locked shared) {
  const std::function<void()> resume = std::exchange(shared->resume, nullptr);
  shared.hold().unlock();
  if (resume) resume();
}

}  // namespace space::http
