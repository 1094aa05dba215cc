#pragma once

#include <string_view>

#include "support/base/fd.hpp"
#include "support/base/files.hpp"

namespace space::cli {

// The folder that holds one embedded stack.
class Home {
 public:
  explicit Home(fs::path path) : path_(std::move(path)) {}
  // SPACE_HOME, or its default. It makes nothing, and refuses a home of another user or of a newer release.
  static Home find();

  const fs::path& path() const { return path_; }
  fs::path tls_folder() const { return path_ / "tls"; }
  fs::path database_folder() const { return path_ / "postgres"; }
  fs::path database_log() const { return path_ / "postgres.log"; }
  fs::path agent_data() const { return path_ / "agent"; }
  fs::path agent_log() const { return path_ / "agent.log"; }
  fs::path agent_records() const { return path_ / "agent.jsonl"; }
  fs::path server_log() const { return path_ / "server.log"; }
  fs::path server_records() const { return path_ / "server.jsonl"; }
  fs::path operator_file() const { return path_ / "operator.yaml"; }
  fs::path credential_key() const { return path_ / "credential.key"; }
  // It is there while the database may have a value or an operator's file that the agent lacks.
  fs::path undelivered_mark() const { return path_ / "undelivered"; }

  bool exists() const;
  // Makes the home if need be, and waits until no other command starts or stops a part of it.
  Fd lock() const;

 private:
  void make() const;

  fs::path path_;
};

// A service's log. Each start appends to it, and first sets it aside if it has grown large.
class ServiceLog {
 public:
  explicit ServiceLog(fs::path path);

  int fd() const { return file_.get(); }
  // The last lines since this was opened, printable.
  std::string news() const;
  // For the service itself, now and then: sets a large log aside, and moves stderr to a new one.
  static void rotate_stderr(const fs::path& path);

 private:
  fs::path path_;
  Fd file_;
  off_t start_;
};

// Locks a file or folder for as long as any process has this descriptor. False if another holds the lock.
bool try_lock(const Fd& file);
bool is_locked(const fs::path& path);

}  // namespace space::cli
