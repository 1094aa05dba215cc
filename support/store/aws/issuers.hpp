#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "support/store/aws/environment.hpp"
#include "support/store/aws/signature.hpp"

// The servers that hand out credentials for a while. Each call throws as a CredentialSource does.
namespace space::aws {

struct Role {
  std::string arn;
  std::string session_name;  // these two may be empty
  std::string external_id;
};

// STS is asked in `region`, or at AWS_ENDPOINT_URL_STS.
Credentials assume_role(const Environment& environment, const std::string& region, const Role& role,
                        const Credentials& caller, const std::stop_token& stop);
Credentials assume_role_with_token(const Environment& environment, const std::string& region, const Role& role,
                                   const std::string& token_file, const std::stop_token& stop);

// Of ECS or EKS. Nothing if no variable names it.
std::optional<Credentials> ask_container_endpoint(const Environment& environment, const std::stop_token& stop);
// Version 2 alone. Nothing if it is turned off.
std::optional<Credentials> ask_instance_metadata(const Environment& environment, const std::stop_token& stop);

// Whether a container's token may go to this origin: over TLS, or to the machine's own addresses. Pure.
bool may_serve_containers(const std::string& origin);

}  // namespace space::aws
