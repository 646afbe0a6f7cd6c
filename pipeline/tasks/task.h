// What a task keeps among its properties, and the graph that those make.
#pragma once

#include <optional>
#include <vector>

#include "catalog/catalog.h"

namespace freshet {

class StatementRun;

inline constexpr const char* kParents = "after";
// In the dialect of the body.
inline constexpr const char* kCondition = "condition";
// Present while the task is started: when its schedule began to count.
inline constexpr const char* kResumedOn = "resumed_on";

bool SetTaskOption(const ast::Option& option, Object& task, StatementRun& run);

std::vector<ObjectId> ParentsOf(const Object& task);
bool IsRoot(const Object& task);
bool IsStarted(const Object& task);
// A started root that runs whenever its condition holds.
bool IsTriggered(const Object& task);
void Resume(Object& task, Micros now);
void Suspend(Object& task, std::string_view reason, Micros now);

// The first moment of a started task's schedule after a time, and the last one at or before it.
std::optional<Micros> NextMoment(const Object& task, Micros after);
std::optional<Micros> LastMoment(const Object& task, Micros through);

// The task and all that follows it, parents first.
std::vector<ObjectPtr> GraphOf(const ObjectPtr& root, const Catalog& catalog);

}  // namespace freshet
