#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "server/e2b/wire/body.hpp"

namespace space::server::e2b {

struct FormPart {
  std::string name;
  std::string file_name;  // with its folders
};

// Reads multipart/form-data as it comes, and holds little of it. Calls throw "bad_request".
class FormReader {
 public:
  FormReader(std::string_view content_type, Body body);

  // Passes over the rest of the last one. Nothing at the end.
  std::optional<FormPart> next();
  // The part's next bytes. 0 only once its end has been seen, so a part that was cut short never passes for whole.
  size_t read(std::span<char> buffer);

 private:
  void fill();
  std::string take_line();

  Body body_;
  std::string delimiter_;
  std::string unread_ = "\r\n";  // so that the first delimiter looks like the others
};

}  // namespace space::server::e2b
