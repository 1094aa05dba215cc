#include "agent/archive/marks.hpp"

#include <fmt/core.h>

#include <thread>
#include <utility>
#include <vector>

#include "agent/archive/layout.hpp"
#include "support/base/deadline.hpp"
#include "support/base/error.hpp"
#include "support/base/log.hpp"
#include "support/base/text.hpp"

namespace space::agent::archive {
namespace {

using Clock = std::chrono::system_clock;

constexpr Duration kRenewal = 1h;
// The difference is the margin for clocks that disagree, and for a request under way.
constexpr Duration kTrustedFor = 12h;
constexpr Duration kExpiry = 24h;
constexpr Duration kPatienceToRemove = 2s;

struct Stored {
  int format = kFormat;
  std::vector<std::string> packs;
  SPACE_FIELDS(format, packs)
};

PackNames packs_in(const std::string& name, const std::string& text) {
  try {
    const auto stored = from_json<Stored>(Json::parse(text));
    if (stored.format > kFormat)
      throw Error("newer_format", "a newer release of space uses this store", "upgrade space");
    return {stored.packs.begin(), stored.packs.end()};
  } catch (const Error& error) {
    if (error.code() != "bad_json") throw;
    throw Error("archive_damaged", fmt::format("the store's object {} has been altered", printable(name)), "remove it");
  }
}

}  // namespace

Mark::Mark(store::ObjectStore& objects, std::string name, const PackNames& packs, std::stop_token stop)
    : objects_(&objects),
      name_(std::move(name)),
      text_(to_json(Stored{.packs = {packs.begin(), packs.end()}}).dump()),
      stop_(std::move(stop)),
      written_(Clock::now()) {
  objects_->put(name_, text_, stop_);
}

Mark::~Mark() {
  if (needed_) return;
  try {
    const std::stop_source give_up;
    const std::jthread timer([&](const std::stop_token& done) {
      if (Deadline(1h, done).pause(kPatienceToRemove)) give_up.request_stop();
    });
    objects_->remove(name_, give_up.get_token());
  } catch (const std::exception& failure) {
    log::write(log::Level::kWarning, name_ + " stays in the store until it expires: " + failure.what());
  }
}

void Mark::renew() {
  const auto now = Clock::now();
  const auto age = now - written_.load();
  if (age > kTrustedFor) throw Error("timeout", "work on the store stood still for half a day", "try again");
  if (age < kRenewal) return;
  objects_->put(name_, text_, stop_);
  written_ = now;
}

std::map<std::string, PackNames> read_marks(store::ObjectStore& objects, const std::string& kind,
                                            const std::stop_token& stop) {
  std::vector<store::ObjectInfo> listed;
  objects.list(kind, [&](const store::ObjectInfo& object) { listed.push_back(object); }, stop);
  std::map<std::string, PackNames> marks;
  for (const store::ObjectInfo& mark : listed) {
    if (Clock::now() - mark.modified > kExpiry) {
      objects.remove(mark.name, stop);
    } else if (const auto text = objects.get(mark.name, std::nullopt, stop)) {
      marks.emplace(mark.name.substr(kind.size()), packs_in(mark.name, *text));
    }
  }
  return marks;
}

std::string upload_of(const std::string& pack) {
  const size_t start = std::string_view(kPacks).size();
  return pack.substr(start, pack.find('/', start) - start);
}

std::string new_mark_id() { return to_hex(random_bytes(16)); }

}  // namespace space::agent::archive
