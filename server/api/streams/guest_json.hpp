#pragma once

#include <string>

#include "guest/protocol/commands.hpp"
#include "guest/protocol/files.hpp"
#include "server/runtime/commands.hpp"
#include "support/base/json.hpp"

// What a guest says, in the API's forms. Whatever it says, the result fits the API's schemas.
namespace space::server {

// Ends the id of an `exit` event.
constexpr std::string_view kEndMark = "-end";

Json exit_json(const guest::Exit& exit);
Json command_json(const guest::ProcessInfo& process);
// As server-sent events. Each one's id is the offset after it.
std::string output_events(const OutputPage& page);

Json file_json(const guest::FileInfo& file);
// Throws "bad_guest".
std::string file_event(const guest::FileEvent& event);

}  // namespace space::server
