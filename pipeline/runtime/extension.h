#pragma once

#include <functional>
#include <optional>
#include <string>

#include "catalog/catalog.h"

namespace freshet {

// Something that is wrong, and that fails no query.
struct Problem {
  ObjectId object = 0;
  const char* code = "";
  std::string detail;
  std::string hint;  // What to do: SQL where it can be.
};

// Background work that a later layer adds to the pipeline. Its jobs have ended by the time that it
// is destroyed. Safe to call from any thread.
class Extension {
 public:
  // One SYSTEM$FLUSH.
  struct Flush {
    std::function<bool(ObjectId)> covers;
    std::function<void(const Object& step)> check_patience;  // Throws to end it.
  };

  virtual ~Extension() = default;

  // Also once at the start. It must be quick.
  virtual void OnCatalogChange() = 0;

  // A flush first has changes brought in, then waits for the pipeline, and then has them sent out.
  virtual void BringIn(const Flush& flush) = 0;
  virtual void SendOut(const Flush& flush) = 0;

  virtual std::optional<Problem> ProblemOf(const Object& object, const Catalog& catalog) const = 0;
};

}  // namespace freshet
