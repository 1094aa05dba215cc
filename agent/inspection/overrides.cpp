#include "agent/inspection/overrides.hpp"

#include <algorithm>
#include <array>

#include "agent/inspection/escapes.hpp"
#include "agent/inspection/vetting.hpp"

namespace space::inspection {
namespace {

using namespace std::string_view_literals;

constexpr std::array kMethodOverrides{"x-http-method-override"sv, "x-http-method"sv, "x-method-override"sv};
constexpr std::array kPathOverrides{"x-original-url"sv, "x-original-uri"sv,  "x-rewrite-url"sv,
                                    "x-override-url"sv, "x-forwarded-uri"sv, "x-forwarded-prefix"sv};
// Longer than "_method" with every letter escaped.
constexpr size_t kMaxName = 64;

// PHP reads ".method" as "_method", and a name up to its first bracket or NUL.
bool names_method(std::string_view name) { return is_alias(name.substr(0, name.find_first_of("[]\0"sv)), "_method"); }

std::optional<std::string_view> find_among(const HttpHead& request, std::span<const std::string_view> names) {
  for (const HttpField& field : request.fields) {
    if (std::ranges::any_of(names, [&](std::string_view name) { return is_alias(field.name, name); }))
      return field.name;
  }
  return std::nullopt;
}

}  // namespace

Stakes stakes_of(std::span<const policy::Policy> policies, std::string_view host, uint16_t port) {
  Stakes stakes;
  const auto add = [&](const policy::Rule& rule) {
    if (rule.methods.empty() && rule.paths.empty() && rule.credential.empty()) return;
    if (!rule.host.matches(host) || (!rule.ports.empty() && !std::ranges::binary_search(rule.ports, port))) return;
    stakes.methods |= !rule.methods.empty();
    stakes.paths |= !rule.paths.empty();
    stakes.credential |= !rule.credential.empty();
  };
  for (const policy::Policy& policy : policies) {
    std::ranges::for_each(policy.allow, add);
    std::ranges::for_each(policy.deny, add);
  }
  return stakes;
}

std::optional<std::string_view> find_override(const HttpHead& request, Stakes stakes) {
  // With a credential, the override could be to TRACE.
  if (stakes.methods || stakes.credential) {
    if (const auto name = find_among(request, kMethodOverrides)) return name;
  }
  if (const size_t query = request.target.find('?'); stakes.methods && query != std::string::npos) {
    MethodFieldWatch watch(MethodFieldWatch::Format::kUrlEncoded);
    if (watch.finds_it_in(std::string_view(request.target).substr(query + 1))) return "_method";
  }
  return stakes.paths ? find_among(request, kPathOverrides) : std::nullopt;
}

std::optional<MethodFieldWatch> MethodFieldWatch::of(const HttpHead& request) {
  if (!request.has_body || request.method != "POST") return std::nullopt;
  const std::string type = media_type(request);
  if (type.empty() || type == "application/x-www-form-urlencoded") return MethodFieldWatch(Format::kUrlEncoded);
  if (type.starts_with("multipart/")) return MethodFieldWatch(Format::kMultipart);
  if (type.ends_with("/json") || type.ends_with("+json")) return MethodFieldWatch(Format::kJson);
  return std::nullopt;
}

bool MethodFieldWatch::finds_it_in(std::string_view piece) {
  return std::ranges::any_of(piece, [&](char byte) {
    if (format_ == Format::kUrlEncoded) return step_url_encoded(byte);
    return format_ == Format::kMultipart ? step_multipart(byte) : step_json(byte);
  });
}

bool MethodFieldWatch::step_url_encoded(char byte) {
  if (byte == '&' || byte == ';') {
    inside_ = false;
    name_.clear();
  } else if (!inside_ && byte == '=') {
    inside_ = true;
    return names_method(unescape(name_, Escaping::kPercent).text);
  } else if (!inside_ && name_.size() < kMaxName) {
    name_ += byte;
    // Frameworks skip these before a name.
    for (const std::string_view skipped : {" ", "+", "[", "]", "%20", "%5b", "%5d"}) {
      if (equals_in_any_case(name_, skipped)) name_.clear();
    }
  }
  return false;
}

// Parsers differ on quoting and on where a part begins, so this looks at all that resembles a part's headers.
bool MethodFieldWatch::step_multipart(char byte) {
  if (byte == '"' || byte == '\'' || byte == '\\' || byte == ' ' || byte == '\t') return false;
  if (name_.size() == 2 * kMaxName) name_.erase(0, kMaxName);
  name_ += byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
  if (byte == ':' && (name_.ends_with("content-disposition:") || name_.ends_with("content-id:"))) inside_ = true;
  if (!inside_) return false;
  if (name_.ends_with("\r\n\r\n")) inside_ = false;
  if (byte != '\r' && byte != '\n' && byte != ';' && byte != '[') return false;
  const std::string_view before = std::string_view(name_).substr(0, name_.size() - 1);
  const size_t start = before.find_last_of("=:");
  if (start == std::string_view::npos) return false;
  std::string_view value = before.substr(start + 1);
  if (value.starts_with("utf-8")) value.remove_prefix(5);
  return names_method(unescape(value, Escaping::kPercent).text);
}

bool MethodFieldWatch::step_json(char byte) {
  if (inside_) {
    inside_ = escaped_ || byte != '"';
    escaped_ = !escaped_ && byte == '\\';
    if (inside_ && name_.size() < kMaxName) name_ += byte;
  } else if (byte == '"') {
    inside_ = true;
    name_.clear();
  } else if (byte == '{' || byte == '[') {
    ++depth_;
  } else if (byte == '}' || byte == ']') {
    --depth_;
  } else if (byte == ':' && depth_ == 1) {
    return unescape(name_, Escaping::kBackslash).text == "_method";
  }
  return false;
}

}  // namespace space::inspection
