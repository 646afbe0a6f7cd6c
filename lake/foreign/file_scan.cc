#include "lake/foreign/file_scan.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "lake/foreign/delete_files.h"
#include "lake/foreign/file_bounds.h"

namespace freshet {
namespace {

// With fewer files than this, threads share each large one.
constexpr size_t kFewFiles = 8;
constexpr int64_t kSplitBytes = 4 << 20;

bool AreSameFiles(const ListedFiles& a, const ListedFiles& b) {
  return std::ranges::equal(a, b, {}, &ListedFile::url, &ListedFile::url);
}

// Whether a file gives the same values under both. A nested column follows its schema.
bool ReadAlike(const ListHead& a, const ListHead& b, const std::vector<StoredColumn>& columns) {
  const auto is_alike = [&](const StoredColumn& column) {
    const iceberg::Field* in_a = iceberg::FindField(a.schema, column.id);
    const iceberg::Field* in_b = iceberg::FindField(b.schema, column.id);
    return in_a == nullptr || in_b == nullptr || in_a->children == in_b->children;
  };
  // Writers add the mapping with the first file that needs it, and then only add names to it.
  const auto keeps_names = [](const iceberg::NameMapping& from, const iceberg::NameMapping& to) {
    return std::ranges::all_of(from, [&](const iceberg::MappedName& old) {
      const auto now = std::ranges::find(to, old.id, &iceberg::MappedName::id);
      return now != to.end() && std::ranges::all_of(old.names, [&](const std::string& name) {
               return std::ranges::count(now->names, name) > 0;
             });
    });
  };
  const bool a_is_older = a.serial < b.serial;
  return std::ranges::all_of(columns, is_alike) &&
         keeps_names((a_is_older ? a : b).name_mapping, (a_is_older ? b : a).name_mapping);
}

Vector RowIdsOf(const ListedFile& file, int64_t first, size_t count) {
  Vector ids = Vector::Allocate(TypeId::kRowId, count);
  auto next_run = file.row_ids.upper_bound(first);
  int64_t id = std::prev(next_run)->second + first - std::prev(next_run)->first;
  for (size_t row = 0; row < count; ++row) {
    if (next_run != file.row_ids.end() && std::cmp_equal(next_run->first - first, row))
      id = (next_run++)->second;
    ids.mutable_data<Int128>()[row] = MakeInt128(id++, 0);
  }
  return ids;
}

// What the files of one scan share.
struct SharedScan {
  SharedScan(FileScanRequest own_request, Volume own_volume, const EvalContext& own_context)
      : request(std::move(own_request)), volume(std::move(own_volume)), context(own_context) {}

  FileScanRequest request;
  Volume volume;
  const EvalContext& context;
  DeleteFiles deletes{volume, context};
};

// The rows of one data file that its deletes leave. If the other list has the file too, only those
// that its deletes take.
class OneFileScan {
 public:
  OneFileScan(std::shared_ptr<SharedScan> scan, const ListedFile& file,
              std::optional<ListedFiles> other_deletes)
      : scan_(std::move(scan)), file_(file), other_files_(std::move(other_deletes)) {}

  // Some of its row groups. Safe to call from any thread.
  Generator<Batch> Read(size_t part, size_t parts) {
    if (!Open()) co_return;
    const size_t groups = reader_->row_groups();
    for (size_t group = part * groups / parts; group < (part + 1) * groups / parts; ++group) {
      int64_t position = reader_->FirstRowOf(group);
      if (!MayHaveRows(position, reader_->FirstRowOf(group + 1))) continue;
      Generator<Batch> batches = reader_->Read(group, scan_->context);
      while (const std::optional<Batch> batch = batches.Next()) {
        co_yield Wanted(position, *batch);
        position += static_cast<int64_t>(batch->size);
      }
    }
  }

 private:
  const FileScanRequest& request() const { return scan_->request; }

  // Returns false if there is nothing to read.
  bool Open() try {
    const std::lock_guard lock(mutex_);
    const iceberg::NameMapping& mapping = request().list->head().name_mapping;
    if (!deletes_) {
      if (other_files_) other_deletes_ = scan_->deletes.Read(file_, *other_files_, mapping);
      deletes_ = scan_->deletes.Read(file_, request().list->DeletesOf(file_), mapping);
      ChooseFields();
    }
    if (!MayHaveRows(0, file_.rows)) return false;
    if (!reader_) reader_.emplace(scan_->volume, file_.ToRead(), fields_, mapping);
    return true;
  } catch (SqlError& error) {
    if (error.state() != SqlState::kUndefinedFile) throw;
    if (request().is_of_past) {
      throw SqlError(kHistoryGone, "the Iceberg snapshot has expired: " + error.message());
    }
    error.Hint("If the table's writer has removed it, run ALTER ICEBERG TABLE ... REFRESH.");
    throw;
  }

  void ChooseFields() {
    const auto add = [&](const iceberg::Field* field) {
      if (field != nullptr && iceberg::FindField(fields_, field->id) == nullptr)
        fields_.push_back(*field);
    };
    for (const StoredColumn& column : request().columns)
      add(iceberg::FindField(request().list->head().schema, column.id));
    for (const std::optional<DeletedRows>* deletes : {&deletes_, &other_deletes_}) {
      for (size_t i = 0; *deletes && i < (*deletes)->equalities.size(); ++i) {
        for (const iceberg::Field& field : (*deletes)->equalities[i].fields) add(&field);
      }
    }
  }

  bool MayHaveRows(int64_t begin, int64_t end) const {
    if (!other_deletes_ || !other_deletes_->equalities.empty()) return true;
    const std::vector<int64_t>& taken = other_deletes_->positions;
    return !std::includes(deletes_->positions.begin(), deletes_->positions.end(),
                          std::ranges::lower_bound(taken, begin),
                          std::ranges::lower_bound(taken, end));
  }

  Vector ColumnOf(const StoredColumn& column, int64_t first, const Batch& read) const {
    if (column.id == kRowIdColumn) return RowIdsOf(file_, first, read.size);
    const iceberg::Field* field = iceberg::FindField(fields_, column.id);
    if (field == nullptr) return Vector::Constant(Value::Null(column.type), read.size);
    const Vector& values = read.columns[field - fields_.data()];
    if (values.type().id == column.type.id && values.type().scale == column.type.scale)
      return values.WithType(column.type);
    throw SqlError(kHistoryGone,
                   Concat("column ", Quoted(field->name), " had another type in that snapshot"));
  }

  Batch Wanted(int64_t first, const Batch& read) const {
    Batch rows{.size = read.size};
    for (const StoredColumn& column : request().columns)
      rows.columns.push_back(ColumnOf(column, first, read));
    if (!other_deletes_ && deletes_->positions.empty() && deletes_->equalities.empty()) return rows;
    const std::vector<bool> is_deleted = deletes_->Test(first, read, fields_);
    const std::vector<bool> is_missing =
        other_deletes_ ? other_deletes_->Test(first, read, fields_) : std::vector(read.size, true);
    Selection wanted;
    for (uint32_t row = 0; row < read.size; ++row) {
      if (!is_deleted[row] && is_missing[row]) wanted.push_back(row);
    }
    return rows.Select(std::move(wanted));
  }

  std::shared_ptr<SharedScan> scan_;
  const ListedFile& file_;
  std::optional<ListedFiles> other_files_;
  std::mutex mutex_;  // Guards the rest while it is opened.
  std::optional<DeletedRows> deletes_;
  std::optional<DeletedRows> other_deletes_;
  iceberg::Schema fields_;
  std::optional<DataFileReader> reader_;
};

}  // namespace

std::vector<Split> ScanFiles(FileScanRequest request, Volume volume, const EvalContext& context) {
  const auto scan = std::make_shared<SharedScan>(std::move(request), std::move(volume), context);
  const FileList& list = *scan->request.list;
  const FileList* except = scan->request.except.get();
  if (except != nullptr && !ReadAlike(list.head(), except->head(), scan->request.columns))
    except = nullptr;
  std::vector<std::pair<std::shared_ptr<OneFileScan>, int64_t>> files;
  for (const ListedFile* file : list.data_files()) {
    if (file->rows == 0 || !MayMatch(file->bounds, scan->request.ranges)) continue;
    std::optional<ListedFiles> other_deletes;
    if (const ListedFile* same = except == nullptr ? nullptr : except->Find(*file)) {
      other_deletes = except->DeletesOf(*same);
      if (other_deletes->empty() || AreSameFiles(*other_deletes, list.DeletesOf(*file))) continue;
    }
    files.emplace_back(std::make_shared<OneFileScan>(scan, *file, std::move(other_deletes)),
                       file->bytes);
  }
  std::vector<Split> splits;
  for (const auto& [file, bytes] : files) {
    const size_t parts =
        files.size() < kFewFiles ? std::clamp<size_t>(bytes / kSplitBytes, 1, kFewFiles) : 1;
    for (size_t part = 0; part < parts; ++part) {
      splits.push_back({.bytes = bytes / static_cast<int64_t>(parts),
                        .read = [file = file, part, parts] { return file->Read(part, parts); }});
    }
  }
  return splits;
}

int64_t EstimateDifference(const FileList& list, const FileList& except) {
  int64_t rows = 0;
  std::map<Text, int64_t> further_deletes;
  for (const ListedFile* file : list.data_files()) {
    const ListedFile* same = except.Find(*file);
    if (same == nullptr) {
      rows += file->rows;
      continue;
    }
    const ListedFiles own = list.DeletesOf(*file);
    for (const ListedFile* other : except.DeletesOf(*same)) {
      if (!std::ranges::binary_search(own, other->url, {}, &ListedFile::url))
        further_deletes[other->url] = other->rows;
    }
  }
  for (const auto& [url, count] : further_deletes) rows += count;
  return rows;
}

}  // namespace freshet
