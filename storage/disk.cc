#include "storage/disk.h"

#include <fcntl.h>
#include <rocksdb/cache.h>
#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/listener.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/checkpoint.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <shared_mutex>

#include "absl/cleanup/cleanup.h"
#include "storage/data_folder.h"
#include "storage/key_indexes.h"
#include "storage/new_files.h"
#include "storage/padded_logs.h"
#include "storage/page_cache.h"
#include "types/error.h"
#include "types/log.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr const char* kPagesFamily = "pages";
// Holds the number of the format that the last migration led to.
constexpr const char* kMigratedKey = "f";
// RocksDB needs this much to write out its memory.
constexpr size_t kLeastFreeBytes = size_t{20} << 20;

constexpr int kCacheShardBits = 3;
// A start after a crash replays the log of at most this much, at some 30 ms for each megabyte.
constexpr size_t kMemtableBytes = size_t{4} << 20;
constexpr size_t kWriteBytes = size_t{256} << 10;
constexpr rlim_t kMostOpenFiles = 16'384;

void Check(const rocksdb::Status& status, std::string_view action) {
  if (status.ok()) return;
  SqlState state = SqlState::kIoError;
  if (status.IsNoSpace()) state = SqlState::kDiskFull;
  if (status.IsCorruption() || status.IsNotFound()) state = SqlState::kDataCorrupted;
  throw SqlError(state, Concat("could not ", action, ": ", status.ToString()));
}

// Raises the process's limit, and leaves half of it to connections and staged files.
int OpenFileBudget() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<int>(std::min(limit.rlim_cur / 2, kMostOpenFiles));
}

// RocksDB's own recovery from a full disk looks only every few seconds, and refuses ours meanwhile.
class NoOwnRecovery final : public rocksdb::EventListener {
 public:
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*error*/,
                            bool* recovers) override {
    *recovers = false;
  }
};

rocksdb::DBOptions DatabaseOptions(rocksdb::Env* environment) {
  rocksdb::DBOptions options;
  options.env = environment;
  options.listeners = {std::make_shared<NoOwnRecovery>()};
  options.create_if_missing = true;
  options.create_missing_column_families = true;
  options.max_open_files = OpenFileBudget();
  // Pages are small, so a scan relies on the kernel to read ahead.
  options.advise_random_on_open = false;
  options.info_log_level = rocksdb::WARN_LEVEL;
  options.keep_log_file_num = 2;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

rocksdb::ColumnFamilyOptions FamilyOptions(const std::shared_ptr<rocksdb::Cache>& cache) {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = cache;
  table.checksum = rocksdb::kXXH3;
  rocksdb::ColumnFamilyOptions options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.compression = rocksdb::kNoCompression;
  options.write_buffer_size = kMemtableBytes;
  return options;
}

std::string PageKey(PartitionId partition, uint32_t column, uint32_t number) {
  return KeyPart(partition) + KeyPart(int64_t{column} << 32 | number);
}

// On AMD's Zen 3, memcpy is 17 times slower if its target lies 1 to 31 bytes further into a page of
// memory than its source. RocksDB puts about 28 before a value, so a copy from elsewhere is
// quicker.
std::string_view Skewed(const std::string& page, std::string& buffer) {
  constexpr size_t kSkewBytes = 64;
  return std::string_view(buffer.assign(kSkewBytes, ' ').append(page)).substr(kSkewBytes);
}

rocksdb::ReadOptions ReadingAt(const DiskSnapshot& snapshot) {
  rocksdb::ReadOptions options;
  options.snapshot = snapshot.get();
  return options;
}

}  // namespace

struct Disk::Impl {
  Impl(const std::filesystem::path& path, const DiskOptions& given)
      : folder(path),
        environment(WithPaddedLogs(given.environment != nullptr ? *given.environment
                                                                : *rocksdb::Env::Default())),
        options(given),
        page_cache(given.cache_bytes) {}

  std::string ScratchFile(PartitionId partition) const {
    return folder.scratch() / Concat(partition, ".sst");
  }

  // Every write to the log is synced, so only the last can be torn.
  rocksdb::WriteOptions Writing() const {
    rocksdb::WriteOptions writing;
    writing.sync = options.syncs;
    return writing;
  }

  DataFolder folder;
  std::unique_ptr<rocksdb::Env> environment;
  rocksdb::Options page_options;
  std::unique_ptr<rocksdb::DB> database;
  std::unique_ptr<rocksdb::ColumnFamilyHandle> small_keys;
  std::unique_ptr<rocksdb::ColumnFamilyHandle> pages;
  DiskOptions options;
  PageCache page_cache;
  std::optional<KeyIndexes> indexes;
  // A checkpoint must not meet a commit that names a file which was ingested after it began.
  std::shared_mutex ingestion;
  std::atomic<bool> deletes_files = true;
  NewFiles new_files;  // It comes last, since its threads use the rest.
};

Disk::Disk(const std::filesystem::path& folder, const DiskOptions& options)
    : impl_(std::make_unique<Impl>(folder, options)) {
  const std::shared_ptr<rocksdb::Cache> cache =
      rocksdb::NewLRUCache(options.cache_bytes / 16, kCacheShardBits);
  impl_->page_options = {DatabaseOptions(impl_->environment.get()), FamilyOptions(cache)};
  impl_->page_options.disable_auto_compactions = true;
  const std::vector<rocksdb::ColumnFamilyDescriptor> families = {
      {rocksdb::kDefaultColumnFamilyName, FamilyOptions(cache)},
      {kPagesFamily, impl_->page_options}};
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  rocksdb::DB* database = nullptr;
  Check(rocksdb::DB::Open(impl_->page_options, impl_->folder.database(), families, &handles,
                          &database),
        "open the data folder");
  impl_->database.reset(database);
  impl_->small_keys.reset(handles[0]);
  impl_->pages.reset(handles[1]);
  impl_->indexes.emplace(
      options.index_bytes, std::make_unique<IndexFiles>(impl_->folder.indexes(), ListPartitions()),
      [impl = impl_.get()](size_t bytes) {
        return impl->folder.FreeBytes() >= bytes + 2 * impl->options.reserve_bytes;
      });
  if (impl_->folder.format() != DataFolder::Format::kCurrent) Migrate();
}

// A kill may come between any two steps. The earlier release refuses the folder before any key
// changes. All keys change in one batch, along with the key that tells the next start that they
// did.
void Disk::Migrate() {
  const std::string version = Concat(DataFolder::kFormatVersion);
  if (Get(kMigratedKey) != version) {
    if (!impl_->options.migration) {
      throw SqlError(SqlState::kIoError, "the data folder has the previous format");
    }
    DiskBatch batch = impl_->options.migration(*this);
    batch.Put(kMigratedKey, version);
    impl_->folder.SetFormat(DataFolder::Format::kMigrating);
    Write(batch);
  }
  Check(impl_->database->SyncWAL(), "migrate the data folder");
  impl_->folder.SetFormat(DataFolder::Format::kCurrent);
  LogInfo("the data folder was migrated to format " + version);
}

Disk::~Disk() = default;

void Disk::Write(const DiskBatch& batch) {
  rocksdb::WriteBatch writes;
  for (const auto& [key, value] : batch.entries) {
    Check(value ? writes.Put(key, *value) : writes.Delete(key), "prepare a commit");
  }
  Check(impl_->database->Write(impl_->Writing(), &writes), "write a commit");
}

// The failed batch may lie in the log, so a flush retires that. It needs a key to flush.
void Disk::ResumeWriting() {
  try {
    rocksdb::DB& database = *impl_->database;
    Check(database.Resume(), "write since an earlier failure");
    rocksdb::WriteOptions unlogged;
    unlogged.disableWAL = true;
    Check(database.Delete(unlogged, ""), "write since an earlier failure");
    Check(database.Flush({}), "write since an earlier failure");
  } catch (SqlError& error) {
    error.Hint("Mend the disk. If writes are still refused then, restart the server.");
    throw;
  }
  impl_->deletes_files = true;
}

DiskSnapshot Disk::TakeSnapshot() {
  rocksdb::DB* database = impl_->database.get();
  return {database->GetSnapshot(),
          [database](const rocksdb::Snapshot* snapshot) { database->ReleaseSnapshot(snapshot); }};
}

std::optional<std::string> Disk::Get(std::string_view key, const DiskSnapshot& snapshot) {
  std::string value;
  const rocksdb::Status status = impl_->database->Get(ReadingAt(snapshot), key, &value);
  if (status.IsNotFound()) return std::nullopt;
  Check(status, "read a record");
  return value;
}

void Disk::Scan(std::string_view prefix, const KeyVisitor& visit, const DiskSnapshot& snapshot) {
  std::string end(prefix.substr(0, prefix.find_last_not_of('\xff') + 1));
  ++end.back();
  const auto visit_all = [&](std::string_view key, std::string_view value) {
    visit(key, value);
    return true;
  };
  ScanRange(prefix, end, visit_all, snapshot);
}

void Disk::ScanRange(std::string_view first, std::string_view end,
                     const std::function<bool(std::string_view, std::string_view)>& visit,
                     const DiskSnapshot& snapshot) {
  // Without an upper bound, the last step would wade through the deleted keys that follow.
  const rocksdb::Slice bound(end);
  rocksdb::ReadOptions options = ReadingAt(snapshot);
  options.iterate_upper_bound = &bound;
  const std::unique_ptr<rocksdb::Iterator> keys(impl_->database->NewIterator(options));
  keys->Seek(first);
  while (keys->Valid() && visit(keys->key().ToStringView(), keys->value().ToStringView())) {
    keys->Next();
  }
  Check(keys->status(), "read records");
}

void Disk::DeleteRange(std::string_view first, std::string_view end) {
  Check(impl_->database->DeleteRange(impl_->Writing(), impl_->small_keys.get(), first, end),
        "delete records");
}

void Disk::WritePartition(PartitionId partition, std::span<const EncodedColumn> columns) {
  size_t bytes = 0;
  for (const EncodedColumn& column : columns) {
    for (const std::string& page : column.pages) bytes += page.size();
  }
  RequireRoom(bytes);
  absl::Cleanup discard = [&] { DeletePartition(partition); };
  // The disk starts on the first pages while the later ones are put together.
  rocksdb::EnvOptions writing;
  writing.bytes_per_sync = writing.writable_file_max_buffer_size = kWriteBytes;
  const auto file =
      std::make_shared<rocksdb::SstFileWriter>(writing, impl_->page_options, impl_->pages.get(),
                                               /*invalidate_page_cache=*/false);
  Check(file->Open(impl_->ScratchFile(partition)), "write a partition");
  std::string buffer;
  for (uint32_t column = 0; column < columns.size(); ++column) {
    const std::vector<std::string>& pages = columns[column].pages;
    for (uint32_t number = 0; number < pages.size(); ++number) {
      Check(file->Put(PageKey(partition, column, number), Skewed(pages[number], buffer)),
            "write a partition");
    }
  }
  impl_->new_files.Add(partition, [file] { Check(file->Finish(), "write a partition"); });
  std::move(discard).Cancel();
}

void Disk::Ingest(std::span<const PartitionId> partitions) {
  impl_->new_files.Ingest(partitions, [this](const std::vector<PartitionId>& synced) {
    std::vector<std::string> files;
    for (const PartitionId partition : synced) files.push_back(impl_->ScratchFile(partition));
    rocksdb::IngestExternalFileOptions options;
    options.move_files = true;
    options.snapshot_consistency = false;
    options.write_global_seqno = false;
    const std::shared_lock lock(impl_->ingestion);
    Check(impl_->database->IngestExternalFile(impl_->pages.get(), files, options),
          "store a partition");
  });
}

std::string Disk::ReadPage(PartitionId partition, uint32_t column, uint32_t number) {
  Ingest({&partition, 1});
  rocksdb::ReadOptions options;
  options.fill_cache = false;
  std::string bytes;
  Check(
      impl_->database->Get(options, impl_->pages.get(), PageKey(partition, column, number), &bytes),
      "read a page");
  return bytes;
}

PageCache& Disk::page_cache() { return impl_->page_cache; }

KeyIndexes& Disk::indexes() { return *impl_->indexes; }

void Disk::DeletePartition(PartitionId partition) {
  impl_->new_files.Forget(partition);
  if (!impl_->deletes_files) return;
  impl_->indexes->Delete(partition);
  std::error_code ignored;
  if (std::filesystem::remove(impl_->ScratchFile(partition), ignored)) return;
  const std::string first = KeyPart(partition);
  const std::string next = KeyPart(partition + 1);
  const rocksdb::Slice begin(first);
  const rocksdb::Slice end(next);
  const rocksdb::Status status =
      rocksdb::DeleteFilesInRange(impl_->database.get(), impl_->pages.get(), &begin, &end);
  if (!status.ok()) LogWarning("could not delete a partition: " + status.ToString());
}

std::vector<PartitionId> Disk::ListPartitions() {
  std::vector<rocksdb::LiveFileMetaData> files;
  impl_->database->GetLiveFilesMetaData(&files);
  std::vector<PartitionId> partitions;
  for (const rocksdb::LiveFileMetaData& file : files) {
    if (file.column_family_name != kPagesFamily) continue;
    partitions.push_back(ReadKeyPart(file.smallestkey, 0));
  }
  return partitions;
}

void Disk::RequireRoom(size_t bytes, bool may_free_space) const {
  const size_t reserve = impl_->options.reserve_bytes;
  const size_t kept = may_free_space ? std::min(reserve, kLeastFreeBytes) : reserve;
  const size_t free = impl_->folder.FreeBytes();
  if (free >= kept && free - kept >= bytes) return;
  throw SqlError(SqlState::kDiskFull, "the disk of the data folder is full")
      .Detail(Concat("It has ", free >> 20, " MiB free, and ", kept >> 20, " are held in reserve."))
      .Hint("Make room, or drop tables after setting their DATA_RETENTION_TIME_IN_DAYS to 0.");
}

size_t Disk::FreeBytes() const { return impl_->folder.FreeBytes(); }

size_t Disk::UsedBytes() const {
  uint64_t bytes = 0;
  impl_->database->GetAggregatedIntProperty(rocksdb::DB::Properties::kTotalSstFilesSize, &bytes);
  return bytes;
}

int Disk::OpenTemporaryFile() const {
  std::string path = impl_->folder.scratch() / "spill-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) {
    throw SqlError(SqlState::kIoError,
                   Concat("could not make a temporary file: ", std::strerror(errno)));
  }
  unlink(path.c_str());
  return descriptor;
}

// Ingestion waits only while files are linked within the data folder. Copying them to another file
// system comes afterwards.
void Disk::Checkpoint(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  std::string holder = impl_->folder.scratch() / "checkpoint-XXXXXX";
  if (mkdtemp(holder.data()) == nullptr) throw std::system_error(errno, std::generic_category());
  const absl::Cleanup tidy = [&] {
    std::error_code ignored;
    fs::remove_all(holder, ignored);
  };
  const fs::path name = impl_->folder.database().filename();
  rocksdb::Checkpoint* made = nullptr;
  Check(rocksdb::Checkpoint::Create(impl_->database.get(), &made), "take a checkpoint");
  const std::unique_ptr<rocksdb::Checkpoint> checkpoint(made);
  {
    const std::lock_guard lock(impl_->ingestion);
    Check(checkpoint->CreateCheckpoint(holder / name), "take a checkpoint");
  }
  std::error_code error;
  fs::rename(holder / name, folder / name, error);
  if (error == std::errc::cross_device_link) {
    fs::copy(holder / name, folder / name, fs::copy_options::recursive);
  } else if (error) {
    throw std::system_error(error);
  }
  impl_->folder.CopyFormatTo(folder);
}

void Disk::StopDeleting() { impl_->deletes_files = false; }

}  // namespace freshet
