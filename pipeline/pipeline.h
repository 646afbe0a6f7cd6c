#pragma once

#include <memory>

namespace freshet {

class Engine;

// Streams, tasks and dynamic tables, and the scheduler that drives them.
class Pipeline {
 public:
  // Registers their statements and functions. The engine must outlive this object.
  explicit Pipeline(Engine& engine);
  // Stops the background work, and rolls back what it was doing. No session may be left.
  ~Pipeline();

  // Starts the background work, and catches up with what was missed.
  void Start();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace freshet
