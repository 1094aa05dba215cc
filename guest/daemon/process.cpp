#include "guest/daemon/process.hpp"

#include <algorithm>

namespace space::guest {

Process::Process(Role role, const Start& start, Cgroups& cgroups)
    : Entry(role), child_(Child::start(start, cgroups, out_, err_, [this] { changed().ring(); })) {}

Output Process::read(const Read& read, size_t limit) {
  out_.drop_before(read.out_offset);
  err_.drop_before(read.err_offset);
  child_->resume();
  const std::string_view out = out_.bytes();
  const std::string_view err = err_.bytes();
  // Neither stream may starve the other.
  Output output;
  output.out = out.substr(0, limit - std::min(err.size(), limit / 2));
  output.err = err.substr(0, limit - output.out.size());
  if (out.size() + err.size() <= limit) output.exit = child_->exit();
  return output;
}

}  // namespace space::guest
