#include "agent/network/namespace.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>

#include <exception>
#include <thread>

#include "support/base/error.hpp"

namespace space::agent {
namespace {

void on_own_thread(const std::function<void()>& action) {
  std::exception_ptr failure;
  std::thread([&] {
    try {
      action();
    } catch (...) {
      failure = std::current_exception();
    }
  }).join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

void inside_namespace(int netns, const std::function<void()>& action) {
  on_own_thread([&] {
    check_errno(setns(netns, CLONE_NEWNET), "enter a VM's network namespace");
    action();
  });
}

Fd inside_new_namespace(const std::function<void()>& action) {
  Fd netns;
  on_own_thread([&] {
    check_errno(unshare(CLONE_NEWNET), "make a network namespace");
    netns = Fd::open("/proc/thread-self/ns/net", O_RDONLY);
    action();
  });
  return netns;
}

uint64_t namespace_number(int netns) {
  struct stat status{};
  check_errno(fstat(netns, &status), "look at a VM's network namespace");
  return status.st_ino;
}

}  // namespace space::agent
