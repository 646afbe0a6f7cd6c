#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace freshet {

// The bytes to and from one client. Both calls block, and only the connection's thread makes them.
class Transport {
 public:
  virtual ~Transport() = default;

  // Returns how many bytes it read: at least one, or 0 once the client has gone.
  virtual size_t ReadSome(std::span<char> buffer) = 0;
  // Returns false if the client has gone.
  virtual bool WriteAll(std::string_view bytes) = 0;
};

}  // namespace freshet
