#include "tests/e2e/network/stand_in.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <ctime>

#include "agent/network/namespace.hpp"
#include "guest/protocol/machine.hpp"
#include "support/base/text.hpp"
#include "support/crypto/certificates.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {
namespace {

constexpr Duration kPatience = 180s;

crypto::Validity around_now() {
  constexpr int64_t kYear = 365 * 24 * 3600;
  const int64_t now = std::time(nullptr);
  return {now - kYear, now + kYear};
}

// One for the whole program, since a stand-in knows no node.
const crypto::Certified& test_root() {
  static const crypto::Certified root = crypto::make_root("test root", around_now());
  return root;
}

void carry_frames(const std::stop_token& stop, int first, int second) {
  std::array<char, 2048> frame;
  while (!stop.stop_requested()) {
    std::array<pollfd, 2> taps{{{first, POLLIN, 0}, {second, POLLIN, 0}}};
    poll(taps.data(), taps.size(), 20);
    for (const pollfd& tap : taps) {
      const ssize_t size = (tap.revents & POLLIN) != 0 ? read(tap.fd, frame.data(), frame.size()) : 0;
      // A tap that is down refuses the frame, as a pulled cable would.
      if (size > 0) std::ignore = write(tap.fd == first ? second : first, frame.data(), static_cast<size_t>(size));
    }
  }
}

}  // namespace

policy::Rule rule(std::string_view host, std::vector<uint16_t> ports, std::string upstream) {
  return {policy::HostPattern::parse(host), std::move(ports), std::move(upstream)};
}

Policies allowing(std::vector<policy::Rule> allow, std::vector<policy::Rule> deny) {
  return {{"egress.web", std::move(allow), std::move(deny)}};
}

wire::Grant grant(const std::string& name, const std::string& value) {
  return {.use = {.name = name, .placeholder = "placeholder-" + name.substr(name.rfind('.') + 1)},
          .value = {Secret(value)}};
}

std::string get(std::string_view host, std::string_view path, std::string_view more_fields) {
  return fmt::format("GET {} HTTP/1.1\r\nHost: {}\r\n{}\r\n", path, host, more_fields);
}

void Conversation::say(std::string_view bytes) const { send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL); }

std::string Conversation::hear(std::string_view last_words) {
  std::string heard;
  std::array<char, 4096> buffer;
  while (last_words.empty() || heard.find(last_words) == std::string::npos) {
    if (!wait_for(socket_.get(), POLLIN, kPatience)) FAIL("the gateway went silent after: " << heard);
    const ssize_t count = read(socket_.get(), buffer.data(), buffer.size());
    if (count <= 0) return count == 0 ? heard : heard + "<reset>";
    heard.append(buffer.data(), static_cast<size_t>(count));
  }
  return heard;
}

std::string Conversation::hear_all() { return hear(""); }

StandIn::StandIn(std::string id, std::string fleet) : id_(std::move(id)), fleet_(std::move(fleet)) {
  netns_ = agent::inside_new_namespace([this] {
    tap_ = Fd::open("/dev/net/tun", O_RDWR);
    ifreq request{};
    std::string_view("eth0").copy(request.ifr_name, IFNAMSIZ);
    request.ifr_flags = IFF_TAP | IFF_NO_PI | IFF_VNET_HDR;
    check_errno(ioctl(tap_.get(), TUNSETIFF, &request), "make the stand-in's tap");
  });
  run_checked(shell_in(netns_.get(),
                       fmt::format("ip link set eth0 address {} up; ip address add {}/{} dev eth0; "
                                   "ip route add default via {}",
                                   guest::kMacAddress, guest::kAddress, guest::kPrefixLength, guest::kGatewayAddress)),
              kPatience);
  cable_ = std::jthread(carry_frames, tap_.get(), link_.tap.get());
}

agent::Attachment StandIn::with(Policies policies, std::vector<wire::Grant> grants) const {
  return with_terms({.address = "sandbox." + id_, .policies = std::move(policies), .grants = std::move(grants)});
}

std::string StandIn::shell(const std::string& script) const {
  const std::string own_files = fmt::format(R"(
    cover() {{ f=$(mktemp); echo "$2" >$f; chmod 644 $f; mount --bind $f $1; rm $f; }}
    cover /etc/resolv.conf 'nameserver {}'
    export SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt
    cover $SSL_CERT_FILE '{}'
    set +e; exec 2>&1
)",
                                            guest::kGatewayAddress, test_root().certificate);
  Spawn spawn = shell_in(netns_.get(), own_files + script);
  spawn.argv.insert(spawn.argv.begin(), {"unshare", "--mount"});
  const Finished finished = run(spawn, kPatience);
  return finished.out + finished.err;
}

Conversation StandIn::connect(uint16_t port) const {
  Fd client;
  agent::inside_namespace(netns_.get(), [&] { client = Fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)); });
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr{inet_addr("11.0.0.2")}};
  // The gateway may reset a connection before connect() has returned.
  if (::connect(client.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) < 0 && errno != ECONNRESET) {
    throw_errno("connect");
  }
  return Conversation(std::move(client));
}

std::string StandIn::ask(std::string_view bytes, uint16_t port) const {
  Conversation conversation = connect(port);
  conversation.say(bytes);
  return conversation.hear_all();
}

std::string StandIn::on_link(const std::string& script) const {
  return run_checked(shell_in(link_.netns.get(), script), kPatience);
}

Node::Node() {
  const crypto::Certified intermediate = crypto::make_intermediate(test_root(), "test intermediate", around_now());
  settings = {.certificate = intermediate.certificate, .key = {Secret(intermediate.key)}};
  write_file(root(), test_root().certificate, 0644);
  restart_agent();
}

Node::~Node() {
  for (const std::string& fleet : list_folder(folder())) {
    if (!fs::is_directory(folder() / fleet)) continue;
    if (auto process = gateway(fleet)) process->kill();
  }
}

void Node::restart_agent() {
  networks.emplace(folder(), nullptr, build_folder() / "space");
  networks->configure(settings);
}

void Node::set_proxy(std::optional<wire::CompanyProxy> proxy) {
  settings.proxy = std::move(proxy);
  networks->configure(settings);
}

std::optional<Process> Node::gateway(const std::string& fleet) const {
  const auto record = read_file_if_present(folder() / fleet / "gateway.json");
  if (!record) return std::nullopt;
  return Process::adopt(from_json<ProcessIdentity>(Json::parse(*record)["process"]));
}

std::string Node::faults(const agent::Attachment& attachment) {
  std::vector<std::string> codes;
  for (const wire::Fault& fault : networks->inspect(attachment)) codes.push_back(fault.code);
  return join(codes, " ");
}

}  // namespace space::test
