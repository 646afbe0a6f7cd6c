// Each thread takes the next input and loads it. When none is left, it helps with those that are
// still open. Threads take turns at an input's reader, and do the rest of the work side by side.
#include "loading/copy/table_load.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <numeric>
#include <utility>

#include "absl/strings/str_replace.h"
#include "executor/execution.h"
#include "loading/formats/text_decoding.h"
#include "session/activity.h"
#include "session/statement_run.h"
#include "storage/partition.h"
#include "types/strings.h"
#include "types/utf8.h"

namespace freshet {
namespace {

constexpr size_t kMostWarnings = 20;
constexpr size_t kMostRejectionBytes = 32 << 20;
constexpr size_t kMostRecordCharacters = 16 << 10;
// Less than this loads on one thread, and so in order. A file costs about as much as some bytes.
constexpr int64_t kLargeLoadBytes = 1 << 20;
constexpr int64_t kBytesPerFile = 32 << 10;

// What one thread takes from an input at once: about a partition's worth of records, so that rows
// which are neighbours in a file stay so in the table.
struct Turn {
  size_t number = 0;
  int64_t first_record = 1;  // Its number in the file, if no part was ever split off.
  std::vector<Records> batches;
  RecordReaderPtr part;  // In place of the batches.
};

struct InputState {
  std::mutex reader_mutex;  // Guards the next five.
  RecordReaderPtr reader;
  FileMetadata metadata;
  bool is_read = false;
  size_t turns = 0;
  int64_t records_read = 0;

  std::mutex mutex;  // Guards the rest.
  FileOutcome outcome;
  std::vector<int64_t> records_by_turn;
  std::vector<std::pair<size_t, Rejection>> rejections;  // By turn, and numbered within it.
  int64_t first_bad_offset = INT64_MAX;
  std::optional<Rejection> ruin;
  SuspectRecords suspects;
  std::vector<DateEvidence> dates;
  bool has_matching_name = false;
  bool has_written = false;
};

Rejection RejectionOf(const RecordFault& fault, const std::string& file, int64_t row_number) {
  const Text record = FirstCharacters(fault.origin.written, kMostRecordCharacters);
  return {fault.In(file),
          fault.Line(),
          fault.Character(),
          fault.origin.byte_offset + static_cast<int64_t>(fault.at),
          row_number,
          fault.origin.line,
          fault.column,
          absl::StrReplaceAll(ToAbsl(record), {{{&kNotText, 1}, ToAbsl(kReplacementCharacter)}})};
}

// One pass over the inputs.
class TableLoad {
 public:
  TableLoad(const RowMaker& maker, const std::vector<const LoadInput*>& inputs, ErrorLimit on_error,
            LoadMode mode, StatementRun& run)
      : maker_(maker), inputs_(inputs), on_error_(on_error), run_(run), states_(inputs.size()) {
    const Object& table = *maker.table();
    for (size_t i = 0; mode == LoadMode::kWrite && i < run.execution().width(); ++i) {
      writers_.emplace_back(run.transaction().store(), table.id, table.StoredColumns());
    }
  }

  void Run();
  // These two are for after Run().
  FileOutcome TakeOutcome(size_t input);
  bool HasWritten(size_t input) const { return states_[input].has_written; }
  // Gives the rows to the transaction.
  void Keep() { run_.transaction().Adopt(writers_, run_.execution().OnAllCores()); }

 private:
  bool aborts() const { return on_error_.kind == ErrorLimit::Kind::kAbortStatement; }
  int64_t Bytes() const;
  bool IsLarge() const { return Bytes() >= kLargeLoadBytes; }
  void Work(size_t worker);
  void Drain(size_t input, size_t worker);
  // Returns false if there is none left.
  bool TakeTurn(size_t input, Turn& turn);
  void Load(size_t input, const Turn& turn, const Records& records, size_t worker);
  void Reject(size_t input, size_t turn, const RecordFault& fault);
  void Ruin(size_t input, const SqlError& error, int64_t line);
  // No turn starts in this input or a later one.
  void StopFrom(size_t input);
  void AddDoubts(const InputState& state, const std::string& name, FileOutcome& outcome) const;

  const RowMaker& maker_;
  const std::vector<const LoadInput*>& inputs_;
  const ErrorLimit on_error_;
  StatementRun& run_;
  std::vector<InputState> states_;
  std::vector<TableWriter> writers_;  // By worker.
  size_t share_bytes_ = SIZE_MAX;     // Of each thread.
  std::atomic<size_t> next_input_ = 0;
  std::atomic<size_t> stopped_from_ = SIZE_MAX;
  std::atomic<size_t> rejection_bytes_ = 0;
  std::atomic<int64_t> rows_parsed_ = 0;
  std::atomic<int64_t> bytes_read_ = 0;
};

int64_t TableLoad::Bytes() const {
  int64_t bytes = 0;
  for (const LoadInput* input : inputs_) bytes += input->size + kBytesPerFile;
  return bytes;
}

void TableLoad::Run() {
  WorkProgress progress{"COPY", maker_.table()->id};
  for (const LoadInput* input : inputs_) {
    if (input->size > 0) progress.bytes_total = progress.bytes_total.value_or(0) + input->size;
  }
  const Activity::Work listed(run_.session(), progress, rows_parsed_, &bytes_read_);
  Execution& execution = run_.execution();
  const bool is_shared = IsLarge() && !maker_.is_volatile();
  if (is_shared) share_bytes_ = std::max<size_t>(Bytes() / execution.width(), kLargeLoadBytes);
  execution.ForEach(execution.width(), is_shared,
                    [this](size_t /*index*/, size_t worker) { Work(worker); });
}

void TableLoad::Work(size_t worker) {
  try {
    for (size_t input = next_input_++; input < inputs_.size(); input = next_input_++) {
      Drain(input, worker);
    }
    for (size_t input = 0; input < inputs_.size(); ++input) Drain(input, worker);
  } catch (...) {
    StopFrom(0);
    throw;
  }
}

void TableLoad::Drain(size_t input, size_t worker) {
  for (Turn turn; TakeTurn(input, turn); turn = {}) {
    bool is_reading = false;  // Otherwise it is the header that does not suit the table.
    try {
      for (const Records& records : turn.batches) Load(input, turn, records, worker);
      for (bool is_last = !turn.part; !is_last;) {
        is_reading = true;
        const Records records = turn.part->Next();
        is_reading = false;
        is_last = records.is_last;
        Load(input, turn, records, worker);
      }
    } catch (const SqlError& error) {
      if (!IsFileError(error)) throw;
      Ruin(input, error, is_reading ? turn.part->line() : maker_.format().skip_header + 1);
    }
  }
}

bool TableLoad::TakeTurn(size_t input, Turn& turn) {
  InputState& state = states_[input];
  const std::lock_guard lock(state.reader_mutex);
  // Until this turn is safely read, no other thread may go on from here.
  if (input >= stopped_from_ || std::exchange(state.is_read, true)) return false;
  turn.number = state.turns++;
  turn.first_record = state.records_read + 1;
  bool is_last = false;
  try {
    if (!state.reader) state.reader = inputs_[input]->open(state.metadata, bytes_read_);
    if (!maker_.reads_metadata(kRowNumberMetadata))
      turn.part = state.reader->SplitOff(share_bytes_);
    size_t rows = 0;
    size_t bytes = 0;
    while (!turn.part && !is_last && rows < kPartitionRows && bytes < kPartitionBytes) {
      const Records& records = turn.batches.emplace_back(state.reader->Next());
      is_last = records.is_last;
      rows += records.count();
      bytes += std::max(records.bytes, kBatchRows * records.fields.columns.size() * sizeof(Text));
    }
    state.records_read += static_cast<int64_t>(rows);
  } catch (const SqlError& error) {
    if (!IsFileError(error)) throw;
    Ruin(input, error, state.reader ? state.reader->line() : 1);
    is_last = true;
  }
  state.is_read = is_last;
  if (is_last) state.reader = nullptr;
  return true;
}

void TableLoad::Load(size_t input, const Turn& turn, const Records& records, size_t worker) {
  run_.context().CheckCanceled();
  InputState& state = states_[input];
  std::unique_lock lock(state.mutex);
  state.records_by_turn.resize(std::max(state.records_by_turn.size(), turn.number + 1));
  const int64_t first_number = turn.first_record + state.records_by_turn[turn.number];
  lock.unlock();
  const MadeRows made = maker_.Make(records, state.metadata, first_number);

  lock.lock();
  for (const RecordFault& fault : made.faults) Reject(input, turn.number, fault);
  FileOutcome& outcome = state.outcome;
  state.records_by_turn[turn.number] += records.count();
  outcome.rows_parsed += records.count();
  rows_parsed_ += records.count();
  for (const Batch& rows : made.rows) outcome.rows_loaded += static_cast<int64_t>(rows.size);
  state.suspects.Add(records.suspects);
  state.dates.resize(made.dates.size());
  for (size_t i = 0; i < made.dates.size(); ++i) state.dates[i].Add(made.dates[i]);
  state.has_matching_name |= made.has_matching_name;

  const bool has_seen_all = records.is_last && turn.number == 0 && !turn.part;
  const bool knows_limit = on_error_.kind != ErrorLimit::Kind::kPercent || has_seen_all;
  const bool is_doomed =
      state.ruin || (knows_limit && outcome.errors >= on_error_.For(outcome.rows_parsed));
  if (is_doomed || writers_.empty() || made.rows.empty()) return;
  state.has_written = true;
  lock.unlock();
  for (const Batch& rows : made.rows) writers_[worker].Insert(rows);
}

// Requires: the input's mutex.
void TableLoad::Reject(size_t input, size_t turn, const RecordFault& fault) {
  InputState& state = states_[input];
  ++state.outcome.errors;
  if (aborts()) StopFrom(input);
  const bool is_first = fault.origin.byte_offset < state.first_bad_offset;
  if (!is_first && (aborts() || rejection_bytes_ > kMostRejectionBytes)) return;
  if (is_first) state.first_bad_offset = fault.origin.byte_offset;
  Rejection rejection = RejectionOf(fault, inputs_[input]->name,
                                    state.records_by_turn[turn] + fault.origin.index + 1);
  rejection_bytes_ +=
      sizeof(rejection) + rejection.error.message().size() + rejection.record.size();
  state.rejections.emplace_back(turn, std::move(rejection));
}

void TableLoad::Ruin(size_t input, const SqlError& error, int64_t line) {
  InputState& state = states_[input];
  const std::lock_guard lock(state.mutex);
  if (aborts()) StopFrom(input);
  if (state.ruin) return;
  if (maker_.format().kind == FileFormat::Kind::kParquet) line = 0;
  state.ruin = {ErrorInFile(error, inputs_[input]->name, line), line, 1, 0, 0, line};
}

void TableLoad::StopFrom(size_t input) {
  for (size_t known = stopped_from_; input < known;) {
    if (stopped_from_.compare_exchange_weak(known, input)) return;
  }
}

FileOutcome TableLoad::TakeOutcome(size_t input) {
  InputState& state = states_[input];
  if (maker_.matches_by_name() && !state.has_matching_name && state.outcome.rows_loaded > 0) {
    Ruin(input, NoNameMatches(), 1);
  }
  FileOutcome outcome = std::move(state.outcome);
  std::vector<int64_t>& records = state.records_by_turn;
  std::exclusive_scan(records.begin(), records.end(), records.begin(), int64_t{0});
  for (auto& [turn, rejection] : state.rejections) {
    rejection.row_number += records[turn];
    outcome.rejections.push_back(std::move(rejection));
  }
  std::ranges::sort(outcome.rejections, {}, &Rejection::byte_offset);
  if (state.ruin) {
    ++outcome.errors;
    outcome.rejections.insert(outcome.rejections.begin(), *state.ruin);
  }

  const int64_t limit = on_error_.For(outcome.rows_parsed);
  outcome.error_limit = on_error_.kind == ErrorLimit::Kind::kContinue ? outcome.rows_parsed : limit;
  if (state.ruin || outcome.errors >= limit) outcome.rows_loaded = 0;
  if (outcome.errors > 0) {
    outcome.status = outcome.rows_loaded > 0 ? LoadStatus::kPartiallyLoaded : LoadStatus::kFailed;
  }
  AddDoubts(state, inputs_[input]->name, outcome);
  return outcome;
}

void TableLoad::AddDoubts(const InputState& state, const std::string& name,
                          FileOutcome& outcome) const {
  if (outcome.status == LoadStatus::kFailed) return;
  for (const std::string& text : state.suspects.Warnings()) {
    outcome.doubts.push_back(Concat(name, ", ", text));
  }
  for (size_t i = 0; i < state.dates.size(); ++i) {
    const std::optional<std::string> doubt = state.dates[i].Doubt();
    if (!doubt) continue;
    outcome.doubts.push_back(Concat(name, ", column ", Quoted(maker_.columns()[i].name), ": ",
                                    *doubt, "; DATE_FORMAT or TIMESTAMP_FORMAT can say otherwise"));
  }
}

}  // namespace

std::vector<std::string> FileOutcome::Warnings() const {
  std::vector<std::string> warnings = doubts;
  if (errors == 0) return warnings;
  const std::string loss = status == LoadStatus::kFailed ? "a file was not loaded"
                           : errors == 1                 ? "a row was dropped"
                                                         : Concat(errors, " rows were dropped");
  warnings.insert(warnings.begin(), Concat(loss, ": ", rejections.front().error.message()));
  return warnings;
}

// The rows of all inputs share their partitions, so those of a file that fails late cannot be taken
// back. The load then starts again without that file.
std::vector<FileOutcome> LoadTable(const RowMaker& maker, const std::vector<LoadInput>& inputs,
                                   ErrorLimit on_error, LoadMode mode, StatementRun& run) {
  std::vector<FileOutcome> outcomes(inputs.size());
  while (true) {
    std::vector<const LoadInput*> hopeful;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (outcomes[i].status != LoadStatus::kFailed) hopeful.push_back(&inputs[i]);
    }
    TableLoad load(maker, hopeful, on_error, mode, run);
    load.Run();
    bool is_spoilt = false;
    for (size_t i = 0; i < hopeful.size(); ++i) {
      FileOutcome& outcome = outcomes[hopeful[i] - inputs.data()] = load.TakeOutcome(i);
      if (outcome.errors > 0 && on_error.kind == ErrorLimit::Kind::kAbortStatement) {
        throw outcome.rejections.front().error;
      }
      is_spoilt |= outcome.status == LoadStatus::kFailed && load.HasWritten(i);
    }
    if (is_spoilt) continue;
    load.Keep();
    return outcomes;
  }
}

void SendWarnings(const std::vector<FileOutcome>& outcomes, const StatementRun& run) {
  size_t count = 0;
  for (const FileOutcome& outcome : outcomes) {
    for (const std::string& warning : outcome.Warnings()) {
      if (++count <= kMostWarnings) run.Notify(Severity::kWarning, warning);
    }
  }
  if (count <= kMostWarnings) return;
  run.Notify(Severity::kWarning, Concat(count - kMostWarnings, " more warnings are not shown"));
}

}  // namespace freshet
