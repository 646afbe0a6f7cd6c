#include "lake/foreign/row_identity.h"

#include <algorithm>

#include "lake/foreign/file_scan.h"
#include "types/keys.h"

namespace freshet {
namespace {

// The ids of the removed rows, by the hash of their values.
class RemovedRows {
 public:
  void Reserve(size_t count, const MemoryLender& memory) {
    loan_ = memory.Lend(count * sizeof(Entry));
    entries_.reserve(count);
  }

  // Their ids come last.
  void Add(const Batch& rows) {
    const Vector hashes =
        StableHashOfForms({rows.columns.data(), rows.columns.size() - 1}, rows.size);
    for (size_t row = 0; row < rows.size; ++row) {
      entries_.push_back({hashes.Get<Int128>(row), HighHalf(rows.columns.back().Get<Int128>(row))});
    }
  }

  void Finish() { std::ranges::stable_sort(entries_, {}, &Entry::hash); }

  // Each id is given once.
  std::optional<int64_t> Take(Int128 hash) {
    const auto first = std::ranges::lower_bound(entries_, hash, {}, &Entry::hash);
    if (first == entries_.end()) return std::nullopt;
    const auto next = first + first->taken;
    if (next == entries_.end() || next->hash != hash) return std::nullopt;
    ++first->taken;
    return next->id;
  }

 private:
  struct Entry {
    Int128 hash = 0;
    int64_t id = 0;
    int64_t taken = 0;  // In the first with its hash.
  };

  std::shared_ptr<const void> loan_;
  std::vector<Entry> entries_;
};

RemovedRows ReadRemoved(const FileList& before, const ListedFiles& removed, const ListHead& head,
                        const Volume& volume, const EvalContext& context) {
  std::vector<ListedFile> files;
  size_t count = 0;
  for (const ListedFile* file : removed) count += files.emplace_back(*file).rows;
  for (const auto& [url, of_manifest] : before.manifests()) {
    for (const ListedFile& file : of_manifest) {
      if (file.content != iceberg::Content::kData) files.push_back(file);
    }
  }
  RemovedRows rows;
  rows.Reserve(count, context);
  FileScanRequest request{
      std::make_shared<const FileList>(head, FilesByManifest{{"", std::move(files)}})};
  for (const iceberg::Field& field : head.schema)
    request.columns.push_back({field.id, iceberg::SqlTypeOf(field)});
  request.columns.push_back(RowIdColumn());
  for (Split& each : ScanFiles(std::move(request), volume, context)) {
    const Split split = std::move(each);
    Generator<Batch> batches = split.read();
    while (const std::optional<Batch> batch = batches.Next()) {
      context.CheckCanceled();
      rows.Add(*batch);
    }
  }
  rows.Finish();
  return rows;
}

void CarryInto(ListedFile& file, RemovedRows& removed, const ListHead& head, const Volume& volume,
               const EvalContext& context) {
  const int64_t first_new_id = file.row_ids.at(0);
  std::map<int64_t, int64_t> runs;
  int64_t position = 0;
  int64_t next_of_run = -1;
  const DataFileReader reader(volume, file.ToRead(), head.schema, head.name_mapping);
  Generator<Batch> batches = reader.ReadAll(context);
  while (const std::optional<Batch> batch = batches.Next()) {
    context.CheckCanceled();
    const Vector hashes = StableHashOfForms(batch->columns, batch->size);
    for (size_t row = 0; row < batch->size; ++row, ++position) {
      const int64_t id = removed.Take(hashes.Get<Int128>(row)).value_or(first_new_id + position);
      if (id != next_of_run) runs.emplace_hint(runs.end(), position, id);
      next_of_run = id + 1;
    }
  }
  if (!runs.empty()) file.row_ids = std::move(runs);
}

}  // namespace

void CarryRowIds(const FileListPtr& before, const ListedFiles& removed, const ListHead& head,
                 const std::vector<ListedFile*>& added, const Volume& volume,
                 const EvalContext& context) {
  if (removed.empty() || added.empty()) return;
  try {
    RemovedRows rows = ReadRemoved(*before, removed, head, volume, context);
    for (ListedFile* file : added) CarryInto(*file, rows, head, volume, context);
  } catch (const SqlError& error) {
    const bool is_unreadable = error.state() == SqlState::kUndefinedFile || error.IsDataError();
    if (!is_unreadable && error.state() != SqlState::kOutOfMemory) throw;
  }
}

}  // namespace freshet
