#pragma once

#include "guest/daemon/child.hpp"
#include "guest/daemon/entry.hpp"

namespace space::guest {

// A command or a task of a Start. It has one reader, and its output stays until that asks for later bytes.
class Process final : public Entry {
 public:
  Process(Role role, const Start& start, Cgroups& cgroups);

  bool running() const override { return child_->running(); }
  Output read(const Read& read, size_t limit) override;
  InputStream& input() override { return child_->input(); }
  void signal(int number) override { child_->signal(number); }
  void resize(TerminalSize size) override { child_->resize(size); }
  void kill() override { child_->kill(); }

 private:
  Buffer out_;
  Buffer err_;
  Child::Handle child_;
};

}  // namespace space::guest
