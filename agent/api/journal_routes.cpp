#include "agent/api/journal_routes.hpp"

#include <fmt/core.h>

#include <memory>
#include <string>
#include <thread>
#include <utility>

#include "agent/journal/decisions.hpp"
#include "agent/journal/journal.hpp"
#include "agent/node/workers.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"

namespace space::agent {
namespace {

constexpr size_t kMaxCommitBytes = 4096;
constexpr Duration kIdleAfter = 5s;

class Journals {
 public:
  explicit Journals(fs::path folder) : folder_(std::move(folder)), flusher_(repeat_every(1s, [this] { flush(); })) {}

  void list(http::Exchange& exchange) const {
    Json fleets = Json::array();
    for (const std::string& fleet : list_folder(folder_)) {
      if (needs_reading(folder_ / fleet / journal::kJournalFile)) fleets.push_back(fleet);
    }
    exchange.reply(200, Json::object({{"fleets", std::move(fleets)}}));
  }

  void read(http::Exchange& exchange) const { exchange.reply(200, to_json(journal_of(exchange).read())); }

  void commit(http::Exchange& exchange) const {
    const auto commit = from_json<wire::JournalCommit>(Json::parse(exchange.read_body(kMaxCommitBytes)));
    journal_of(exchange).commit(commit);
  }

  void decisions(http::Exchange& exchange) const {
    const auto given = exchange.query("from");
    const auto from = given ? parse_integer(*given) : std::nullopt;
    if (given && from.value_or(-1) < 0) throw Error("bad_request", "`from` must be the `next` of an earlier reply");
    const fs::path path = folder_of(exchange) / journal::kDecisionsFile;
    exchange.reply(200, to_json(fs::exists(path) ? journal::read_decisions(journal::Ring::open(path), from)
                                                 : wire::DecisionPage()));
  }

 private:
  static bool exists(const fs::path& path) {
    std::error_code not_in_a_folder;
    return fs::exists(path, not_in_a_folder);
  }

  // A damaged one too, so that its reader is told, and the other fleets' are read all the same.
  static bool needs_reading(const fs::path& path) {
    try {
      return exists(path) && !journal::Journal(journal::Ring::open(path)).empty();
    } catch (const Error&) {
      return true;
    }
  }

  fs::path folder_of(const http::Exchange& exchange) const {
    const std::string fleet = exchange.parameter("fleet");
    if (fleet.empty() || fleet.starts_with('.') || fleet.find_first_of(std::string("/\0", 2)) != std::string::npos) {
      throw Error("bad_request", fmt::format("\"{}\" cannot be a fleet's name", printable(fleet)));
    }
    return folder_ / fleet;
  }

  journal::Journal journal_of(const http::Exchange& exchange) const {
    const fs::path path = folder_of(exchange) / journal::kJournalFile;
    if (!exists(path)) throw Error("not_found", "this node has no journal for that fleet");
    return journal::Journal(journal::Ring::open(path));
  }

  void flush() const {
    for (const std::string& fleet : list_folder(folder_)) {
      const fs::path path = folder_ / fleet / journal::kJournalFile;
      // Even with nothing to write, a sync makes the disk empty its cache.
      if (exists(path) && fs::file_time_type::clock::now() - fs::last_write_time(path) < kIdleAfter) sync_path(path);
    }
  }

  fs::path folder_;
  std::jthread flusher_;
};

}  // namespace

void add_journal_routes(std::vector<http::Route>& routes, const fs::path& gateways) {
  const auto journals = std::make_shared<Journals>(gateways);
  const auto add = [&](const char* method, const char* path, void (Journals::*handle)(http::Exchange&) const) {
    routes.push_back({method, path, [journals, handle](http::Exchange& exchange) { (*journals.*handle)(exchange); }});
  };
  add("GET", "/v1/journals", &Journals::list);
  add("GET", "/v1/fleets/{fleet}/journal", &Journals::read);
  add("POST", "/v1/fleets/{fleet}/journal/commit", &Journals::commit);
  add("GET", "/v1/fleets/{fleet}/decisions", &Journals::decisions);
}

}  // namespace space::agent
