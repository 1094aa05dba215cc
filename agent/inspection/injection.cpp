#include "agent/inspection/injection.hpp"

#include <algorithm>
#include <utility>

#include "agent/inspection/escapes.hpp"
#include "agent/inspection/vetting.hpp"
#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"

namespace space::inspection {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kMaxPartHead = 1024;

std::string formatted(std::string_view format, std::string_view value) {
  constexpr std::string_view kSlot = "{secret}";
  std::string text;
  for (size_t slot = format.find(kSlot); slot != kNowhere; slot = format.find(kSlot)) {
    text.append(format.substr(0, slot)).append(value);
    format.remove_prefix(slot + kSlot.size());
  }
  return text.append(format);
}

// In any other character set the server would read another text than the secret, and its echo would not be masked.
bool is_utf8(std::string_view headers) {
  const std::string lower = to_lower(headers);
  for (size_t at = lower.find("charset"); at != kNowhere; at = lower.find("charset", at + 1)) {
    const std::string_view rest = std::string_view(lower).substr(at);
    if (!rest.starts_with("charset=utf-8") && !rest.starts_with("charset=\"utf-8\"")) return false;
  }
  return true;
}

void find_in_url_encoded(std::string_view body, std::string_view placeholder, std::vector<size_t>& places) {
  for (const std::string_view field : split(body, '&')) {
    const size_t equals = field.find('=');
    if (equals != kNowhere && field.substr(equals + 1) == placeholder) {
      places.push_back(field.data() - body.data() + equals + 1);
    }
  }
}

void find_in_json(std::string_view body, std::string_view placeholder, std::vector<size_t>& places) {
  for (size_t open = body.find('"'); open != kNowhere;) {
    size_t close = open + 1;
    while (close < body.size() && body[close] != '"') close += body[close] == '\\' ? 2 : 1;
    if (close >= body.size()) return;
    const size_t next = body.find_first_not_of(" \t\r\n", close + 1);
    const bool is_key = next != kNowhere && body[next] == ':';
    if (!is_key && body.substr(open + 1, close - open - 1) == placeholder) places.push_back(open + 1);
    open = body.find('"', close + 1);
  }
}

void find_in_multipart(std::string_view body, std::string_view placeholder, std::vector<size_t>& places) {
  const std::string delimiter = "\r\n" + std::string(body.substr(0, std::min(body.find("\r\n"), kMaxPartHead)));
  if (!delimiter.starts_with("\r\n--")) return;
  const std::string ending = "\r\n\r\n" + std::string(placeholder);
  size_t start = delimiter.size() - 2;
  for (size_t end = body.find(delimiter, start); end != kNowhere; end = body.find(delimiter, start)) {
    const std::string_view part = body.substr(start, end - start);
    start = end + delimiter.size();
    if (!part.ends_with(ending) || part.find("\r\n\r\n") != part.size() - ending.size()) continue;
    const std::string head = to_lower(part.substr(0, part.size() - ending.size()));
    const auto has = [&](std::string_view word) { return head.find(word) != kNowhere; };
    if (is_utf8(head) && !has("filename") && !has("base64") && !has("quoted-printable")) {
      places.push_back(end - placeholder.size());
    }
  }
}

}  // namespace

bool is_sendable(std::string_view value) {
  return !trim(value).empty() &&
         std::ranges::none_of(value, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; });
}

std::string basic_token(std::string_view user, std::string_view value) {
  return crypto::to_base64(std::string(user).append(":").append(value));
}

void put_in_header(HttpHead& request, const wire::Grant& grant, policy::CredentialForm form) {
  const std::string& value = grant.value.secret.reveal();
  HttpField field = form == policy::CredentialForm::kBasic
                        ? HttpField{"Authorization", "Basic " + basic_token(grant.use.user, value)}
                        : HttpField{grant.use.header, std::string(trim(formatted(grant.use.format, value)))};
  std::erase_if(request.fields, [&](const HttpField& own) { return is_alias(own.name, field.name); });
  request.fields.push_back(std::move(field));
}

std::optional<FormType> form_type_of(const HttpHead& request) {
  const std::string type = media_type(request);
  if (type.empty() || !request.has_body || request.find("content-encoding") != nullptr) return std::nullopt;
  if (!is_utf8(*request.find("content-type"))) return std::nullopt;
  if (type == "application/x-www-form-urlencoded") return FormType::kUrlEncoded;
  if (type == "application/json" || type.ends_with("+json")) return FormType::kJson;
  if (type == "multipart/form-data") return FormType::kMultipart;
  return std::nullopt;
}

std::vector<size_t> find_placeholders(std::string_view body, FormType type, std::string_view placeholder) {
  std::vector<size_t> places;
  if (placeholder.empty()) return places;
  if (type == FormType::kUrlEncoded) find_in_url_encoded(body, placeholder, places);
  if (type == FormType::kJson) find_in_json(body, placeholder, places);
  if (type == FormType::kMultipart) find_in_multipart(body, placeholder, places);
  return places;
}

void put_in_form(std::string& body, FormType type, const std::vector<size_t>& places, const wire::Grant& grant) {
  std::string value = grant.value.secret.reveal();
  if (type == FormType::kUrlEncoded) value = percent_encoded(value);
  if (type == FormType::kJson) value = json_escaped(value);
  for (auto place = places.rbegin(); place != places.rend(); ++place) {
    body.replace(*place, grant.use.placeholder.size(), value);
  }
}

}  // namespace space::inspection
