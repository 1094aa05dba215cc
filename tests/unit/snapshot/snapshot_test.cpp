#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <vector>

#include "agent/snapshot/back_off.hpp"
#include "agent/snapshot/lasting_facts.hpp"
#include "agent/vm/memory_file.hpp"
#include "agent/vm/process_memory.hpp"
#include "agent/vm/snapshot_origin.hpp"
#include "support/base/files.hpp"
#include "support/base/undo.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using agent::kPage;

TEST_CASE("tries at a recovery come ever later, up to five minutes, and a quiet time forgives them") {
  agent::BackOff back_off;
  std::vector<int64_t> waits;
  int64_t now = 1'000'000;
  for (int tries = 0; tries < 11; ++tries) {
    const int64_t died = now;
    while (!back_off.allows(now)) ++now;
    waits.push_back(now - died);
    back_off.note_try(now);
  }
  CHECK(waits == std::vector<int64_t>{0, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300});
  CHECK(back_off.allows(now - 3600));
  back_off.note_try(now + 600);
  CHECK(back_off.allows(now + 602));
}

TEST_CASE("a checkpoint needs its VMM, version, accelerator and processor, and no file of the node") {
  const wire::SnapshotOrigin then{
      .vmm = "qemu", .version = "7.2.1", .kernel = "a", .initramfs = "b", .host_kernel = "6.1", .processor = "c"};
  const auto obstacle = [&](std::string wire::SnapshotOrigin::* field) {
    wire::SnapshotOrigin now = then;
    now.*field = "other";
    return agent::obstacle_to_restore(then, true, now, true).value_or("");
  };
  CHECK(obstacle(&wire::SnapshotOrigin::version) == "qemu 7.2.1 on KVM took it, and this node runs qemu other on KVM");
  CHECK_THAT(obstacle(&wire::SnapshotOrigin::vmm), contains("runs other 7.2.1"));
  CHECK_THAT(obstacle(&wire::SnapshotOrigin::processor), contains("processor"));
  CHECK_THAT(agent::obstacle_to_restore(then, false, then, true).value_or(""), contains("with emulation"));
  for (const auto field :
       {&wire::SnapshotOrigin::kernel, &wire::SnapshotOrigin::initramfs, &wire::SnapshotOrigin::host_kernel}) {
    CHECK(obstacle(field).empty());
  }
}

TEST_CASE("a mapping is saved as its process sees it, and its blank pages stay out of memory") {
  constexpr size_t kSize = (8 << 20) + kPage;
  const Fd behind = agent::blank_memory_file(Bytes(kSize));
  const std::string old_bytes(3 * kPage, 'o');
  REQUIRE(pwrite(behind.get(), old_bytes.data(), old_bytes.size(), kPage) > 0);
  auto* const memory = static_cast<char*>(mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE, behind.get(), 0));
  const Undo unmap([&] { munmap(memory, kSize); });
  std::memset(memory + (2 * kPage), 0, kPage);
  memory[(3 * kPage) + 1] = 'n';
  memory[kSize - 1] = 'e';
  const auto blocks_of = [](const Fd& file) {
    struct stat status{};
    fstat(file.get(), &status);
    return status.st_blocks;
  };
  const auto blocks_before = blocks_of(behind);
  const TemporaryFolder folder;
  const Process self = Process::adopt(identify_process(getpid()).value()).value();
  const auto address = reinterpret_cast<uint64_t>(memory);

  agent::save_process_memory(self, address, Bytes(kSize), folder.path() / "memory", 60s);

  CHECK(blocks_of(behind) == blocks_before);
  CHECK(blocks_of(Fd::open(folder.path() / "memory", O_RDONLY)) < 128);
  CHECK((read_file(folder.path() / "memory") == std::string_view(memory, kSize)));
  const auto save_elsewhere = [&] {
    agent::save_process_memory(self, address + kPage, Bytes(kPage), folder.path() / "other", 60s);
  };
  CHECK(error_of(save_elsewhere).code() == "vmm");
}

TEST_CASE("a snapshot's id cannot name another folder") {
  CHECK(wire::is_snapshot_id(wire::new_snapshot_id()));
  for (const char* text : {"", "snap-", "snap-short", "snap-../../etc/x", "snap-12345678.draft", "sandbox-12345678"}) {
    CHECK_FALSE(wire::is_snapshot_id(text));
  }
}

TEST_CASE("facts of a newer format are refused") {
  CHECK(error_of([] { agent::LastingFacts::of(Json::parse(R"({"snapshots": {"format": 2}})")); }).code() ==
        "newer_format");
  CHECK_FALSE(agent::LastingFacts::of(Json::parse(R"({"machine_id": "of an earlier release"})")).rollback);
}

}  // namespace
}  // namespace space::test
