#include <string>
#include <vector>

#include "guest/protocol/commands.hpp"
#include "guest/protocol/frames.hpp"
#include "guest/protocol/lifecycle.hpp"
#include "guest/protocol/messages.hpp"
#include "tests/fuzz/decoding.hpp"
#include "tests/fuzz/fuzz.hpp"

// An input is a byte for the size of each read, and what a guest sends after the marker.
namespace space::fuzz {
namespace {

using guest::Message;

std::vector<Message> read_messages(std::string_view input, size_t step) {
  std::vector<Message> messages;
  guest::FrameReader reader;
  while (!input.empty()) {
    reader.feed(take_piece(input, step));
    while (auto message = reader.next()) messages.push_back(std::move(*message));
  }
  return messages;
}

}  // namespace

void check(std::string_view input) {
  const size_t step = 1 + take_byte(input);
  const std::string stream = std::string(guest::kMarker).append(input);
  const std::vector<Message> messages = read_messages(stream, SIZE_MAX);
  PROPERTY(read_messages(stream, step) == messages);
  for (const Message& message : messages) {
    PROPERTY(message.kind != guest::Kind::kPart && message.body.size() <= guest::kMaxMessage);
    check_decoding<guest::Hello>(message.body);
    check_decoding<guest::Failure>(message.body);
    check_decoding<guest::Output>(message.body);
    check_decoding<guest::InputState>(message.body);
    check_decoding<guest::FreezeState>(message.body);
    check_decoding<guest::Thawed>(message.body);
    check_decoding<guest::Activity>(message.body);
    check_decoding<guest::Page>(message.body, &guest::Page::pieces);
    check_decoding<guest::ProcessList>(message.body, &guest::ProcessList::processes);
    check_decoding<guest::Spawn>(message.body);
    check_decoding<guest::Call>(message.body);
    check_decoding<guest::Start>(message.body);
  }

  // Whatever came before, a new connection carries any bytes whole, and nothing else.
  guest::FrameWriter writer;
  writer.restart();
  writer.add(guest::Kind::kReply, 7, stream);
  std::vector<Message> expected = messages;
  expected.push_back({guest::Kind::kReply, 7, stream});
  PROPERTY(read_messages(stream + std::string(writer.unsent()), step) == expected);
}

}  // namespace space::fuzz
