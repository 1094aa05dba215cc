#pragma once

#include <exception>
#include <tuple>
#include <utility>

// After <utility>, which Boost 1.74 uses and does not include.
#include <boost/asio/awaitable.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "support/base/log.hpp"

// One thread runs the whole gateway, so nothing in it is locked. Each task holds a shared_ptr to what it works on, and
// is ended by closing the socket that it waits for.
namespace space::gateway {

namespace asio = boost::asio;
using Executor = asio::any_io_executor;
using Socket = asio::ip::tcp::socket;
using Descriptor = asio::posix::stream_descriptor;
using Timer = asio::steady_timer;
using ErrorCode = boost::system::error_code;
template <typename Result = void>
using Task = asio::awaitable<Result>;

// `co_await socket.async_wait(what, into(error))`: a peer's failures are values, not exceptions.
inline auto into(ErrorCode& error) { return asio::redirect_error(asio::use_awaitable, error); }

// These two fail only on a socket that is already closed, or whose peer has gone.
template <typename AnySocket>
void close_quietly(AnySocket& socket) {
  ErrorCode ignored;
  std::ignore = socket.close(ignored);
}

template <typename Option>
void set_quietly(Socket& socket, const Option& option) {
  ErrorCode ignored;
  std::ignore = socket.set_option(option, ignored);
}

// Runs a task beside the others. What it throws ends it alone.
void start(const Executor& executor, Task<> task);

}  // namespace space::gateway
