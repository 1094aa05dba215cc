#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace space::planner {

// A null reads as empty text, and a boolean as "t" or "f".
using Row = std::vector<std::string>;
// Runs SQL in the current transaction. Values only ever travel as the parameters $1, $2, …
using Query = std::function<std::vector<Row>(const std::string& sql, const std::vector<std::string>& parameters)>;

// One connection to PostgreSQL, for one thread. It never reconnects, since that would lose its locks in silence.
// Calls throw "database_unreachable", "database_error", or "busy" if another transaction was in the way. None of these
// holds a password.
class Session {
 public:
  // `url` is anything that libpq takes.
  explicit Session(const std::string& url);
  ~Session();

  // One read-only snapshot.
  void read(const std::function<void(const Query&)>& work);
  // One transaction, committed unless `work` throws.
  void write(const std::function<void(const Query&)>& work);

  // One statement as a transaction of its own, in one round trip. It is prepared on first use, unless behind a pooler.
  std::vector<Row> run(const std::string& sql, const std::vector<std::string>& parameters);

  // Begins a transaction that stays open until let_go(), and that the returned Query runs in. Even a pooler keeps it
  // on one server connection, and ends that with ours.
  Query hold();
  void let_go();

  // Whether a pooler stands in between, so that each transaction may run in another of the server's sessions.
  bool is_pooled();
  // Between calls: whether the server has ended the connection. It sends nothing.
  bool has_ended() const;
  // A second connection to the same database.
  std::unique_ptr<Session> another() const { return std::make_unique<Session>(url_); }

 private:
  void translating_errors(const std::function<void()>& work);
  void transact(const char* mode, const std::function<void(const Query&)>& work);

  struct Connection;
  std::string url_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace space::planner
