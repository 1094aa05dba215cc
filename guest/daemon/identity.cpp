#include "guest/daemon/identity.hpp"

#include <fcntl.h>
#include <linux/random.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <unistd.h>

#include <array>
#include <ctime>

#include "guest/daemon/console.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"

namespace space::guest {
namespace {

constexpr const char* kHostsPath = "/etc/hosts";
constexpr size_t kMaxHostsSize = 4 << 20;
constexpr std::string_view kOwnLineEnd = " # set by space\n";

// Returns a file in memory that now stands at /etc/`name`.
Fd cover(const std::string& name, std::string_view content) {
  const std::string source = "/run/space/" + name;
  const std::string target = "/etc/" + name;
  make_folders("/run/space", 0755);
  write_file(source, content, 0644);
  try_to([&] {
    if (!fs::is_regular_file(fs::symlink_status(target))) replace_file(target, "", 0644);
    const std::string doing = "mount " + target;
    check_errno(mount(source.c_str(), target.c_str(), nullptr, MS_BIND, nullptr), doing);
  });
  return Fd::open(source, O_RDWR);
}

// Never empties the file first, so it keeps its page even if the workload has filled /run.
void rewrite(const Fd& file, std::string_view content) {
  check_errno(pwrite(file.get(), content.data(), content.size(), 0), "write a file in /etc");
  check_errno(ftruncate(file.get(), static_cast<off_t>(content.size())), "cut a file in /etc");
}

std::string without_own_lines(std::string hosts) {
  for (size_t end = 0; (end = hosts.find(kOwnLineEnd)) != std::string::npos;) {
    const size_t start = hosts.rfind('\n', end) + 1;
    hosts.erase(start, end + kOwnLineEnd.size() - start);
  }
  return hosts;
}

std::string hosts_on_disk() {
  std::string hosts;
  try_to([&] {
    if (fs::is_regular_file(kHostsPath)) hosts = read_file(kHostsPath, kMaxHostsSize);
  });
  return hosts;
}

}  // namespace

Identity::Identity()
    : random_(Fd::open("/dev/urandom", O_WRONLY)),
      hostname_(cover("hostname", "\n")),
      hosts_(cover("hosts", hosts_on_disk())),
      machine_id_(cover("machine-id", "\n")) {
  name_host("sandbox");
}

void Identity::take(const TakeIdentity& identity) const {
  reseed(identity.entropy);
  set_clock(identity.clock);
  name_host(identity.hostname);
  rewrite(machine_id_, identity.machine_id + "\n");
}

void Identity::reseed(std::string_view entropy) const {
  // The layout of rand_pool_info, which ends in an array of no fixed size.
  struct {
    int bits;
    int size;
    std::array<char, 64> bytes;
  } pool{};
  pool.size = static_cast<int>(entropy.copy(pool.bytes.data(), pool.bytes.size()));
  pool.bits = pool.size * 8;
  check_errno(ioctl(random_.get(), RNDADDENTROPY, &pool), "add entropy");
  check_errno(ioctl(random_.get(), RNDRESEEDCRNG), "reseed the kernel's generator");
}

void Identity::name_host(const std::string& hostname) const {
  check_errno(sethostname(hostname.data(), hostname.size()), "set the host name");
  rewrite(hostname_, hostname + "\n");

  const auto size = static_cast<size_t>(check_errno(lseek(hosts_.get(), 0, SEEK_END), "measure /etc/hosts"));
  if (size > kMaxHostsSize) return;
  std::string before(size, '\0');
  before.resize(check_errno(pread(hosts_.get(), before.data(), size, 0), "read /etc/hosts"));
  std::string hosts = "127.0.0.1 localhost";
  hosts.append(kOwnLineEnd).append("127.0.1.1 ").append(hostname).append(kOwnLineEnd);
  rewrite(hosts_, hosts + without_own_lines(std::move(before)));
}

void set_clock(const SetClock& clock) {
  constexpr uint64_t kPerSecond = 1'000'000'000;
  const timespec now{static_cast<time_t>(clock.unix_nanoseconds / kPerSecond),
                     static_cast<long>(clock.unix_nanoseconds % kPerSecond)};
  check_errno(clock_settime(CLOCK_REALTIME, &now), "set the clock");
}

void save_hosts() {
  const std::string hosts = without_own_lines(read_file(kHostsPath, kMaxHostsSize));
  if (umount2(kHostsPath, MNT_DETACH) == 0 && hosts != read_file(kHostsPath, kMaxHostsSize)) {
    replace_file(kHostsPath, hosts, 0644);
  }
}

}  // namespace space::guest
