#include "lake/managed/publisher.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <system_error>

#include "catalog/retention.h"
#include "functions/scalar/generation.h"
#include "lake/managed/snapshot_metadata.h"
#include "lake/managed/snapshot_writer.h"
#include "session/dropped_objects.h"
#include "session/statement_run.h"
#include "storage/table.h"
#include "storage/tagged_fields.h"
#include "types/log.h"

namespace freshet {
namespace {

// The least time that a reader has to finish.
constexpr Micros kReadersGrace = kHour;
constexpr Micros kIdleCopyLife = 7 * kDay;
constexpr size_t kLocationSuffixDigits = 8;

// It stays when the folder is renamed, and differs for a backup or any other copy.
std::string IdentityOf(const std::filesystem::path& folder) {
  struct statx status {};
  if (statx(AT_FDCWD, folder.c_str(), 0, STATX_INO | STATX_BTIME, &status) != 0) {
    throw std::system_error(errno, std::generic_category(), folder);
  }
  return Concat(status.stx_ino, " ", status.stx_btime.tv_sec, ".", status.stx_btime.tv_nsec);
}

std::string AsFolderName(std::string name) {
  std::ranges::replace_if(
      name, [](char c) { return !absl::ascii_isalnum(c) && c != '-'; }, '_');
  return name.substr(0, 100);
}

std::string NewLocation(const Object& table, bool is_copy, const Volume& volume,
                        const Catalog& catalog) {
  std::string path =
      is_copy ? Concat("freshet_work/copy_", table.id) : table.iceberg->base_location;
  if (path.empty()) {
    for (const std::string& name : catalog.PathOf(table))
      path += Concat(path.empty() ? "" : "/", AsFolderName(name));
  }
  return Concat(volume.url(), path, ".", RandomUuid().substr(0, kLocationSuffixDigits));
}

bool CanEvolve(const iceberg::Schema& from, const iceberg::Schema& to) {
  return std::ranges::all_of(to, [&](const iceberg::Field& field) {
    const iceberg::Field* earlier = iceberg::FindField(from, field.id);
    return earlier == nullptr || iceberg::Widens(*earlier, field);
  });
}

Micros SnapshotRetention(const Publication& publication, const Catalog& catalog) {
  const ObjectPtr table = catalog.Find(publication.table);
  return std::max(kReadersGrace, table && !publication.is_copy ? RetentionOf(*table, catalog) : 0);
}

// No object has a negative id, so neither DML nor DDL waits for this lock.
LockRequest PublishingLock(ObjectId table) {
  return {-table, LockRequest::Kind::kWrite, false, "publication"};
}

}  // namespace

// One call's work on one table, while it has the turn.
class Publisher::Turn {
 public:
  Turn(Publisher& publisher, ObjectId table, const CheckCanceled& check_canceled)
      : publisher_(publisher),
        session_(publisher.background_),
        check_([this, &check_canceled] {
          session_->CheckCanceled();
          check_canceled();
        }),
        lock_(session_->engine().store()),
        run_(*session_, std::make_shared<Transaction>(session_->engine().store())) {
    lock_.Lock(PublishingLock(table), {.check_canceled = check_});
    run_.MoveToLatestSnapshot();
    snapshot_ = run_.transaction().snapshot();
  }

  const Snapshot& snapshot() const { return *snapshot_; }
  Transaction& transaction() const { return run_.transaction(); }

  Publication Publish(const Object& table, Version version, std::optional<ObjectId> copy_volume) {
    const ObjectId volume_id = copy_volume ? *copy_volume : table.iceberg->volume;
    const Volume volume(volume_id, run_.catalog(), run_.engine(), check_);
    const iceberg::Schema schema = PublishedSchema(table, copy_volume.has_value());
    std::optional<Publication> found = ReadPublication(table.id, copy_volume, transaction());
    if (found && !MayGoOn(*found, schema, volume)) found.reset();
    Publication publication =
        found ? *std::move(found)
              : Start(table, version, volume_id, copy_volume.has_value(), volume);

    // If anything below fails, the next turn looks for orphans.
    SetTidy(publication, false);
    const bool is_behind = publication.snapshots.empty() || schema != publication.schema() ||
                           DiffersBetween(table.id, publication.version, version);
    if (is_behind) {
      SnapshotWriter(publication, table, volume, run_, check_).MoveTo(version);
      Commit(publication, volume);
      if (SnapshotWriter(publication, table, volume, run_, check_).Compact())
        Commit(publication, volume);
    } else {
      KeepUp(publication, version, volume);
    }
    SetTidy(publication, true);
    return publication;
  }

  bool DiffersBetween(ObjectId table, Version a, Version b) const {
    const std::shared_ptr<Table> rows = transaction().store().FindTable(table);
    if (a == b || !rows) return false;
    return std::min(a, b) < rows->history_start()
               ? rows->last_change() > std::min(a, b)
               : HasRows(table, {RowSet::Kind::kLost, std::min(a, b), std::max(a, b)}) ||
                     HasRows(table, {RowSet::Kind::kGained, std::min(a, b), std::max(a, b)});
  }

 private:
  Micros now() const { return publisher_.background_.Now(); }

  bool HasRows(ObjectId table, RowSet rows) const {
    const std::vector<StoredColumn> no_columns;
    for (const PartitionScan& scan : transaction().Scan(table, rows)) {
      Generator<Batch> batches = scan.Read(no_columns);
      while (const std::optional<Batch> batch = batches.Next()) {
        if (batch->size > 0) return true;
      }
    }
    return false;
  }

  // Returns what it was.
  bool SetTidy(const Publication& publication, bool is_tidy) {
    const std::lock_guard lock(publisher_.mutex_);
    std::set<std::string>& tidy = publisher_.tidy_locations_;
    return is_tidy ? !tidy.insert(publication.location).second
                   : tidy.erase(publication.location) > 0;
  }

  // If it may not, this lets go of it, for the commit that starts another.
  bool MayGoOn(Publication& publication, const iceberg::Schema& schema, const Volume& volume) {
    const bool is_ours = publication.writer == publisher_.writer_ &&
                         publication.location.starts_with(volume.url()) &&
                         (SetTidy(publication, false) || RemoveOrphans(publication, volume));
    if (is_ours && (publication.schemas.empty() || CanEvolve(publication.schema(), schema)))
      return true;
    LogWarning(Concat("the Iceberg table at ", publication.location,
                      " is published afresh elsewhere: ",
                      is_ours ? "the type of a column has changed"
                              : "this data folder did not write all that is there"));
    ErasePublication(publication, transaction());
    publication.abandoned_on = now();
    if (is_ours) WritePublication(publication, transaction());
    return false;
  }

  Publication Start(const Object& table, Version version, ObjectId volume_id, bool is_copy,
                    const Volume& volume) {
    volume.CheckWritable();
    Publication publication{table.id,
                            volume_id,
                            is_copy,
                            publisher_.writer_,
                            RandomUuid(),
                            NewLocation(table, is_copy, volume, run_.catalog()),
                            transaction().store().NewId(),
                            version};
    CommitRecord(publication);
    return publication;
  }

  // With no row to publish, snapshots still expire, and the pin lets go of rows that came and went.
  void KeepUp(Publication& publication, Version version, const Volume& volume) {
    const bool moves_pin =
        version > publication.version &&
        transaction().store().ChangedSince(publication.table, publication.version);
    if (moves_pin) publication.version = version;
    if (NextExpiryOf(publication, run_.catalog()).value_or(INT64_MAX) <= now())
      return Commit(publication, volume);
    if (moves_pin) CommitRecord(publication);
  }

  void Commit(Publication& publication, const Volume& volume) {
    const std::vector<std::string> expired =
        ExpireSnapshots(now(), SnapshotRetention(publication, run_.catalog()), publication);
    WriteMetadata(volume, now(), publication);
    CommitRecord(publication);
    for (const std::string& url : expired) volume.Remove(url);
  }

  void CommitRecord(const Publication& publication) {
    WritePublication(publication, transaction());
    transaction().Commit();
    transaction().ReadAt(transaction().store().Latest());
  }

  Publisher& publisher_;
  JobSession session_;
  const CheckCanceled check_;
  Transaction lock_;
  StatementRun run_;
  SnapshotPtr snapshot_;  // It holds the rows of the turn's start.
};

Publisher::Publisher(Background& background)
    : background_(background),
      writer_(IdentityOf(background.engine().options().data_folder)),
      started_on_(background.Now()) {}

std::optional<Publication> Publisher::Publish(ObjectId id, const CheckCanceled& check_canceled) {
  Turn turn(*this, id, check_canceled);
  const ObjectPtr table = CatalogOf(turn.snapshot())->Find(id);
  if (!table || !IsManagedIceberg(*table)) return std::nullopt;
  return turn.Publish(*table, turn.snapshot().version, std::nullopt);
}

Publication Publisher::PublishAt(const Object& table, Version version, ObjectId volume,
                                 const CheckCanceled& check_canceled) {
  Turn turn(*this, table.id, check_canceled);
  // Its own readers must never see it go back.
  const ObjectPtr latest = CatalogOf(turn.snapshot())->Find(table.id);
  if (latest && IsManagedIceberg(*latest) && latest->iceberg->volume == volume &&
      PublishedSchema(*latest, /*is_copy=*/false) == PublishedSchema(table, /*is_copy=*/false)) {
    const std::optional<Publication> own =
        ReadPublication(table.id, std::nullopt, turn.transaction());
    if (!own || own->version <= version || !turn.DiffersBetween(table.id, version, own->version)) {
      return turn.Publish(table, std::max(version, own ? own->version : 0), std::nullopt);
    }
  }
  Publication copy = turn.Publish(table, version, volume);
  const std::lock_guard lock(mutex_);
  used_on_[copy.key()] = background_.Now();
  return copy;
}

std::optional<Micros> Publisher::NextExpiryOf(const Publication& publication,
                                              const Catalog& catalog) {
  return NextExpiry(publication, SnapshotRetention(publication, catalog));
}

bool Publisher::IsNeeded(const Publication& publication, const Transaction& transaction) const {
  const Micros now = background_.Now();
  if (publication.abandoned_on) return now < *publication.abandoned_on + kReadersGrace;
  const ObjectPtr table = CatalogOf(*transaction.snapshot())->Find(publication.table);
  if (publication.is_copy) {
    const std::lock_guard lock(mutex_);
    const auto used = used_on_.find(publication.key());
    return table && !table->access.has_policies() &&
           now < (used == used_on_.end() ? started_on_ : used->second) + kIdleCopyLife;
  }
  return table || std::ranges::any_of(ListDropped(transaction), [&](const DroppedObject& dropped) {
           return std::ranges::count(dropped.objects, publication.table, &Object::id) > 0;
         });
}

void Publisher::Remove(const Publication& listed) {
  const CheckCanceled never = [] {};
  const Turn turn(*this, listed.table, never);
  Transaction& transaction = turn.transaction();
  const std::optional<std::string> bytes = transaction.GetRecord(listed.key());
  if (!bytes) return;
  const auto publication = DecodeTagged<Publication>(*bytes);
  if (IsNeeded(publication, transaction)) return;
  const ObjectPtr volume = CatalogOf(turn.snapshot())->Find(publication.volume);
  if (volume && publication.writer == writer_) {
    RemoveAllFiles(publication, Volume(*volume, background_.engine(), never));
  } else {
    LogInfo(Concat("the files at ", publication.location,
                   " are no longer needed here, and are left as they are"));
  }
  ErasePublication(publication, transaction);
  transaction.Commit();
}

bool Publisher::Sweep() {
  const Transaction transaction(background_.engine().store());
  bool has_more = false;
  for (const Publication& publication : AllPublications(transaction)) {
    const bool is_of_live_table = !publication.is_copy && !publication.abandoned_on &&
                                  CatalogOf(*transaction.snapshot())->Find(publication.table);
    if (is_of_live_table) continue;
    has_more = true;
    try {
      if (!IsNeeded(publication, transaction)) Remove(publication);
    } catch (const SqlError& error) {
      LogWarning(
          Concat("could not remove the files at ", publication.location, ": ", error.message()));
    }
  }
  return has_more;
}

}  // namespace freshet
