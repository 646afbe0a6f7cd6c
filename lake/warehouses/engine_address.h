#pragma once

#include <string>

namespace freshet {

// Where a warehouse's engine listens, and how Freshet logs in there.
struct EngineAddress {
  std::string endpoint;  // scheme://host:port, which --allow-host lists.
  std::string catalog;   // The engine's name for Freshet's REST catalog.
  std::string user;
  std::string password;  // May be empty.
};

}  // namespace freshet
