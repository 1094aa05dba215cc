// What the agent relies on in every driver. tests/e2e/firecracker runs these cases again in the emulated host, where a
// boot is dear, so each case checks several things.
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <ctime>
#include <future>

#include "agent/archive/archive.hpp"
#include "agent/vm/memory_file.hpp"
#include "agent/wire/exec.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"
#include "support/store/folder_store.hpp"
#include "tests/e2e/drivers/inspection.hpp"
#include "tests/e2e/drivers/test_node.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/randomness.hpp"

namespace space::test {
namespace {

using agent::VmState;

// A process that counts without end. Its reader can move to another VM, as a client's does after a restore.
class Counter {
 public:
  explicit Counter(TestVm& vm) : guest_(&vm.guest()) {}

  // Keeps the channel busy both ways while `action` runs.
  void amid_traffic(const std::function<void()>& action) {
    const std::stop_source stop;
    const auto repeat = [&](const std::function<void(const Deadline&)>& call) {
      return std::async(std::launch::async, [&stop, call] {
        try {
          while (true) call(Deadline(kLimit, stop.get_token()));
        } catch (const Error&) {
          // Ignored: the stop ends it, or the break that a snapshot makes.
        }
      });
    };
    std::atomic<int> reads = 0;
    [[maybe_unused]] const auto reading = repeat([&](const Deadline& deadline) {
      text_ += process_.read(deadline).out;
      ++reads;
    });
    // A daemon ignores the fields that it does not know.
    const std::string ballast = guest::encode(guest::Failure{.cause = std::string(32 << 10, 'x')});
    [[maybe_unused]] const auto sending =
        repeat([&](const Deadline& deadline) { guest_->call("ping", ballast, deadline); });
    const Undo end_traffic([&] { stop.request_stop(); });
    wait_until("the traffic flows", [&] { return reads >= 3; }, kLimit);
    action();
  }

  void check_goes_on_in(TestVm& vm) {
    guest_ = &vm.guest();
    for (const size_t before = text_.size(); text_.size() == before;) text_ += process_.read(kLimit).out;
    std::string expected;
    for (int number = 1; expected.size() < text_.size(); ++number) expected += fmt::format("{}\n", number);
    CHECK(expected.starts_with(text_));
    process_.release(kLimit);
  }

 private:
  agent::Guest* guest_;
  wire::GuestProcess process_{
      [this](const auto&... arguments) { return guest_->call(arguments...); }, {.argv = {"seq", "2000000000"}}, kLimit};
  std::string text_;
};

void await_staleness(std::time_t since) {
  wait_until("a stale clock would show", [&] { return std::time(nullptr) >= since + 4; });
}

void check_memory_returns(TestVm& vm) {
  vm.shell("dd if=/dev/zero of=/dev/shm/ballast bs=1M count=40");
  const int64_t full = private_mib(vm);
  vm.shell("rm /dev/shm/ballast");
  CAPTURE(full, vm.vm().complaints());
  wait_until("the freed memory is back with the host", [&] { return private_mib(vm) <= full - 20; });
}

TEST_CASE("clones of a snapshot taken amid traffic carry on, differ, and are confined apart", "[clones]") {
  TestNode node;
  const fs::path saved = node.folder() / "saved";
  make_folders(saved);
  TestVm original(node, "original", node.first_disk(), {.will_be_saved = true});
  original.shell("echo remembered > /dev/shm/note");
  Counter counter(original);
  counter.amid_traffic([&] { original.vm().save(saved, kLimit); });
  const std::time_t saved_at = std::time(nullptr);
  original.vm().kill();
  const agent::MemoryImage image = node.driver().load(saved);
  await_staleness(saved_at);

  TestVm one(node, "one", original.disk(), {.restore = &image});
  TestVm other(node, "other", original.disk(), {.restore = &image});

  const auto facts_of = [&](TestVm& clone) {
    const std::time_t now = std::time(nullptr);
    const std::string text = clone.shell(
        "head -c 16 /dev/urandom | md5sum; hostname; date +%s; cat /etc/machine-id /dev/shm/note; "
        "echo $(hostname) > /dev/shm/note");
    const auto lines = split(text, '\n');
    REQUIRE(lines.size() == 5);
    CHECK(lines[1] == clone.id());
    CHECK(parse_integer(lines[2]) >= now - 1);
    CHECK(lines[4] == "remembered");
    return std::pair<std::string, std::string>(lines[0], lines[3]);
  };
  const auto [random, machine_id] = facts_of(one);
  const auto [other_random, other_machine_id] = facts_of(other);
  CHECK(random != other_random);
  CHECK(machine_id != other_machine_id);

  counter.check_goes_on_in(one);
  // As a pool's member does.
  other.vm().pause(kLimit);
  other.vm().resume(kLimit);
  CHECK(other.shell("cat /dev/shm/note") == "other");

  check_confined(one);
  check_apart(one, other);
  CHECK(share_memory(one, other));
  check_memory_returns(one);
}

// As the agent takes one: the disk is copied while the VM is paused.
fs::path take_checkpoint(TestNode& node, TestVm& vm, const std::string& name) {
  const fs::path saved = node.folder() / name;
  make_folders(saved);
  vm.vm().checkpoint(saved, kGuestMemory, kLimit);
  fs::copy_file(vm.disk(), saved / "disk.img");
  CHECK(vm.vm().state(kLimit) == VmState::kPaused);
  CHECK(vm.vm().version(kLimit) == node.driver().origin().version);
  node.driver().finish_checkpoint(saved, kLimit);
  CHECK(fs::file_size(saved / agent::kSavedMemory) == kGuestMemory.count());
  CHECK(stored_kib(saved) < static_cast<int64_t>(kGuestMemory.count() >> 10U));
  return saved;
}

std::unique_ptr<TestVm> restore(TestNode& node, const std::string& id, const fs::path& saved) {
  const agent::MemoryImage image = agent::load_checkpoint(saved);
  return std::make_unique<TestVm>(node, id, saved / "disk.img", agent::VmSpec{.restore = &image});
}

size_t differing_mib(const fs::path& one, const fs::path& other) {
  constexpr size_t kPage = 4096;
  const std::string ours = read_file(one / agent::kSavedMemory, kGuestMemory.count());
  const std::string theirs = read_file(other / agent::kSavedMemory, kGuestMemory.count());
  size_t bytes = 0;
  for (size_t at = 0; at < ours.size(); at += kPage)
    bytes += ours.compare(at, kPage, theirs, at, kPage) == 0 ? 0 : kPage;
  return bytes >> 20U;
}

class OneKey final : public keys::Keyring {
 public:
  keys::DataKey current(std::stop_token /*stop*/) override { return {.id = "one", .bytes = Secret(bytes_)}; }
  keys::DataKey find(const std::string& /*id*/, std::stop_token stop) override { return current(stop); }

 private:
  std::string bytes_ = random_bytes(32);
};

constexpr const char* kSums = "cat /dev/shm/data /data | md5sum";
constexpr const char* kMakeData = "head -c 1000000 /dev/urandom | tee /dev/shm/data | gzip > /data";

TEST_CASE("a VM goes on after a checkpoint, and its forks go on too and differ", "[checkpoints]") {
  TestNode node;
  TestVm original(node, "original", node.first_disk());
  original.shell(kMakeData);
  const std::string sums = original.shell(kSums);
  Counter counter(original);
  fs::path saved;
  counter.amid_traffic([&] { saved = take_checkpoint(node, original, "saved"); });
  original.vm().resume(kLimit);
  CHECK(original.shell(std::string(kSums) + "; rm /dev/shm/data /data; sync") == sums);

  const auto one = restore(node, "one", saved);
  const std::string drawn = one->shell(kDrawRandomness);
  const auto other = restore(node, "other", saved);
  CHECK_FALSE(share_a_line(drawn, other->shell(kDrawRandomness)));
  fs::remove_all(saved);

  counter.check_goes_on_in(*one);
  CHECK(one->shell(std::string(kSums) + "; echo changed > /dev/shm/data") == sums);
  CHECK(other->shell("sync; echo 3 > /proc/sys/vm/drop_caches; " + std::string(kSums)) == sums);
  for (const char* script : {"cat /etc/machine-id", "hostname"}) {
    CHECK(one->shell(script) != other->shell(script));
  }
  check_confined(*one);
  check_apart(*one, *other);
  check_memory_returns(*one);
}

TEST_CASE("a clone is suspended to a store and woken by another agent, twice", "[checkpoints]") {
  TestNode node;
  const fs::path first = node.folder() / "template";
  make_folders(first);
  TestVm booted(node, "booted", node.first_disk(), {.will_be_saved = true});
  booted.vm().save(first, kLimit);
  booted.vm().kill();
  const agent::MemoryImage image = node.driver().load(first);
  auto box = std::make_unique<TestVm>(node, "clone", booted.disk(), agent::VmSpec{.restore = &image});
  box->shell(kMakeData);
  const std::string sums = box->shell(kSums);
  Counter counter(*box);
  const keys::Shelf shelf = {.objects = store::folder_store(node.folder() / "bucket"),
                             .keys = std::make_shared<OneKey>()};

  fs::path before = first;
  for (const std::string round : {"one", "two"}) {
    const fs::path saved = take_checkpoint(node, *box, round + ".saved");
    CHECK(differing_mib(before, saved) < 24);
    agent::archive::upload(shelf, {.name = round, .folder = saved}, {});
    box.reset();
    fs::remove_all(saved);

    node.restart();
    before = node.folder() / (round + ".woken");
    make_folders(before);
    agent::archive::download(shelf, {.name = round, .folder = before}, {});
    agent::let_all_read(before / agent::kSavedMemory);
    box = restore(node, round, before);
    CHECK(box->shell(kSums) == sums);
  }
  counter.check_goes_on_in(*box);
}

TEST_CASE("a booted VM is confined, pauses, is adopted, and ends when it is cleared") {
  TestNode node;
  TestVm box(node, "box", node.first_disk());
  CHECK(box.shell("echo kept > /dev/shm/note; echo on-disk > /note; sync; echo said > /dev/console; nproc") == "1");
  CHECK(read_file(box.disk()).find("on-disk\n") != std::string::npos);
  std::string console;
  wait_until("the console shows it",
             [&] { return (console += box.vm().take_console(kLimit)).find("said") != std::string::npos; });
  CHECK_THAT(box.vm().take_console(kLimit), !contains("said"));
  check_confined(box);
  check_memory_returns(box);

  box.vm().pause(kLimit);
  CHECK(box.vm().state(kLimit) == VmState::kPaused);
  CHECK_THROWS(box.guest().ping(300ms));
  box.adopt_again();
  CHECK(box.vm().state(kLimit) == VmState::kPaused);
  box.vm().resume(kLimit);
  CHECK(box.vm().state(kLimit) == VmState::kRunning);
  CHECK(box.shell("cat /dev/shm/note") == "kept");

  node.driver().clear(box.id());
  wait_until("the VMM is gone", [&] { return !box.vm().alive(); });
  CHECK(box.vm().state(kLimit) == VmState::kEnded);
  CHECK(node.driver().adopt(box.folder(), box.vm().process()) == nullptr);
  CHECK_THROWS(box.vm().dial());
}

TEST_CASE("a console that floods while nobody reads stays bounded, and a guest that panics has ended") {
  // Each byte is an exit from the guest, so the flood is only somewhat more than a driver may keep.
  constexpr int kKeptKib = 64;
  constexpr int kFloodKib = 80;
  TestNode node;
  TestVm box(node, "box", node.first_disk());
  const int64_t before = stored_kib(box.folder());

  box.shell(fmt::format("yes 0123456789abcde | head -c {} > /dev/console", kFloodKib << 10));

  // As if the guest made the VMM itself complain without end.
  const Fd complaints = Fd::open(fmt::format("/proc/{}/fd/2", box.pid()), O_WRONLY | O_APPEND | O_NONBLOCK);
  const std::string words(1 << 20, 'x');
  CHECK(write(complaints.get(), words.data(), words.size()) <= kKeptKib << 10);

  CHECK(stored_kib(box.folder()) - before <= kKeptKib);
  const std::string console = box.vm().take_console(kLimit);
  CHECK(console.find("0123456789abcde") != std::string::npos);
  CHECK(console.size() <= kKeptKib << 10);

  wire::ask(std::bind_front(&agent::Guest::call, &box.guest()),
            guest::Start{.id = "panic", .argv = {"sh", "-c", "sleep 1; echo c > /proc/sysrq-trigger"}}, kLimit);
  wait_until("the VM has ended", [&] { return box.vm().state(kLimit) == VmState::kEnded; }, kLimit);
}

}  // namespace
}  // namespace space::test
