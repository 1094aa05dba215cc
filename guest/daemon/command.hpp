#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "guest/daemon/child.hpp"
#include "guest/daemon/entry.hpp"
#include "guest/daemon/window.hpp"
#include "guest/protocol/commands.hpp"

namespace space::guest {

// A process of a Spawn or a StartService, whose output goes to a window.
class Command : public Entry {
 public:
  // `on_end` is called once all the output of a run is in the window. It must not destroy the command.
  Command(Role role, const Start& start, const std::string& tag, std::function<void()> on_end);

  // The first call of any, and a service's again after each end.
  void run(const Start& start, Cgroups& cgroups);

  bool running() const override { return child_->running(); }
  bool takes_room() const override { return running(); }
  Output read(const Read& read, size_t limit) override;
  InputStream& input() override { return child_->input(); }
  void signal(int number) override { child_->signal(number); }
  void resize(TerminalSize size) override { child_->resize(size); }
  void kill() override { child_->kill(); }

  // As the call arrives.
  void attach(const Follow& follow, Duration wait);
  // Nothing if the call should wait on.
  std::optional<Page> page(const Follow& follow, size_t limit, bool overdue);
  void detach(const std::string& reader);
  bool has_reader() const { return window_.is_held(); }

  void append(const Append& append);
  // As input().state(), but it counts the bytes of one key.
  InputState input_state(const std::string& key);
  void signal_once(const SignalOnce& request);

  virtual ProcessInfo info() const;
  // Of two commands, the one that started later has the higher.
  uint64_t serial() const { return serial_; }

 protected:
  // Adds a line of the daemon's own to its stderr.
  void complain(const std::string& message);

 private:
  class Sink final : public OutputSink {
   public:
    Sink(Window& window, uint8_t stream) : window_(&window), stream_(stream) {}
    size_t room() const override { return window_->room(); }
    void append(std::string_view bytes) override { window_->append(stream_, bytes); }

   private:
    Window* window_;
    uint8_t stream_;
  };

  void resume();
  void on_change();
  // How much was taken under the key, which is remembered from now on.
  uint64_t& count_of(const std::string& key);

  static inline uint64_t last_serial = 0;
  uint64_t serial_ = ++last_serial;
  ProcessInfo info_;
  std::function<void()> on_end_;
  std::deque<std::pair<std::string, uint64_t>> keys_;  // the latest last
  Window window_;
  Sink out_{window_, Piece::kStdout};
  Sink err_{window_, Piece::kStderr};
  Timer clean_up_;
  Child::Handle child_;
};

// Throws "bad_request" unless it has 1 to kMaxNameLength bytes. `what` is such as "a process's id".
void check_name(const std::string& name, const std::string& what);

}  // namespace space::guest
