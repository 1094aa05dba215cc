#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace space::gateway {

constexpr char kTlsHandshakeByte = 22;
constexpr size_t kMaxTlsHello = 64 * 1024;
// A fatal "access denied" alert.
constexpr std::string_view kTlsRefusal{"\x15\x03\x03\x00\x02\x02\x31", 7};

struct TlsHello {
  std::string host;                    // canonical
  std::string refusal;                 // why there is none
  std::vector<std::string> protocols;  // that it offers by ALPN
  bool encrypted = false;              // it holds an encrypted hello, or a decoy of one
};

// Finds the server's name in a client's hello, however that is cut into records and reads.
class TlsHelloReader {
 public:
  // Loads OpenSSL's settings and modules, which a confined process cannot.
  static void prepare();

  TlsHelloReader();
  ~TlsHelloReader();

  // Takes the next bytes. Nothing while it needs more.
  std::optional<TlsHello> feed(std::string_view bytes);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace space::gateway
