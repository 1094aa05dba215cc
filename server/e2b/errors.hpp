#pragma once

#include "support/base/error.hpp"
#include "support/http/server.hpp"

// Errors in the shapes, and under the statuses, that the SDK turns into its own exceptions.
namespace space::server::e2b {

// These two are {"code": STATUS, "message"}.
http::Refusal control_refusal(const Error& error);
// A sandbox that has ended or is paused gives 502, and nothing else does.
http::Refusal sandbox_refusal(const Error& error);
// {"code": NAME, "message"}, as Connect RPC has it.
http::Refusal rpc_refusal(const Error& error);

}  // namespace space::server::e2b
