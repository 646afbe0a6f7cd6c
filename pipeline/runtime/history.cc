#include "pipeline/runtime/history.h"

#include <algorithm>
#include <utility>

#include "executor/row_claims.h"
#include "functions/arguments.h"
#include "functions/operators.h"
#include "session/shown_names.h"
#include "session/statement_run.h"
#include "storage/bytes.h"
#include "types/strings.h"
#include "types/variant_builder.h"

namespace freshet {
namespace {

constexpr int64_t kMostRows = 10'000;

ObjectId TableNamed(const std::string& name, Store& store) {
  const std::string key = "history/" + name;
  Transaction transaction(store);
  if (const std::optional<std::string> stored = transaction.GetRecord(key)) {
    return ReadKeyPart(*stored, 0);
  }
  const ObjectId table = store.NewId();
  transaction.PutRecord(key, KeyPart(table));
  transaction.Commit();
  return table;
}

using Lister = std::function<std::vector<Row>(const HistoryArguments&, StatementRun&)>;

Generator<TableFunctionRows> List(TableFunctionCall call, const Fields& parameters,
                                  const Fields& columns, const Lister& list, NameCase name_case) {
  for (uint32_t input = 0; input < call.arguments.size; ++input) {
    const HistoryArguments arguments(parameters, call.arguments.GetRow(input));
    StatementRun& run = StatementRun::Of(*call.context);
    Generator<Batch> batches =
        InBatches(ToBatch(columns, WithShownNames(list(arguments, run), columns, name_case,
                                                  run.catalog(), run.session().scope())));
    while (std::optional<Batch> batch = batches.Next()) {
      TableFunctionRows rows;
      rows.input_rows.assign(batch->size, input);
      rows.rows = std::move(*batch);
      co_yield std::move(rows);
    }
  }
}

// The ends of a path that an argument may stand for.
std::vector<std::vector<std::string>> ReadingsOf(Text argument, size_t most_parts) {
  std::vector<std::vector<std::string>> readings = {{std::string(argument)}};
  try {
    std::vector<std::string> parts;
    for (const ast::Identifier& part : ParseObjectName(argument).parts) parts.push_back(part.text);
    if (parts.size() <= most_parts) readings.push_back(std::move(parts));
  } catch (const SqlError&) {
    // A bare name need not be SQL.
  }
  return readings;
}

}  // namespace

ExprPtr MakeNameTest(Text argument, const std::vector<ExprPtr>& path) {
  std::vector<ExprPtr> alternatives;
  for (const std::vector<std::string>& parts : ReadingsOf(argument, path.size())) {
    std::vector<ExprPtr> tests;
    auto column = path.end() - std::ssize(parts);
    for (const std::string& part : parts) {
      tests.push_back(MakeComparison("=", *column++, MakeConstant(Value::String(part))));
    }
    alternatives.push_back(MakeAnd(std::move(tests)));
  }
  return MakeOr(std::move(alternatives));
}

bool IsNamedBy(Text argument, const std::vector<std::string>& path) {
  return std::ranges::any_of(ReadingsOf(argument, path.size()), [&](const auto& parts) {
    return std::equal(parts.rbegin(), parts.rend(), path.rbegin(), EqualsIgnoreCase);
  });
}

Value InstantOrNull(std::optional<Micros> instant) {
  return instant ? Value::Instant(*instant) : Value::Null(TypeId::kTimestampLtz);
}

NamedValues NamesOf(const Object& object, const Catalog& catalog) {
  const std::vector<std::string> path = catalog.PathOf(object);
  return {{"name", Value::String(path[2])},
          {"schema_name", Value::String(path[1])},
          {"database_name", Value::String(path[0])},
          {"qualified_name", Value::String(catalog.QualifiedName(object))}};
}

Value ObjectOf(const NamedValues& members) {
  VariantBuilder object;
  object.BeginObject();
  for (const auto& [key, value] : members) {
    object.AddKey(key);
    object.AddValue(Vector::Constant(value, 1), 0);
  }
  object.EndObject();
  return Value::Of(TypeId::kObject, object.Finish().bytes());
}

Value ArrayOfValues(const std::vector<Value>& elements) {
  VariantBuilder array;
  array.BeginArray();
  for (const Value& element : elements) array.AddValue(Vector::Constant(element, 1), 0);
  array.EndArray();
  return Value::Of(TypeId::kArray, array.Finish().bytes());
}

Row ToRow(const Fields& fields, const NamedValues& values) {
  Row row;
  for (const Field& field : fields) {
    const auto found = values.find(field.name);
    row.push_back(found == values.end() ? Value::Null(field.type) : found->second);
  }
  return row;
}

History::History(Background& background, std::string name, Fields fields,
                 std::string_view time_column, Subject subject)
    : background_(background),
      name_(std::move(name)),
      fields_(std::move(fields)),
      time_column_(PositionOf(time_column)),
      subject_(std::move(subject)),
      table_(TableNamed(name_, background.engine().store())) {
  for (const Field& field : fields_) {
    stored_.push_back({static_cast<StoredColumnId>(stored_.size() + 1), field.type});
  }
}

void History::Append(const NamedValues& event, Transaction& transaction) {
  TableWriter writer(transaction.store(), table_, stored_);
  writer.Insert(ToBatch(fields_, {ToRow(fields_, event)}));
  transaction.Adopt({&writer, 1});
  background_.scheduler().Arm({JobName::Kind::kPurgeHistory, table_}, background_.Now() + kHour,
                              [this](Micros /*due*/) { Purge(); });
}

std::vector<Row> History::Newest(const Condition& condition, int64_t limit, StatementRun& run,
                                 std::vector<Row> unstored) const {
  ColumnPool pool;
  const PlanPtr stored = Scan(pool);
  for (Row& row : unstored) {
    row.insert(row.end(), {Value::Of(TypeId::kRowId, MakeInt128(INT64_MAX, 0)), Value()});
  }
  const PlanPtr listed =
      MakeRows(name_, {Batch::FromRows(TypesOf(stored->columns), unstored)}, stored->columns);
  const PlanPtr scan = MakePlan(op::UnionAll(), {stored, listed}, stored->columns);
  const ExprPtr time = scan->columns[time_column_].ref();
  const ExprPtr is_recent =
      MakeComparison(">=", time, MakeConstant(Value::Instant(run.now() - kKeptFor)));
  const ColumnNamed column = [&](std::string_view name) {
    return scan->columns[PositionOf(name)].ref();
  };
  const ExprPtr wanted = MakeAnd({ShownTo(run, column, time), condition(column)});
  const SortOrder descending{.descending = true};
  const op::Sort newest_first{
      {{time, descending}, {scan->columns[fields_.size()].ref(), descending}}};
  const PlanPtr sorted = MakePlan(newest_first, {MakeFilter(scan, MakeAnd({is_recent, wanted}))});
  const PlanPtr plan =
      MakeSelect(MakePlan(op::Limit{limit}, {sorted}),
                 {scan->columns.begin(), scan->columns.begin() + std::ssize(fields_)});
  Execution execution(run.engine().resources(), run.transaction(), run.context());
  const Batch found =
      execution.Collect(*execution.Open(execution.Optimize(plan)), TypesOf(plan->columns));
  std::vector<Row> rows;
  for (size_t row = 0; row < found.size; ++row) rows.push_back(found.GetRow(row));
  return rows;
}

Generator<Batch> History::All(StatementRun& run) const {
  ColumnPool pool;
  const PlanPtr scan = Scan(pool);
  const ExprPtr is_recent = MakeComparison(">=", scan->columns[time_column_].ref(),
                                           MakeConstant(Value::Instant(run.now() - kKeptFor)));
  const PlanPtr plan =
      MakeSelect(MakeFilter(scan, is_recent),
                 {scan->columns.begin(), scan->columns.begin() + std::ssize(fields_)});
  Execution execution(run.engine().resources(), run.transaction(), run.context());
  const SourcePtr rows = execution.Open(execution.Optimize(plan));
  for (size_t morsel = 0; morsel < rows->morsels(); ++morsel) {
    Generator<Batch> batches = rows->Read(morsel);
    while (std::optional<Batch> batch = batches.Next()) co_yield std::move(*batch);
  }
}

// It takes the partitions of the present, so no purge of older versions can fail it.
void History::Read(const Transaction& transaction, Span span,
                   const std::vector<std::string_view>& columns,
                   const std::function<void(const Batch&)>& visit) const {
  std::vector<StoredColumn> read;
  for (const std::string_view name : columns) read.push_back(stored_[PositionOf(name)]);
  read.push_back(RowIdColumn());
  const RowSet gained{RowSet::Kind::kGained, span.after, transaction.snapshot()->version};
  for (const PartitionScan& present : transaction.Scan(table_, RowSet::AsOf(gained.through))) {
    const Partition& partition = present.partition();
    const ColumnStats* times = partition.segment->StatsOf(stored_[time_column_].id);
    const bool is_outside =
        times != nullptr && !times->min.is_null() &&
        (times->max.Get<Micros>() < span.from || times->min.Get<Micros>() >= span.to);
    if (is_outside || !PartitionScan::MayHold(partition, gained)) continue;
    const PartitionScan scan(partition, gained);
    Generator<Batch> batches = scan.Read(read);
    while (const std::optional<Batch> batch = batches.Next()) visit(*batch);
  }
}

// Events have names and no ids, so those from before an object was made are of an earlier namesake.
ExprPtr History::ShownTo(const StatementRun& run, const ColumnNamed& column,
                         const ExprPtr& time) const {
  const Resolver resolver = run.resolver();
  if (resolver.AllowsOnAccount(privilege::kMonitorExecution)) return MakeAnd({});
  std::map<std::vector<std::string>, Micros> since;
  for (const ObjectPtr& object : resolver.All(subject_.kind)) {
    if (resolver.ShowsHistory(*object)) since[run.catalog().PathOf(*object)] = object->created_on;
  }
  std::vector<ExprPtr> arguments;
  for (const char* name : subject_.path) arguments.push_back(column(name));
  arguments.push_back(time);
  const auto test = [since = std::move(since)](const KernelCall& call) {
    VectorBuilder verdicts(TypeId::kBoolean);
    for (size_t row = 0; row < call.rows; ++row) {
      std::vector<std::string> path;
      for (const Vector& part : call.arguments.first(call.arguments.size() - 1)) {
        path.emplace_back(part.GetValue(row).Get<Text>());
      }
      const auto found = since.find(path);
      const auto at = call.arguments.back().GetValue(row).Get<Micros>();
      verdicts.AppendValue(Value::Boolean(found != since.end() && at >= found->second));
    }
    return verdicts.View();
  };
  return MakeCall({.name = "is_shown", .kernel = test}, TypeId::kBoolean, std::move(arguments));
}

PlanPtr History::Scan(ColumnPool& columns) const {
  op::Scan scan{table_, name_, {}, stored_};
  scan.stored.insert(scan.stored.end(), {RowIdColumn(), AddressColumn()});
  PlanColumns outputs;
  for (const StoredColumn& column : scan.stored) outputs.push_back(columns.Add(name_, column.type));
  return MakePlan(std::move(scan), {}, outputs);
}

size_t History::PositionOf(std::string_view column) const {
  const auto found = std::ranges::find(fields_, column, &Field::name);
  FRESHET_CHECK(found != fields_.end());
  return found - fields_.begin();
}

void History::Purge() {
  JobSession session(background_);
  StatementRun run(*session, session->block().ForStatement());
  run.locks().Take({{table_, LockRequest::Kind::kWrite, /*shared=*/false, name_}});
  ColumnPool pool;
  const PlanPtr scan = Scan(pool);
  const ExprPtr is_old = MakeComparison("<", scan->columns[time_column_].ref(),
                                        MakeConstant(Value::Instant(run.now() - kKeptFor)));
  const PlanPtr plan = MakeSelect(MakeFilter(scan, is_old), {scan->columns.back()});
  Execution& execution = run.execution();
  RowClaims old(execution.memory());
  old.ClaimAll(execution.Optimize(plan), execution);
  run.transaction().Delete(table_, old.Rows());
  session->EndRequest();
}

HistoryArguments::HistoryArguments(const std::vector<Field>& parameters, const Row& values) {
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (!values[i].is_null()) values_[parameters[i].name] = values[i];
  }
}

const Value* HistoryArguments::Find(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? nullptr : &found->second;
}

bool HistoryArguments::IsTrue(std::string_view name) const {
  return Find(name) != nullptr && Find(name)->Get<bool>();
}

int64_t HistoryArguments::Limit(int64_t by_default) const {
  const Value* given = Find("result_limit");
  const Int128 limit = given == nullptr ? by_default : given->Get<Int128>();
  if (limit >= 1 && limit <= kMostRows) return static_cast<int64_t>(limit);
  throw SqlError(SqlState::kInvalidParameter, Concat("RESULT_LIMIT must be from 1 to ", kMostRows));
}

void AddLiveView(Engine& engine, const std::string& name,
                 std::function<std::vector<NamedValues>(StatementRun&)> list) {
  engine.handlers().Declare(name, Access::kByResolver);
  engine.handlers().live_views[name] = [list = std::move(list)](const Fields& fields,
                                                                StatementRun& run) {
    std::vector<Row> rows;
    for (const NamedValues& values : list(run)) rows.push_back(ToRow(fields, values));
    return rows;
  };
}

void AddHistoryFunction(Engine& engine, const std::string& name, const Fields& parameters,
                        const Fields& columns, const Lister& list) {
  const auto function_in = [&](NameCase name_case) {
    auto function =
        std::make_shared<TableFunction>(TableFunction{name, columns, Volatility::kSession});
    function->run = [parameters, columns, list, name_case](TableFunctionCall call) {
      return List(std::move(call), parameters, columns, list, name_case);
    };
    return function;
  };
  engine.handlers().Declare(name, Access::kByResolver);
  engine.functions().AddTable(name, [lower = function_in(NameCase::kLower),
                                     upper = function_in(NameCase::kUpper),
                                     parameters](const CallSite& call) {
    std::vector<std::string_view> names;
    for (const Field& parameter : parameters) names.push_back(parameter.name);
    std::vector<ExprPtr> arguments = MatchArguments(call, names);
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Type type = parameters[i].type;
      arguments[i] = arguments[i] ? MakeCast(arguments[i], type) : MakeConstant(Value::Null(type));
    }
    return BoundTableFunction{call.name_case == NameCase::kUpper ? upper : lower,
                              std::move(arguments)};
  });
}

}  // namespace freshet
