#include "guest/daemon/command.hpp"

#include <algorithm>

#include "support/base/error.hpp"

namespace space::guest {
namespace {

// With these, a list of all commands fits in one message.
constexpr size_t kMaxListedUser = 64;
constexpr size_t kMaxListedWorkdir = 256;

uint64_t unix_milliseconds() {
  return std::chrono::duration_cast<Duration>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::vector<std::string> shortened(const std::vector<std::string>& argv) {
  std::vector<std::string> kept;
  size_t size = 0;
  for (const std::string& argument : argv) {
    size += kLengthSize;
    if (size >= kMaxListedArgv) break;
    size += kept.emplace_back(argument.substr(0, kMaxListedArgv - size)).size();
  }
  return kept;
}

Duration hold_of(const Follow& follow) { return Duration(std::min(follow.hold_ms, kMaxHoldMs)); }

}  // namespace

void check_name(const std::string& name, const std::string& what) {
  if (name.empty() || name.size() > kMaxNameLength) {
    throw Error("bad_request", what + " must have 1 to " + std::to_string(kMaxNameLength) + " bytes");
  }
}

Command::Command(Role role, const Start& start, const std::string& tag, std::function<void()> on_end)
    : Entry(role),
      info_{.id = start.id,
            .argv = shortened(start.argv),
            .user = start.user.substr(0, kMaxListedUser),
            .workdir = start.workdir.substr(0, kMaxListedWorkdir),
            .tag = tag,
            .terminal = start.terminal.has_value()},
      on_end_(std::move(on_end)),
      window_([this] { resume(); }),
      clean_up_([this] { child_->clean_up(); }) {}

void Command::run(const Start& start, Cgroups& cgroups) {
  child_ = Child::start(start, cgroups, out_, err_, [this] { on_change(); });
  info_.pid = child_->pid();
  info_.started_ms = unix_milliseconds();
  info_.exit.reset();
  info_.signal = 0;
  info_.ended_ms = 0;
}

Output Command::read(const Read& /*read*/, size_t /*limit*/) {
  throw Error("bad_request", "the output of this command is followed, not read");
}

void Command::attach(const Follow& follow, Duration wait) {
  if (follow.offset > window_.end()) {
    throw Error("bad_offset", "the output ends at byte " + std::to_string(window_.end()));
  }
  if (follow.reader.empty()) return;
  window_.hold(follow.reader, follow.offset, wait + hold_of(follow));
  resume();
}

std::optional<Page> Command::page(const Follow& follow, size_t limit, bool overdue) {
  // The id may have passed to another command while the call waited.
  if (follow.offset > window_.end()) throw Error("no_such_process", "the command is gone");
  const bool ended = info_.exit && role() != Role::kService;
  const bool attached = window_.is_held_by(follow.reader);
  const uint64_t unread = window_.end() - follow.offset;
  const bool enough = unread >= limit || (unread > 0 && (!follow.gather || window_.room() == 0));
  if (!enough && !ended && !overdue && (attached || follow.reader.empty())) return std::nullopt;

  Page page{.pid = info_.pid};
  if (window_.read(follow.offset, limit, page) == window_.end() && ended) {
    page.exit = info_.exit;
    page.signal = info_.signal;
    window_.let_go(follow.reader);
  } else if (attached) {
    window_.hold(follow.reader, follow.offset, hold_of(follow));
  }
  return page;
}

void Command::detach(const std::string& reader) {
  window_.let_go(reader);
  resume();
  changed().ring();
}

void Command::append(const Append& append) {
  uint64_t& count = count_of(append.key);
  if (append.offset > count) throw Error("bad_offset", "the input has a gap after byte " + std::to_string(count));
  const size_t repeated = std::min(count - append.offset, append.bytes.size());
  count += input().take(std::string_view(append.bytes).substr(repeated), append.last);
}

InputState Command::input_state(const std::string& key) {
  InputState state = input().state();
  state.received = count_of(key);
  return state;
}

void Command::signal_once(const SignalOnce& request) {
  // Longer than any key of input, so that the two never meet.
  const std::string key = std::string(kMaxNameLength, '!') + request.key;
  if (std::exchange(count_of(key), 1) == 0) signal(request.number);
}

ProcessInfo Command::info() const {
  ProcessInfo info = info_;
  info.output_start = window_.start();
  info.output_end = window_.end();
  return info;
}

void Command::complain(const std::string& message) {
  if (window_.room() == 0) return;
  window_.append(Piece::kStderr, std::string(kComplaintPrefix) + message + "\n");
  changed().ring();
}

void Command::resume() {
  const uint64_t before = window_.end();
  child_->resume();
  if (window_.end() != before || (child_->exit() && !info_.exit)) on_change();
}

void Command::on_change() {
  if (child_->exit() && !info_.exit) {
    info_.exit = child_->exit();
    info_.signal = child_->fatal_signal();
    info_.ended_ms = unix_milliseconds();
    on_end_();
  }
  if (info_.exit) clean_up_.set(0ms);
  changed().ring();
}

uint64_t& Command::count_of(const std::string& key) {
  if (!keys_.empty() && keys_.back().first == key) return keys_.back().second;
  const auto found = std::ranges::find(keys_, key, &decltype(keys_)::value_type::first);
  const uint64_t count = found == keys_.end() ? 0 : found->second;
  if (found != keys_.end()) keys_.erase(found);
  if (keys_.size() == kRememberedKeys) keys_.pop_front();
  return keys_.emplace_back(key, count).second;
}

}  // namespace space::guest
