#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/inspection/http_message.hpp"
#include "agent/wire/terms.hpp"

// How a credential's value enters a request. Whether it may is the caller's to decide.
namespace space::inspection {

// Whether a value can be sent, and masked: it is not blank, and has no control character.
bool is_sendable(std::string_view value);

// What follows "Basic ".
std::string basic_token(std::string_view user, std::string_view value);

// Replaces the guest's own copies of the header.
void put_in_header(HttpHead& request, const wire::Grant& grant, policy::CredentialForm form);

enum class FormType { kUrlEncoded, kJson, kMultipart };

// Nothing unless the request's body is a form whose text can be read as it is.
std::optional<FormType> form_type_of(const HttpHead& request);

// Where the placeholder is the whole value of a field. Next to other text, the server could decode the two together
// into something that is not masked.
std::vector<size_t> find_placeholders(std::string_view body, FormType type, std::string_view placeholder);

// `places` are those that find_placeholders() gave.
void put_in_form(std::string& body, FormType type, const std::vector<size_t>& places, const wire::Grant& grant);

}  // namespace space::inspection
