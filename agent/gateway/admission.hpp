#pragma once

#include <optional>
#include <string>
#include <variant>

#include "agent/gateway/connection.hpp"
#include "agent/inspection/inspection.hpp"

namespace space::gateway {

// Decides on the requests of one connection, in HTTP/1 and HTTP/2 alike, and records the decisions.
class Admission {
 public:
  // For plain HTTP.
  explicit Admission(Connection& connection) : connection_(connection) {}
  // For TLS that is ended, on the connection's route. With an obstacle, or a route that is refused, there is no server.
  Admission(Connection& connection, std::optional<Obstacle> obstacle);
  Admission(const Admission&) = delete;
  Admission& operator=(const Admission&) = delete;
  // Records why there was no server, if no request came to be told.
  ~Admission();

  std::variant<inspection::Exchange, Refusal> admit(inspection::HttpHead& request, bool http2);
  // Comes right before the request is sent.
  std::optional<Refusal> record_use(const inspection::Exchange& exchange);
  void record(const Refusal& refusal);
  // That a change of terms has ended it.
  void record_end(const inspection::Exchange& exchange);

  // For what cannot be read as a request.
  Refusal malformed(inspection::HttpRefusal response) const;

 private:
  Connection& connection_;
  std::string server_name_;  // empty without TLS
  std::optional<Obstacle> obstacle_;
  std::optional<policy::Event> untold_;
};

}  // namespace space::gateway
