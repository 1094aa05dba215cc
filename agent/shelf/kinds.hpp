#pragma once

#include <memory>
#include <string>

#include "agent/shelf/shelves.hpp"

namespace space::agent {

std::shared_ptr<Resource> make_key(Shelves& shelves, const std::string& fleet, const std::string& id);
std::shared_ptr<Resource> make_store(Shelves& shelves, const std::string& fleet, const std::string& id);

}  // namespace space::agent
