#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "guest/protocol/files.hpp"
#include "server/runtime/commands.hpp"
#include "support/base/json.hpp"

// What a guest says, in the SDK's messages. Whatever it says, the SDK can read the result.
namespace space::server::e2b {

// For a link, `type` is that of what it leads to.
Json entry_json(const guest::FileInfo& file, uint8_t type);
// Nothing for one that the SDK has no name for. Throws "too_many_watches" once events have been lost.
std::optional<Json> file_event_json(const guest::FileEvent& event);

// Turns a command's output into data events. The SDK decodes each alone, so none ends inside a UTF-8 character.
class OutputEvents {
 public:
  explicit OutputEvents(bool terminal) : terminal_(terminal) {}

  std::vector<Json> of(const OutputPage& page);

 private:
  Json event_of(uint8_t stream, std::string_view bytes) const;

  bool terminal_;
  std::array<std::string, 2> held_;  // of stdout and stderr
};

// `signal` ended the command, or is 0.
Json end_event(const guest::Exit& exit, uint8_t signal);

}  // namespace space::server::e2b
