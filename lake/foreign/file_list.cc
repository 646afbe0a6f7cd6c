#include "lake/foreign/file_list.h"

#include <algorithm>
#include <set>

#include "storage/table_writer.h"
#include "storage/tagged_fields.h"

namespace freshet {
namespace {

constexpr size_t kKeptLists = 16;
constexpr size_t kFilesPerRow = 1000;

// A row has the head, or else some files and their manifest's URL. No column of a user has these
// ids.
enum class ListColumn : StoredColumnId { kHead = INT32_MAX - 3, kManifest, kFiles };

// In place of a manifest. Each refresh replaces these rows, and an append-only scan still finds
// them.
constexpr Text kAppendedFiles = "appended";

StoredColumn Stored(ListColumn column) {
  return {static_cast<StoredColumnId>(column), TypeId::kBinary};
}

void ForEachListRow(ObjectId table, RowSet rows, const std::vector<StoredColumn>& columns,
                    const Transaction& transaction,
                    const std::function<void(const Batch&, size_t)>& visit) {
  for (const PartitionScan& scan : transaction.Scan(table, rows)) {
    Generator<Batch> batches = scan.Read(columns);
    while (const std::optional<Batch> batch = batches.Next()) {
      for (size_t row = 0; row < batch->size; ++row) visit(*batch, row);
    }
  }
}

FilesByManifest ReadListedFiles(ObjectId table, RowSet rows, bool of_appends,
                                const Transaction& transaction) {
  FilesByManifest manifests;
  ForEachListRow(table, rows, {Stored(ListColumn::kManifest), Stored(ListColumn::kFiles)},
                 transaction, [&](const Batch& batch, size_t row) {
                   if (batch.columns[0].IsNull(row)) return;
                   const Text url = batch.columns[0].Get<Text>(row);
                   if ((url == kAppendedFiles) != of_appends) return;
                   std::vector<ListedFile>& files = manifests[std::string(url)];
                   for (ByteReader in(batch.columns[1].Get<Text>(row)); !in.AtEnd();) {
                     files.push_back(DecodeTagged<ListedFile>(in.String()));
                   }
                 });
  return manifests;
}

void InsertListRow(std::optional<Text> head, std::optional<Text> manifest,
                   std::optional<Text> files, TableWriter& writer) {
  Batch row{.size = 1};
  for (const std::optional<Text>& bytes : {head, manifest, files}) {
    row.columns.push_back(Vector::Constant(
        bytes ? Value::Of(TypeId::kBinary, *bytes) : Value::Null(TypeId::kBinary), 1));
  }
  writer.Insert(row);
}

void InsertFiles(Text manifest, const std::vector<ListedFile>& files, TableWriter& writer) {
  for (size_t first = 0; first < files.size(); first += kFilesPerRow) {
    ByteWriter out;
    for (size_t i = first; i < std::min(first + kFilesPerRow, files.size()); ++i)
      out.String(EncodeTagged(files[i]));
    InsertListRow(std::nullopt, manifest, out.Take(), writer);
  }
}

}  // namespace

FileList::FileList(ListHead head, FilesByManifest manifests)
    : head_(std::move(head)), manifests_(std::move(manifests)) {
  for (const auto& [url, files] : manifests_) {
    for (const ListedFile& file : files) {
      if (file.content == iceberg::Content::kData) {
        data_files_.push_back(&file);
        data_by_url_.emplace(file.url, &file);
        rows_ += file.rows;
        continue;
      }
      if (file.content == iceberg::Content::kPositionDeletes) rows_ -= file.rows;
      file.only_url.empty() ? deletes_by_partition_.emplace(file.partition, &file)
                            : deletes_by_url_.emplace(file.only_url, &file);
    }
  }
  rows_ = std::max<int64_t>(rows_, 0);
  // Rows then come in the order in which they were written.
  std::ranges::stable_sort(data_files_, {}, &ListedFile::sequence);
}

ListedFiles FileList::DeletesOf(const ListedFile& data) const {
  ListedFiles deletes;
  const auto add = [&](const auto& index, Text key, bool only_equality) {
    for (auto [each, end] = index.equal_range(key); each != end; ++each) {
      const ListedFile& file = *each->second;
      const bool applies = file.content == iceberg::Content::kEqualityDeletes
                               ? data.sequence < file.sequence
                               : data.sequence <= file.sequence && !only_equality;
      if (applies) deletes.push_back(&file);
    }
  };
  add(deletes_by_url_, data.url, /*only_equality=*/false);
  add(deletes_by_partition_, data.partition, /*only_equality=*/false);
  if (!data.partition.empty()) add(deletes_by_partition_, "", /*only_equality=*/true);
  std::ranges::sort(deletes, {}, &ListedFile::url);
  return deletes;
}

const ListedFile* FileList::Find(const ListedFile& data) const {
  for (auto [each, end] = data_by_url_.equal_range(data.url); each != end; ++each) {
    if (each->second->row_ids == data.row_ids) return each->second;
  }
  return nullptr;
}

ListHead FileLists::HeadOf(ObjectId table, RowSet rows, const Transaction& transaction) {
  ListHead head;
  ForEachListRow(table, rows, {Stored(ListColumn::kHead)}, transaction,
                 [&](const Batch& batch, size_t row) {
                   if (!batch.columns[0].IsNull(row))
                     head = DecodeTagged<ListHead>(batch.columns[0].Get<Text>(row));
                 });
  return head;
}

FileListPtr FileLists::Read(ObjectId table, RowSet rows, const Transaction& transaction) const {
  ListHead head = HeadOf(table, rows, transaction);
  {
    const std::lock_guard lock(mutex_);
    for (const FileListPtr& list : recent_) {
      if (list->head().serial == head.serial) return list;
    }
  }
  auto list = std::make_shared<const FileList>(
      std::move(head), ReadListedFiles(table, rows, /*of_appends=*/false, transaction));
  const std::lock_guard lock(mutex_);
  recent_.push_front(list);
  if (recent_.size() > kKeptLists) recent_.pop_back();
  return list;
}

std::vector<ListedFile> FileLists::ReadAppended(ObjectId table, Version after, Version through,
                                                const Transaction& transaction) {
  const RowSet inserted{RowSet::Kind::kInserted, after, through};
  return ReadListedFiles(table, inserted, /*of_appends=*/true,
                         transaction)[std::string(kAppendedFiles)];
}

// A manifest that stays keeps its rows.
void FileLists::Write(ObjectId table, const FileList& list, const std::vector<ListedFile>& appended,
                      Transaction& transaction) {
  std::set<std::string> kept;
  std::vector<int64_t> gone;
  ForEachListRow(
      table, {}, {Stored(ListColumn::kManifest), AddressColumn()}, transaction,
      [&](const Batch& batch, size_t row) {
        const std::string url(batch.columns[0].IsNull(row) ? "" : batch.columns[0].Get<Text>(row));
        if (list.manifests().contains(url)) {
          kept.insert(url);
        } else {
          gone.push_back(batch.columns[1].Get<int64_t>(row));
        }
      });
  transaction.Delete(table, gone);
  TableWriter writer(
      transaction.store(), table,
      {Stored(ListColumn::kHead), Stored(ListColumn::kManifest), Stored(ListColumn::kFiles)});
  InsertListRow(EncodeTagged(list.head()), std::nullopt, std::nullopt, writer);
  for (const auto& [url, files] : list.manifests()) {
    if (!kept.contains(url)) InsertFiles(url, files, writer);
  }
  InsertFiles(kAppendedFiles, appended, writer);
  transaction.Adopt({&writer, 1});
}

}  // namespace freshet
