#include "agent/gateway/dns.hpp"
#include "agent/gateway/stages.hpp"

namespace space::gateway {
namespace {

constexpr int kQueriesAtOnce = 16;

// Over TCP, each message comes after its length in two bytes.
class DnsService final : public Stage {
 public:
  explicit DnsService(Connection& connection) : connection_(connection), client_(connection.client) {
    connection_.close_after(kOpeningLimit);
  }

  void advance() override {
    if (client_.failed()) connection_.abort();
    for (int left = kQueriesAtOnce; left > 0 && connection_.goes_on() && client_.has_room(); --left) {
      if (answer_one() || client_.fill()) continue;
      if (client_.ended()) connection_.finish();
      return;
    }
  }

 private:
  // False if it needs more bytes.
  bool answer_one() {
    const std::string_view bytes = client_.input.view();
    if (bytes.size() < 2) return false;
    const size_t size = (static_cast<uint8_t>(bytes[0]) * size_t{256}) + static_cast<uint8_t>(bytes[1]);
    if (size <= kMaxDnsQuery && bytes.size() < 2 + size) return false;
    auto reply = size <= kMaxDnsQuery ? serve_dns_query(connection_.guest, bytes.substr(2, size)) : std::nullopt;
    if (!reply) {
      connection_.finish();
      return true;
    }
    client_.input.consume(2 + size);
    reply->insert(0, {static_cast<char>(reply->size() >> 8U), static_cast<char>(reply->size())});
    client_.write(*reply);
    connection_.close_after(kOpeningLimit);
    return true;
  }

  Connection& connection_;
  Stream& client_;
};

}  // namespace

std::unique_ptr<Stage> serve_dns(Connection& connection) { return std::make_unique<DnsService>(connection); }

std::optional<std::string> serve_dns_query(Guest& guest, std::string_view query) {
  auto answer = answer_dns(query, guest.policies(), guest.stand_ins);
  if (!answer) return std::nullopt;
  guest.log.record(answer->event);
  return std::move(answer->reply);
}

}  // namespace space::gateway
