#include "support/policy/address.hpp"

#include "tests/kit/catch.hpp"

namespace space::policy {
namespace {

IpAddress address(std::string_view text) { return IpAddress::parse(text).value(); }

void check_all(std::string_view expected, std::initializer_list<const char*> texts) {
  for (const char* text : texts) {
    INFO(text);
    CHECK(std::string(why_refused(address(text)).value_or("public")) == std::string(expected));
  }
}

TEST_CASE("addresses that are not the public internet's are refused, to the edges of their ranges") {
  check_all("a loopback address", {"127.0.0.1", "127.255.255.255", "::1"});
  check_all("a private address", {"10.0.0.0", "10.255.255.255", "172.16.0.0", "172.31.255.255", "192.168.0.1",
                                  "fc00::1", "fdff::1", "fec0::1"});
  check_all("a link-local address", {"169.254.0.1", "fe80::1", "febf::1"});
  check_all("a cloud's metadata address", {"169.254.169.254", "100.100.100.200", "168.63.129.16", "fd00:ec2::254"});
  check_all("a carrier's shared address", {"100.64.0.0", "100.127.255.255"});
  check_all("a multicast address", {"224.0.0.1", "239.255.255.255", "ff02::1"});
  check_all("a reserved address", {"0.0.0.0", "0.1.2.3", "192.0.0.192", "192.0.2.1", "198.18.0.1", "198.19.255.255",
                                   "240.0.0.1", "255.255.255.255", "::", "100::1", "2001:db8::1", "5f00::1"});
}

TEST_CASE("the addresses just outside those ranges pass") {
  check_all("public", {"9.255.255.255", "11.0.0.0", "100.63.255.255", "100.128.0.0", "126.255.255.255", "128.0.0.0",
                       "172.15.255.255", "172.32.0.0", "192.169.0.0", "198.17.255.255", "198.20.0.0", "223.255.255.255",
                       "2001:200::1", "2003::1", "2a00::1"});
}

TEST_CASE("an IPv4 address cannot hide in an IPv6 one") {
  check_all("a loopback address", {"::ffff:127.0.0.1", "::ffff:7f00:1", "64:ff9b::127.0.0.1"});
  check_all("a cloud's metadata address", {"::ffff:169.254.169.254", "64:ff9b::a9fe:a9fe"});
  check_all("a reserved address", {"::10.0.0.1", "::ffff:0:10.0.0.1", "64:ff9b:1::10.0.0.1"});
  check_all("a tunnel's address", {"2002:a00:1::1", "2001:0:b00:1::f5ff:fffe"});
  check_all("public", {"::ffff:11.0.0.1", "64:ff9b::11.0.0.1"});
}

TEST_CASE("the node's own addresses are refused although they are public") {
  const std::array own{address("11.0.0.1"), address("2a00::1")};
  for (const char* text : {"11.0.0.1", "::ffff:11.0.0.1", "64:ff9b::11.0.0.1", "2a00::1"}) {
    CHECK(why_refused(address(text), own) == "an address of this node");
  }
  CHECK_FALSE(why_refused(address("11.0.0.2"), own));
}

}  // namespace
}  // namespace space::policy
