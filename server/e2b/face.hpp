#pragma once

#include <stop_token>

#include "server/api/routes.hpp"
#include "server/api/server.hpp"

namespace space::server::e2b {

// The routes that E2B's SDK calls, for ServerOptions::second_face. It adds its chores to `api`.
Face make_face(Routes& api, Turns& requests, std::stop_token give_up);

}  // namespace space::server::e2b
