#include "loading/table_load.h"

#include <algorithm>
#include <exception>
#include <mutex>

#include "executor/write.h"
#include "loading/field_converter.h"
#include "loading/formats/record_reader.h"
#include "planner/binder/write_target.h"
#include "planner/conditions.h"
#include "storage/partition.h"
#include "types/strings.h"
#include "types/value_text.h"

namespace freshet {
namespace {

constexpr size_t kMostWarnings = 20;

// What is known of one input so far.
struct InputState {
  int64_t rows = 0;
  std::vector<std::string> warnings;
  std::vector<DateEvidence> dates;  // By column.
};

// The records that one thread read in its turn: about a partition's worth, so that rows which are
// neighbours in a file stay so in the table.
struct Turn {
  size_t number = 0;
  std::vector<std::pair<size_t, Records>> batches;  // Each with its input.
};

bool IsRowError(const SqlError& error) {
  return error.IsDataError() || error.state() == SqlState::kNotNullViolation ||
         error.state() == SqlState::kCheckViolation;
}

class TableLoad {
 public:
  TableLoad(const LoadTarget& target, const std::vector<LoadInput>& inputs,
            const FileFormat& format, StatementRun& run)
      : columns_(target.columns),
        inputs_(inputs),
        format_(format),
        run_(run),
        states_(inputs.size()) {
    if (format.kind != FileFormat::Kind::kCsv) return;
    for (const Field& column : columns_) converters_.emplace_back(column, format, run.time_zone());
  }

  // Any number of threads may work at once, until all is loaded or one has failed.
  void Work(const RowSink& sink, size_t worker);
  // Throws the failure that comes first in the inputs, whichever thread met it.
  void ThrowFailure() const;
  // Sends the warnings, and returns the number of rows of each input.
  std::vector<int64_t> Report() const;

 private:
  void ReadTurn(Turn& turn);
  void Write(size_t input, const Records& records, const RowSink& sink, size_t worker);
  // The rows before the first that has a bad value, which then is the fault.
  Batch Convert(const Records& records, std::optional<RecordFault>& fault) const;
  void NoteDates(size_t input, const Batch& fields);

  const Fields& columns_;
  const std::vector<LoadInput>& inputs_;
  const FileFormat& format_;
  StatementRun& run_;
  std::vector<FieldConverter> converters_;

  std::mutex reader_mutex_;  // Guards the next five, but for the dates.
  std::vector<InputState> states_;
  size_t input_ = 0;
  RecordReaderPtr reader_;
  size_t turns_ = 0;
  std::map<size_t, std::exception_ptr> failures_;  // By turn.
  std::mutex dates_mutex_;
};

void TableLoad::Work(const RowSink& sink, size_t worker) {
  Turn turn;
  try {
    for (ReadTurn(turn); !turn.batches.empty(); ReadTurn(turn)) {
      for (const auto& [input, records] : turn.batches) Write(input, records, sink, worker);
    }
  } catch (...) {
    const std::lock_guard lock(reader_mutex_);
    failures_[turn.number] = std::current_exception();
    input_ = inputs_.size();
  }
}

void TableLoad::ReadTurn(Turn& turn) {
  turn.batches.clear();
  const std::lock_guard lock(reader_mutex_);
  turn.number = turns_++;
  size_t rows = 0;
  size_t bytes = 0;
  while (input_ < inputs_.size() && rows < kPartitionRows && bytes < kPartitionBytes) {
    // Until this batch is safely read, no other thread may go on from here.
    const size_t input = std::exchange(input_, inputs_.size());
    run_.CheckCanceled();
    if (!reader_) reader_ = OpenReader(inputs_[input].open(), format_, columns_);
    const Records& records = turn.batches.emplace_back(input, reader_->Next()).second;
    if (records.fault) return;
    states_[input].rows += std::ssize(records.origins);
    rows += records.origins.size();
    bytes += std::max(records.bytes, kBatchRows * columns_.size() * sizeof(Text));
    input_ = records.is_last ? input + 1 : input;
    if (records.is_last) states_[input].warnings = std::exchange(reader_, nullptr)->Warnings();
  }
}

void TableLoad::Write(size_t input, const Records& records, const RowSink& sink, size_t worker) {
  run_.CheckCanceled();
  std::optional<RecordFault> fault = records.fault;
  const Batch rows = converters_.empty() ? records.fields : Convert(records, fault);
  try {
    sink(rows, worker);
  } catch (const SqlError& error) {
    if (!IsRowError(error)) throw;
    // A default or a constraint failed. One row at a time tells for which.
    for (size_t row = 0; row < rows.size; ++row) {
      try {
        sink(rows.Slice(row, 1), worker);
      } catch (const SqlError& row_error) {
        throw RecordFault{records.origins[row], row_error}.In(inputs_[input].name);
      }
    }
    throw;
  }
  if (fault) throw fault->In(inputs_[input].name);
  NoteDates(input, records.fields);
}

Batch TableLoad::Convert(const Records& records, std::optional<RecordFault>& fault) const {
  Batch rows{{}, records.fields.size};
  size_t first_bad = rows.size;
  for (size_t i = 0; i < converters_.size(); ++i) {
    const Vector& texts = records.fields.columns[i];
    const size_t before = first_bad;
    rows.columns.push_back(converters_[i].Convert(texts, first_bad));
    if (first_bad == before) continue;
    const Text text = texts.Get<Text>(first_bad);
    fault = {records.origins[first_bad], converters_[i].ErrorOf(text)};
    fault->origin.may_be_header |= EqualsIgnoreCase(text, columns_[i].name);
  }
  return rows.Slice(0, first_bad);
}

void TableLoad::NoteDates(size_t input, const Batch& fields) {
  for (size_t i = 0; i < converters_.size(); ++i) {
    if (!converters_[i].guesses_date_format()) continue;
    DateEvidence evidence;
    evidence.Add(fields.columns[i]);
    const std::lock_guard lock(dates_mutex_);
    states_[input].dates.resize(converters_.size());
    states_[input].dates[i].Add(evidence);
  }
}

void TableLoad::ThrowFailure() const {
  if (!failures_.empty()) std::rethrow_exception(failures_.begin()->second);
}

std::vector<int64_t> TableLoad::Report() const {
  size_t warnings = 0;
  std::vector<int64_t> rows;
  for (const InputState& state : states_) {
    const auto warn = [&, &name = inputs_[rows.size()].name](const std::string& text) {
      if (++warnings <= kMostWarnings) run_.Notify(Severity::kWarning, Concat(name, ", ", text));
    };
    std::ranges::for_each(state.warnings, warn);
    for (size_t i = 0; i < state.dates.size(); ++i) {
      const std::optional<std::string> doubt = state.dates[i].Doubt();
      if (!doubt) continue;
      warn(Concat("column ", Quoted(columns_[i].name), ": ", *doubt,
                  "; DATE_FORMAT or TIMESTAMP_FORMAT can say otherwise"));
    }
    rows.push_back(state.rows);
  }
  if (warnings > kMostWarnings) {
    run_.Notify(Severity::kWarning,
                Concat(warnings - kMostWarnings, " more warnings are not shown"));
  }
  return rows;
}

void CheckJsonTarget(const LoadTarget& target, const FileFormat& format) {
  if (target.columns.size() != 1) {
    throw SqlError(SqlState::kBadFileFormat,
                   Concat("a JSON record is one VARIANT, but the load fills ",
                          target.columns.size(), " columns of ", target.table->Label()))
        .Hint("Load it into one column, and take it apart with INSERT ... SELECT.");
  }
  const bool converts =
      !format.null_if.empty() || format.csv.trim_space ||
      !Concat(format.date_format, format.time_format, format.timestamp_format, format.binary_format)
           .empty();
  if (converts && !target.columns[0].type.IsSemiStructured()) {
    throw Unsupported("NULL_IF, TRIM_SPACE or a value's format for JSON into a typed column");
  }
}

}  // namespace

LoadTarget BindLoadTarget(const ast::ObjectName& table, const std::vector<ast::Identifier>& columns,
                          const FileFormat& format, Binding& binding) {
  LoadTarget target{FindWritableTable(table, "copy into", binding)};
  std::vector<ast::ObjectName> names;
  for (const ast::Identifier& column : columns) names.push_back({{column}});
  const bool is_json = format.kind == FileFormat::Kind::kJson;
  PlanColumns fields;
  for (const size_t position : FindWrittenColumns(*target.table, names, {})) {
    const Column& column = target.table->columns[position];
    target.columns.push_back({column.name, column.type()});
    fields.push_back(binding.columns.Add(column.name, is_json ? TypeId::kVariant : column.type()));
  }
  if (fields.empty()) throw Unsupported("COPY into a table without stored columns");
  if (is_json) CheckJsonTarget(target, format);
  target.write = BindInsertFrom(target.table, columns, {MakeEmpty(fields)}, binding);
  return target;
}

std::vector<int64_t> LoadTable(const LoadTarget& target, const std::vector<LoadInput>& inputs,
                               const FileFormat& format, LoadThreads threads, StatementRun& run) {
  Execution& execution = run.execution();
  // An AUTOINCREMENT column numbers the rows in the files' order.
  const bool is_parallel =
      threads == LoadThreads::kAll &&
      std::ranges::none_of(target.write.clauses[0].values,
                           [](const ExprPtr& value) { return IsVolatile(*value); });
  TableLoad load(target, inputs, format, run);
  const auto produce = [&](const RowSink& sink) {
    execution.ForEach(execution.width(), is_parallel,
                      [&](size_t /*index*/, size_t worker) { load.Work(sink, worker); });
    load.ThrowFailure();
  };
  RunInsert(target.write, produce, execution, run.transaction());
  return load.Report();
}

}  // namespace freshet
