#include "support/keys/envelope.hpp"

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::keys {

Envelope Envelope::parse(std::string_view text) {
  try {
    const Json json = Json::parse(text);
    if (json["format"].as_integer() > kFormat) {
      throw Error("newer_format", "a newer release of space has stored this data key", "upgrade space");
    }
    auto envelope = from_json<Envelope>(json);
    // Whoever can write to the store has written it.
    for (std::string* shown : {&envelope.id, &envelope.service, &envelope.key, &envelope.version}) {
      *shown = printable(*shown);
    }
    if (!envelope.id.empty() && !envelope.wrapped.empty()) return envelope;
  } catch (const Error& error) {
    if (error.code() != "bad_json") throw;
  }
  throw Error("key_damaged", "a stored data key is damaged", "restore it from a copy");
}

std::string Envelope::text() const { return to_json(*this).dump() + '\n'; }

}  // namespace space::keys
