#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "planner/binder/binder.h"
#include "planner/changes/incremental_plan.h"
#include "session/remote.h"
#include "session/result.h"
#include "types/time_settings.h"

namespace freshet {

class Engine;

// A dynamic table's query, bound by name against one catalog. It is immutable, and serves every
// refresh for as long as its dependencies hold.
struct Definition {
  ObjectPtr table;
  // Every relation that the query reads, with the qualified name that it had.
  std::vector<std::pair<ObjectPtr, std::string>> reads;
  std::set<ObjectId> scanned;  // The tables and dynamic tables among them that the plan scans.
  Fields fields;               // The columns that the table should have.
  TimeSettings time_settings;
  std::optional<Obstacle> obstacle;
  PlanPtr query;
  RemoteQueryPtr remote;  // Null unless its warehouse is another engine.
  IncrementalPlan plan;
  ExprPtr frozen;  // Over the last stage's columns, and never NULL. Null without a region.
  ColumnPool columns;
  std::string fingerprint;
  std::vector<ExprPtr> clock_calls;

  // The expression with the clock read at a moment.
  ExprPtr AtMoment(const ExprPtr& expr, Micros moment) const;
  bool ClockDiffers(Micros a, Micros b) const;
};
using DefinitionPtr = std::shared_ptr<const Definition>;

// `query` is the parsed form of the table's text, if the caller has it, so that errors point there.
// Even if it throws, `record` gets what it has relied on.
DefinitionPtr BindDefinition(const ObjectPtr& table, const Catalog& catalog, Engine& engine,
                             ast::QueryPtr query = nullptr, Dependencies* record = nullptr);

// A dynamic table's rows, and then the columns that tell whether each is frozen.
BoundQuery BindRows(const ObjectPtr& table, Binding& binding);

// Whether stored values of one type can be read as the other, as when only a length differs.
bool StoresAlike(Type a, Type b);
// The table with these columns. One that keeps its name, and stores alike, keeps its values too.
Object WithFields(Object table, const Fields& fields);
bool HasFields(const Object& table, const Fields& fields);

}  // namespace freshet
