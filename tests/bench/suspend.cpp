#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <future>

#include "support/base/error.hpp"
#include "support/base/program.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"
#include "support/http/client.hpp"
#include "support/http/server.hpp"
#include "support/store/aws/credentials.hpp"
#include "support/store/s3_store.hpp"
#include "tests/bench/frame/figures.hpp"
#include "tests/bench/frame/scratch_home.hpp"

namespace space::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* kDev = "sandbox.dev";
constexpr const char* kLogin = "login-of-the-benchmark";
constexpr size_t kPartSize = 8 << 20;
constexpr size_t kPartsAtOnce = 3;

aws::Environment aws_settings() {
  return {{"AWS_EC2_METADATA_DISABLED", "true"},
          {"AWS_ACCESS_KEY_ID", kLogin},
          {"AWS_SECRET_ACCESS_KEY", kLogin},
          {"AWS_SESSION_TOKEN", ""}};
}

class Minio {
 public:
  Minio() : address_(fmt::format("127.0.0.1:{}", http::Server({}, {}).port())), process_(start()) {
    Undo end([this] { process_.kill(); });
    for (const Deadline deadline(3min); !is_ready(); deadline.pause(100ms)) deadline.check("waiting for MinIO");
    end.commit();
  }
  ~Minio() { process_.kill(); }

  std::string url() const { return "http://" + address_; }

 private:
  Process start() const {
    // On a single disk, a folder is a bucket.
    make_folders(folder_.path() / "data/bench");
    return Process::spawn(
        {.argv = {setting("SPACE_MINIO").value_or("minio"), "server", "--address", address_, folder_.path() / "data"},
         .env = {{"HOME", folder_.path()},
                 {"MINIO_ROOT_USER", kLogin},
                 {"MINIO_ROOT_PASSWORD", kLogin},
                 {"MINIO_BROWSER", "off"},
                 {"MINIO_UPDATE", "off"},
                 {"MINIO_CI_CD", "on"}},
         .inherit_env = false});
  }

  bool is_ready() const {
    try {
      return http::Client({.origin = url()}).send({.target = "/minio/health/cluster"}).status == 200;
    } catch (const Error&) {
      return false;
    }
  }

  TemporaryFolder folder_;
  std::string address_;
  Process process_;
};

struct Times {
  Duration out{};
  Duration in{};
};

Duration since(Clock::time_point start) { return std::chrono::round<Duration>(Clock::now() - start); }

std::string read_part(int fd) {
  std::string part(kPartSize, '\0');
  size_t size = 0;
  while (const size_t got = size < kPartSize ? read_some(fd, std::span(part).subspan(size)) : 0) size += got;
  part.resize(size);
  return part;
}

// `zstd | upload` and `download | zstd -d`, in parts that overlap as those of `aws s3 cp -` do.
Times pipe_through_zstd(store::ObjectStore& objects, const fs::path& file) {
  Times times;
  size_t parts = 0;
  auto start = Clock::now();
  Pipe packed = Pipe::open();
  Process packer = Process::spawn({.argv = {"zstd", "-c", file}, .out = packed.writer.get()});
  packed.writer.close();
  std::deque<std::future<void>> puts;
  for (std::string part; !(part = read_part(packed.reader.get())).empty(); ++parts) {
    for (; puts.size() >= kPartsAtOnce; puts.pop_front()) puts.front().get();
    puts.push_back(std::async(std::launch::async,
                              [&, parts, part = std::move(part)] { objects.put(std::to_string(parts), part, {}); }));
    part = {};
  }
  for (std::future<void>& put : puts) put.get();
  times.out = since(start);

  start = Clock::now();
  fs::remove(file);
  Pipe fetched = Pipe::open();
  Process unpacker = Process::spawn({.argv = {"zstd", "-d", "-o", file}, .in = fetched.reader.get()});
  fetched.reader.close();
  std::deque<std::future<std::string>> gets;
  for (size_t next = 0; next < parts || !gets.empty(); gets.pop_front()) {
    for (; next < parts && gets.size() < kPartsAtOnce; ++next) {
      gets.push_back(
          std::async(std::launch::async, [&, next] { return objects.get(std::to_string(next), {}, {}).value(); }));
    }
    write_all(fetched.writer.get(), gets.front().get());
  }
  fetched.writer.close();
  if (packer.wait(1h) != 0 || unpacker.wait(1h) != 0) throw Error("command_failed", "zstd failed");
  sync_path(file);
  times.in = since(start);
  for (size_t part = 0; part < parts; ++part) objects.remove(std::to_string(part), {});
  return times;
}

// Half of it does not compress, and half is text that does.
void write_data(const fs::path& path, Bytes size) {
  const Fd file = Fd::open(path, O_WRONLY | O_CREAT | O_TRUNC);
  for (uint64_t done = 0; done < size.count(); done += 2 << 20) {
    write_all(file.get(), random_bytes(1 << 20) + to_hex(random_bytes(512 << 10)));
  }
}

struct Run {
  Times ours;
  Times plain;
  Bytes agent_peak;
  Bytes second_upload;
};

Bytes peak_memory_of(const fs::path& process) {
  const std::string status = read_file(process / "status");
  return Bytes(std::stoull(status.substr(status.find("VmHWM:") + 6)) << 10U);
}

Run run_with(const Minio& minio, Bytes memory, Bytes data) {
  const aws::Environment settings = aws_settings();
  const ScratchHome home({settings.begin(), settings.end()});
  const auto json = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--format", "json"});
    return Json::parse(home.space(arguments).out);
  };
  const auto apply = [&](std::string_view state) {
    write_file(home.fleet() / "fleet.yaml",
               fmt::format("version: 1\nfleet: bench\n"
                           "stores: {{main: {{s3: {{bucket: bench, region: us-east-1, endpoint: '{}'}}}}}}\n"
                           "templates: {{base: {{from: {{builtin: busybox}}, memory: {}, disk: 8GiB}}}}\n"
                           "sandboxes: {{dev: {{template: base, store: main, state: {}}}}}\n",
                           minio.url(), memory.text(), state));
    home.space({"apply", "--auto-approve"});
  };
  // This uploads the template.
  apply("running");
  apply("suspended");
  // An emulated guest would take minutes to write it.
  apply("stopped");
  // On the store's file system, as the sandbox's data is, and under a name that the agent leaves alone.
  const fs::path file = home.path() / "agent/store/.spare/999999999999-bench/data";
  make_folders(file.parent_path());
  write_data(file, data);
  run_checked({.argv = {"debugfs", "-w", "-R", fmt::format("write {} data", file.string()),
                        json({"ls"}).items().at(0)["disk"].as_string()}},
              1h);
  const auto objects =
      store::s3_store({.bucket = "bench",
                       .prefix = "plain/",
                       .region = "us-east-1",
                       .endpoint = minio.url(),
                       .credentials = std::make_shared<aws::CredentialCache>(aws::Login{.environment = settings})});
  Run run{.plain = pipe_through_zstd(*objects, file)};
  fs::remove(file);
  apply("running");
  const std::vector<std::string> look{"exec", kDev, "--", "stat", "-c", "%s", "/data"};
  saying(std::to_string(data.count()), home.space(look));

  const fs::path agent = fmt::format("/proc/{}", json({"local", "status"})["agent"]["pid"].as_integer());
  write_file(agent / "clear_refs", "5");
  run.ours = {.out = home.space({"suspend", kDev}).wall, .in = home.space({"wake", kDev}).wall};
  run.agent_peak = peak_memory_of(agent);
  saying(std::to_string(data.count()), home.space(look));

  home.space({"exec", kDev, "--", "sh", "-c", "head -c 10000000 /dev/urandom > /new"});
  run.second_upload = from_json<Bytes>(json({"suspend", kDev})["sent_bytes"]);
  return run;
}

void add_speed(Figures& figures, const std::string& what, Bytes data, Duration ours, Duration plain) {
  const auto speed = [&](Duration time) {
    return static_cast<double>(data.count()) / 1000 / static_cast<double>(time.count());
  };
  const double share = 100 * speed(ours) / speed(plain);
  figures.add(fmt::format("{} of {}, beside zstd and a plain transfer", what, data.text()),
              fmt::format("{:.0f} MB/s, {:.0f} MB/s: {:.0f} %", speed(ours), speed(plain), share), "70 % at least",
              share >= 70);
}

}  // namespace

// SPACE_BENCH_DATA is the larger sandbox's data. Our times are of the whole commands, with the checkpoint and the
// restore.
void bench_suspend(Figures& figures) {
  const Bytes data = Bytes::parse(setting("SPACE_BENCH_DATA").value_or("2GiB"));
  const Minio minio;
  const Run small = run_with(minio, Bytes::mib(128), Bytes(data.count() / 8));
  const Run large = run_with(minio, Bytes::mib(512), data);

  const uint64_t sent = std::max(small.second_upload, large.second_upload).count();
  figures.add("a second suspend, after 10 MB of random data", fmt::format("{:.1f} MB", static_cast<double>(sent) / 1e6),
              "under 40 MB", sent < 40'000'000);
  add_speed(figures, "suspend", data, large.ours.out, large.plain.out);
  add_speed(figures, "wake", data, large.ours.in, large.plain.in);
  figures.add("the agent's peak memory, with 4 times the memory and 8 times the data",
              fmt::format("{}, from {}", large.agent_peak.rounded(), small.agent_peak.rounded()),
              "a quarter more at most", large.agent_peak.count() <= small.agent_peak.count() * 5 / 4);
}

}  // namespace space::bench
