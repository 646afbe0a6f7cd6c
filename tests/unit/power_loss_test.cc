// A pipeline runs over a file system that knows which bytes are synced. At seeded moments the
// folder is copied as a power cut would leave it, and each copy must keep the three promises.
#include <rocksdb/env.h>
#include <rocksdb/file_system.h>
#include <sys/stat.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <fstream>
#include <random>

#include "absl/cleanup/cleanup.h"
#include "pipeline/pipeline.h"
#include "session/engine.h"
#include "session/session.h"
#include "statements/register.h"
#include "types/strings.h"

namespace freshet {
namespace {

namespace fs = std::filesystem;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

// 0 if the file has gone.
ino_t InodeOf(const fs::path& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

struct Cut {
  fs::path folder;
  int64_t acknowledged_rows = 0;
};

class FragileFiles final : public rocksdb::FileSystemWrapper {
 public:
  FragileFiles(fs::path folder, uint32_t seed)
      : FileSystemWrapper(FileSystem::Default()), folder_(std::move(folder)), random_(seed) {}

  const char* Name() const override { return "fragile"; }

  IOStatus NewWritableFile(const std::string& name, const rocksdb::FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file,
                           IODebugContext* debug) override {
    const auto lock = Step();
    IOStatus status = target()->NewWritableFile(name, options, file, debug);
    synced_bytes_[InodeOf(name)] = 0;
    if (status.ok()) *file = std::make_unique<File>(std::move(*file), InodeOf(name), *this);
    return status;
  }
  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                      IODebugContext* debug) override {
    const auto lock = Step();
    return target()->RenameFile(from, to, options, debug);
  }
  IOStatus LinkFile(const std::string& from, const std::string& to, const IOOptions& options,
                    IODebugContext* debug) override {
    const auto lock = Step();
    return target()->LinkFile(from, to, options, debug);
  }
  IOStatus DeleteFile(const std::string& name, const IOOptions& options,
                      IODebugContext* debug) override {
    const auto lock = Step();
    return target()->DeleteFile(name, options, debug);
  }

  std::atomic<int64_t> acknowledged_rows = -1;  // No cut comes while it is negative.
  std::vector<Cut> cuts;
  std::atomic<bool> is_full = false;  // Syncs fail, though the bytes stay.

 private:
  class File final : public rocksdb::FSWritableFileOwnerWrapper {
   public:
    File(std::unique_ptr<FSWritableFile> file, ino_t inode, FragileFiles& files)
        : FSWritableFileOwnerWrapper(std::move(file)), inode_(inode), files_(files) {}

    IOStatus Sync(const IOOptions& options, IODebugContext* debug) override {
      const auto lock = files_.Step();
      files_.synced_bytes_[inode_] = target()->GetFileSize(options, debug);
      return files_.is_full ? IOStatus::NoSpace() : IOStatus::OK();
    }
    IOStatus Fsync(const IOOptions& options, IODebugContext* debug) override {
      return Sync(options, debug);
    }

   private:
    ino_t inode_;
    FragileFiles& files_;
  };

  // The power may fail before any operation.
  std::unique_lock<std::mutex> Step() {
    std::unique_lock lock(mutex_);
    if (acknowledged_rows >= 0 && random_() % 4 == 0) CopyWhatSurvives();
    return lock;
  }

  // Half the cuts lose all that was not synced, and the others a part of it.
  void CopyWhatSurvives() {
    const Cut cut{Concat(folder_.string(), "-", cuts.size()), acknowledged_rows};
    const bool tears = random_() % 2 == 0;
    fs::create_directories(cut.folder / "rocksdb");
    fs::copy_file(folder_ / "FORMAT", cut.folder / "FORMAT");
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_ / "rocksdb")) {
      const fs::path copy = cut.folder / "rocksdb" / entry.path().filename();
      fs::copy_file(entry.path(), copy);
      const auto synced = synced_bytes_.find(InodeOf(entry.path()));
      if (synced == synced_bytes_.end()) continue;
      if (tears && copy.extension() == ".log" && random_() % 2 == 0) {
        BlankSomeSectors(copy, synced->second);
        continue;
      }
      const uint64_t unsynced = fs::file_size(copy) - synced->second;
      fs::resize_file(copy, synced->second + (tears ? random_() % (unsynced + 1) : 0));
    }
    cuts.push_back(cut);
  }

  // A log is written over zeros, and any of its new sectors may not have arrived.
  void BlankSomeSectors(const fs::path& log, size_t from) {
    constexpr size_t kSectorBytes = 512;
    const size_t size = fs::file_size(log);
    std::fstream file(log, std::ios::in | std::ios::out | std::ios::binary);
    for (size_t end = from; from < size; from = end) {
      end = std::min(size, (from / kSectorBytes + 1) * kSectorBytes);
      if (random_() % 2 == 0) continue;
      file.seekp(static_cast<std::streamoff>(from)) << std::string(end - from, '\0');
    }
  }

  fs::path folder_;
  std::mutex mutex_;
  std::mt19937 random_;
  std::map<ino_t, uint64_t> synced_bytes_;
};

class Server {
 public:
  Server(const fs::path& folder, const DiskOptions& disk)
      : engine_({.data_folder = folder, .manual_clock = 0, .disk = disk}) {
    RegisterCoreStatements(engine_);
    pipeline_.emplace(engine_, PipelineOptions()).Start();
  }

  // Returns the last statement's first value, if that is a number.
  int64_t Run(const std::string& sql) {
    int64_t value = 0;
    for (const ast::StatementPtr& statement : session_.Parse(sql).statements) {
      Result result = session_.Execute(*statement);
      while (const std::optional<Batch> batch = result.rows.Next()) {
        const Vector& first = batch->columns[0];
        if (first.type().id == TypeId::kNumber) value = static_cast<int64_t>(first.GetWide(0));
      }
      session_.EndRequest();
    }
    return value;
  }

  void AwaitUpkeep() { engine_.store().AwaitUpkeep(); }

 private:
  Engine engine_;
  std::optional<Pipeline> pipeline_;
  Client client_;
  Session session_{engine_, client_};
};

constexpr const char* kPipeline = R"(
  CREATE TABLE source (id INT, n INT) DATA_RETENTION_TIME_IN_DAYS = 0;
  CREATE TABLE sink (id INT);
  CREATE STREAM arrivals ON TABLE source APPEND_ONLY = TRUE;
  CREATE TASK copy_rows WHEN SYSTEM$STREAM_HAS_DATA('arrivals') AS
    INSERT INTO sink SELECT id FROM arrivals;
  ALTER TASK copy_rows RESUME;
  CREATE DYNAMIC TABLE totals TARGET_LAG = '1 minute' AS
    SELECT id % 50 AS bucket, SUM(n) AS total, MAX(n) AS most FROM source GROUP BY 1)";

// Its sizes bring tails, sealing, files of their own and compaction.
void RunWorkload(const fs::path& folder, uint32_t seed,
                 const std::shared_ptr<FragileFiles>& files) {
  constexpr int64_t kSizes[] = {1, 50, 3000, 3000, 9000};
  const std::unique_ptr<rocksdb::Env> environment = rocksdb::NewCompositeEnv(files);
  Server server(folder, {.environment = environment.get()});
  server.Run(kPipeline);
  std::mt19937 random(seed);
  files->acknowledged_rows = 0;
  for (int step = 0; step < 8; ++step) {
    const int64_t rows = files->acknowledged_rows;
    const int64_t more = kSizes[random() % std::size(kSizes)];
    server.Run(Concat("INSERT INTO source SELECT i, 0 FROM generate_series(", rows + 1, ", ",
                      rows + more, ") i"));
    files->acknowledged_rows += more;
    server.Run(Concat("UPDATE source SET n = n + 1 WHERE id % ", 2 + random() % 5, " = 0"));
    if (random() % 2 == 0) server.Run("SELECT SYSTEM$ADVANCE_CLOCK('1 minute')");
    if (random() % 2 == 0) server.AwaitUpkeep();
  }
}

void CheckPromises(const Cut& cut) {
  Server server(cut.folder, {.syncs = false});
  const int64_t rows = server.Run("SELECT COUNT(*) FROM source");
  REQUIRE(rows >= cut.acknowledged_rows);
  REQUIRE(server.Run("SELECT ZEROIFNULL(SUM(id)) FROM source") == rows * (rows + 1) / 2);
  REQUIRE(server.Run("SELECT SYSTEM$VERIFY_DYNAMIC_TABLE('totals')") == 0);
  server.Run("SELECT SYSTEM$ADVANCE_CLOCK('2 minutes')");
  REQUIRE(server.Run("SELECT COUNT(*) FROM sink") == rows);
  REQUIRE(server.Run("SELECT COUNT(DISTINCT id) FROM sink") == rows);
  REQUIRE(server.Run("SELECT ZEROIFNULL(SUM(total)) FROM totals") ==
          server.Run("SELECT ZEROIFNULL(SUM(n)) FROM source"));
}

void SurviveCuts(size_t count) {
  const fs::path root = fs::temp_directory_path() / Concat("freshet-power-", getpid());
  const absl::Cleanup tidy = [&] { fs::remove_all(root); };
  for (uint32_t seed = 1, done = 0; done < count; ++seed) {
    fs::remove_all(root);
    const auto files = std::make_shared<FragileFiles>(root / "data", seed);
    RunWorkload(root / "data", seed, files);
    REQUIRE(!files->cuts.empty());
    for (const Cut& cut : files->cuts) {
      INFO("seed " << seed << ", " << cut.folder.filename());
      CheckPromises(cut);
      ++done;
    }
  }
}

}  // namespace

TEST_CASE("the promises hold through power cuts") { SurviveCuts(40); }

TEST_CASE("writes resume after a failed one, which stays undone") {
  const fs::path root = fs::temp_directory_path() / Concat("freshet-full-", getpid());
  const absl::Cleanup tidy = [&] { fs::remove_all(root); };
  for (const char* rows : {"1", "20000"}) {
    fs::remove_all(root);
    const auto files = std::make_shared<FragileFiles>(root / "data", 1);
    {
      const std::unique_ptr<rocksdb::Env> environment = rocksdb::NewCompositeEnv(files);
      Server server(root / "data", {.environment = environment.get()});
      server.Run(Concat(kPipeline, "; INSERT INTO source VALUES (1, 0)"));
      files->is_full = true;
      REQUIRE_THROWS_WITH(
          server.Run(Concat("INSERT INTO source SELECT -1, 0 FROM generate_series(1, ", rows, ")")),
          Catch::Contains("No space left"));
      REQUIRE(server.Run("SELECT SUM(id) FROM source") == 1);
      files->is_full = false;
      server.Run("INSERT INTO source VALUES (2, 0)");
    }
    CheckPromises({root / "data", 2});
  }
}

TEST_CASE("the promises hold through a thousand power cuts", "[.power]") { SurviveCuts(1000); }

}  // namespace freshet
