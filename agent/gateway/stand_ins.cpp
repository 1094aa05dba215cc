#include "agent/gateway/stand_ins.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace space::gateway {
namespace {

using Names = std::map<uint16_t, std::string>;

constexpr std::array<uint8_t, 2> kNetwork{198, 19};
constexpr uint32_t kHostsInBlock = 254;  // some clients refuse an address that ends in 0 or 255

// Each kind of name has its own blocks of 256 addresses, so that no name is taken for one of another kind.
struct Area {
  uint32_t first_block;
  uint32_t blocks;

  uint32_t size() const { return blocks * kHostsInBlock; }
  uint16_t place(uint32_t index) const {
    index %= size();
    return static_cast<uint16_t>(((first_block + (index / kHostsInBlock)) << 8U) | (1 + (index % kHostsInBlock)));
  }
};
constexpr Area kOrdinary{0, 64};
constexpr Area kRawByWildcard{64, 64};
constexpr Area kRawByName{128, 128};

// FNV-1a. Guests keep addresses across an upgrade, so it must not change as std::hash may.
uint32_t hash_of(std::string_view name) {
  uint32_t hash = 2166136261U;
  for (const char byte : name) hash = (hash ^ static_cast<uint8_t>(byte)) * 16777619U;
  return hash >> 1U;
}

// The name's place among `names`, or else the first free one from where it belongs. `names` do not fill the area.
uint16_t find_place(const Names& names, const Area& area, const std::string& name) {
  for (uint32_t index = hash_of(name);; ++index) {
    const auto taken = names.find(area.place(index));
    if (taken == names.end() || taken->second == name) return area.place(index);
  }
}

policy::IpAddress address_at(uint16_t place) {
  return policy::IpAddress::from_bytes(
      std::array{kNetwork[0], kNetwork[1], static_cast<uint8_t>(place >> 8U), static_cast<uint8_t>(place)});
}

}  // namespace

bool StandIns::contains(const policy::IpAddress& address) {
  return address.is_v4() && std::ranges::equal(address.bytes().first(2), kNetwork);
}

void StandIns::set_policies(std::span<const policy::Policy> policies) {
  std::set<std::string> names;
  raw_wildcards_.clear();
  for (const policy::Policy& policy : policies) {
    for (const policy::Rule& rule : policy.allow) {
      if (rule.protocol != policy::Protocol::kTcp || rule.host.empty()) continue;
      if (rule.host.text().starts_with('*') || names.size() >= kRawByName.size() / 2) {
        raw_wildcards_.push_back(rule.host);
      } else {
        names.insert(rule.host.text());
      }
    }
  }
  fixed_.clear();
  for (const std::string& name : names) fixed_.emplace(find_place(fixed_, kRawByName, name), name);
}

policy::IpAddress StandIns::address_of(const std::string& name) {
  if (const uint16_t place = find_place(fixed_, kRawByName, name); fixed_.contains(place)) return address_at(place);
  const bool raw = std::ranges::any_of(raw_wildcards_, [&](const auto& pattern) { return pattern.matches(name); });
  const uint16_t place = raw ? find_place(remembered_, kRawByWildcard, name) : kOrdinary.place(hash_of(name));
  remember(place, name);
  return address_at(place);
}

void StandIns::remember(uint16_t place, const std::string& name) {
  if (!remembered_.insert_or_assign(place, name).second) std::erase(oldest_first_, place);
  oldest_first_.push_back(place);
  if (oldest_first_.size() <= kMaxRemembered) return;
  remembered_.erase(oldest_first_.front());
  oldest_first_.pop_front();
}

std::string StandIns::name_at(const policy::IpAddress& address) const {
  if (!contains(address)) return "";
  const auto place = static_cast<uint16_t>((address.bytes()[2] << 8U) | address.bytes()[3]);
  for (const Names* names : {&fixed_, &remembered_}) {
    if (const auto found = names->find(place); found != names->end()) return found->second;
  }
  return "";
}

}  // namespace space::gateway
