// A stream stores no rows: only its source and an offset between two versions. Reading it gives the
// changes from there to the reading transaction's start, and DML that reads it moves the offset in
// the same commit as its own writes. That alone makes delivery exactly-once.
#pragma once

#include <vector>

#include "catalog/object.h"

namespace freshet {

class Engine;
class StatementRun;

void RegisterStreams(Engine& engine);

// The tables whose changes a stream lists.
std::vector<ObjectId> TablesOfStream(const Object& stream);

// The stream that the argument of SYSTEM$STREAM_HAS_DATA names. Throws if there is none.
ObjectPtr GetStream(std::string_view name, const StatementRun& run);

inline constexpr const char* kStreamHasData = "system$stream_has_data";

}  // namespace freshet
