#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>

#include "agent/wire/guest_files.hpp"

namespace space::server {

// A file that is being read, for one thread.
class Download {
 public:
  Download(const wire::FileAccess& access, const guest::FileRequest& request, std::stop_token stop);

  const guest::FileInfo& info() const { return info_; }
  const guest::FileRange& range() const { return range_; }
  // The next bytes: in all, exactly those of range(), or it throws. Empty at their end.
  std::string read();

 private:
  std::stop_token stop_;
  wire::FileTask task_;
  guest::FileInfo info_;
  guest::FileRange range_;
};

// A watch, which is in force once it exists, for one thread.
class Watch {
 public:
  Watch(const wire::FileAccess& access, const guest::FileRequest& request, std::stop_token stop);

  // There may be none after some seconds. Nothing once what it watches is gone.
  std::optional<std::vector<guest::FileEvent>> events();

 private:
  std::stop_token stop_;
  wire::FileTask task_;
  std::vector<guest::FileEvent> early_;
};

// Which bytes of a file.
struct Part {
  uint64_t offset = 0;
  uint64_t length = guest::kToTheEnd;
  bool from_end = false;  // the last `length`
};

struct Upload {
  std::function<size_t(std::span<char>)> source;  // 0 at the end
  std::optional<uint32_t> mode;
  bool replace = true;
};

// A sandbox's files, as one user sees them. Relative paths start in its working folder. Calls throw as check_path() and
// agent/wire/guest_files.hpp say, and all that comes back is a hostile guest's word.
class Files {
 public:
  // `daemon` is from reach_daemon(). An empty `user` is the sandbox's default.
  Files(wire::CallDaemon daemon, std::string user, std::stop_token stop);
  // The same with root's rights. What it makes is still the user's.
  Files privileged() &&;

  guest::FileInfo stat(const std::string& path, bool follow_link) const;
  // The entries whose names come after `after`.
  wire::FolderPage list(const std::string& path, const std::string& after, uint32_t limit) const;
  std::unique_ptr<Download> read(const std::string& path, const Part& part) const;
  // The file is replaced only once the source has ended. What the source throws passes through.
  guest::FileInfo write(const std::string& path, const Upload& upload) const;
  // With its parents.
  guest::FileInfo make_folder(const std::string& path, std::optional<uint32_t> mode) const;
  guest::FileInfo move(const std::string& from, const std::string& to, bool replace) const;
  void remove(const std::string& path, bool recursive) const;
  std::unique_ptr<Watch> watch(const std::string& path, bool recursive) const;

 private:
  // Checks the path and wakes the sandbox. The time that it gives starts after that.
  Deadline begin(const std::string& path) const;

  wire::FileAccess access_;
  std::stop_token stop_;
};

}  // namespace space::server
