#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace freshet {

class Engine;

// Accepts PostgreSQL clients on a TCP port.
//
// One event loop accepts, and watches for signals and for clients that hang up. Each connection has
// a thread of its own that reads, runs and answers, so a small statement is never handed between
// threads, and one that waits for a lock or a slow client holds up no other.
class Listener {
 public:
  // Takes the port, and from now on catches SIGTERM and SIGINT. Clients are refused until Run().
  // Port 0 is any free one. Throws a SqlError whose message suits a log line.
  Listener(const std::string& address, uint16_t port);
  ~Listener();

  // Serves until one of those signals comes. Then it ends all sessions, and waits for them.
  void Run(Engine& engine);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
