#pragma once

#include <stop_token>
#include <string>

#include "server/api/routes.hpp"
#include "server/e2b/keys.hpp"
#include "server/runtime/sandboxes.hpp"
#include "server/runtime/turns.hpp"

namespace space::server::e2b {

// No resolver answers for it.
constexpr const char* kNoDomain = "sandboxes.invalid";

// What the face's routes share. It must not outlive the services, and any thread may use it.
struct Context {
  // `stop` fires when a server that is shutting down gives up on the calls under way.
  Context(const Services& given, Turns& turns, std::stop_token stop);

  Databases& databases() const { return *services.databases; }
  Nodes& nodes() const { return *services.nodes; }
  Sandboxes sandboxes() const { return {databases(), nodes()}; }

  Services services;
  Turns* requests;  // shared with the native API
  std::stop_token give_up;
  Keys keys;
  std::string domain;  // never empty, or the SDK would take E2B's own
};

}  // namespace space::server::e2b
