#include "support/http/duplex.hpp"

#include <array>
#include <exception>
#include <memory>
#include <thread>

namespace space::http {
namespace {

void copy(Duplex& from, Duplex& to) {
  try {
    // Left unwritten, so that a quiet connection takes no pages for it.
    const auto buffer = std::make_unique_for_overwrite<std::array<char, 256 << 10>>();
    while (const size_t count = from.read_some(*buffer)) to.write({buffer->data(), count});
    to.end_writing();
  } catch (const std::exception&) {
    from.close();
    to.close();
  }
}

}  // namespace

void splice(Duplex& one, Duplex& other, const std::stop_token& stop) {
  const auto close_both = [&] {
    one.close();
    other.close();
  };
  const std::stop_callback on_stop(stop, close_both);
  try {
    const std::jthread back([&] { copy(other, one); });
    copy(one, other);
  } catch (const std::exception&) {
    // No thread could start.
    close_both();
  }
}

}  // namespace space::http
