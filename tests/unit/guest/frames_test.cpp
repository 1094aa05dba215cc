#include "guest/protocol/frames.hpp"

#include <random>

#include "guest/protocol/messages.hpp"
#include "tests/kit/catch.hpp"

namespace space::guest {
namespace {

using Messages = std::vector<Message>;

std::string connection_of(const Messages& messages) {
  FrameWriter writer;
  writer.restart();
  for (const Message& message : messages) writer.add(message.kind, message.stream, message.body);
  return std::string(writer.unsent());
}

Messages read_in_pieces(std::string_view bytes, size_t piece) {
  FrameReader reader;
  Messages messages;
  for (size_t offset = 0; offset < bytes.size(); offset += piece) {
    reader.feed(bytes.substr(offset, piece));
    while (std::optional<Message> message = reader.next()) messages.push_back(*message);
  }
  return messages;
}

// One body holds a whole connection, as a copy of a capture would.
Messages awkward_messages() {
  return {{Kind::kHello, 0, "hello"},
          {Kind::kCall, 1, ""},
          {Kind::kReply, 2, connection_of({{Kind::kCall, 9, "inner"}}) + std::string(kMarker)},
          {Kind::kFailure, 0xffffffff, std::string(20, '\0') + std::string(kMarker.substr(0, 15))}};
}

TEST_CASE("messages arrive whole in pieces of any size, even when they hold the marker") {
  const std::string bytes = connection_of(awkward_messages());
  CHECK(bytes.rfind(kMarker) == 0);
  for (size_t piece = 1; piece <= bytes.size(); ++piece) REQUIRE(read_in_pieces(bytes, piece) == awkward_messages());
}

TEST_CASE("a connection cut at any byte yields only whole messages, and the next one is understood") {
  const Messages first = awkward_messages();
  const Message fresh{Kind::kHello, 0, "again"};
  const std::string bytes = connection_of(first);
  for (size_t cut = 0; cut <= bytes.size(); ++cut) {
    Messages expected;
    for (const Message& message : first) {
      expected.push_back(message);
      if (connection_of(expected).size() <= cut) continue;
      expected.pop_back();
      break;
    }
    expected.push_back(fresh);
    // A connection in between may itself be cut within its marker.
    for (const size_t stub : {0, 1, 7, 15}) {
      const std::string stream = bytes.substr(0, cut) + std::string(kMarker.substr(0, stub)) + connection_of({fresh});
      CAPTURE(cut, stub);
      REQUIRE(read_in_pieces(stream, 1) == expected);
      REQUIRE(read_in_pieces(stream, stream.size()) == expected);
    }
  }
}

TEST_CASE("the largest message passes, and one byte more puts the reader out of step") {
  const Messages largest{{Kind::kReply, 1, std::string(kMaxMessage, 'x')}};
  CHECK((read_in_pieces(connection_of(largest), 4096) == largest));

  FrameReader reader;
  reader.feed(connection_of({{Kind::kReply, 1, std::string(kMaxMessage + 1, 'x')}}));
  CHECK_FALSE(reader.next());
  CHECK_FALSE(reader.in_step());
}

TEST_CASE("a reader finds its place after any damage") {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  const Message fresh{Kind::kHello, 0, "again"};
  for (int round = 0; round < 2000; ++round) {
    std::string bytes = connection_of(awkward_messages());
    for (int change = 0; change < 3; ++change) bytes[random() % bytes.size()] = static_cast<char>(random());
    CAPTURE(round);
    REQUIRE(read_in_pieces(bytes + connection_of({fresh}), 1 + (random() % 64)).back() == fresh);
  }
}

TEST_CASE("the bytes of a call never change, since old daemons read them") {
  const std::string expected(
      "\x04\0\0\0kill"
      "\x04\0\0\0\x01\x02\0\0"
      "\x06\0\0\0"
      "\x02\0\0\0p1",
      26);
  CHECK(encode(Call{"kill", 0x201, encode(Kill{"p1"})}) == expected);
  CHECK(connection_of({{Kind::kCall, 7, "ab"}}) == std::string("\xf5\xc0space\xff\xc1start\xfe\xf8"
                                                               "\x03\x07\0\0\0\x02\0\0\0"
                                                               "ab\0",
                                                               28));
}

TEST_CASE("a message keeps any bytes, and may have fewer or more fields than its reader knows") {
  const Start start{.id = "p", .argv = {"", std::string("\xff\0", 2)}, .terminal = TerminalSize{50, 132}};
  const std::optional<Start> same = decode<Start>(encode(start));
  REQUIRE(same);
  CHECK(same->argv == start.argv);
  CHECK(same->terminal == start.terminal);

  CHECK(decode<Kill>(encode(start))->id == "p");
  CHECK(decode<Start>(encode(Kill{"p"}))->lease_ms == Start{}.lease_ms);
}

TEST_CASE("a message with a wrong length is refused") {
  const std::string bytes = encode(Output{"out", "err", Exit{3}});
  CHECK_FALSE(decode<Output>(bytes.substr(0, bytes.size() - 1)));
  CHECK_FALSE(decode<Output>("\xff\xff\xff\xff"));
  CHECK_FALSE(decode<InputState>(bytes));
}

}  // namespace
}  // namespace space::guest
