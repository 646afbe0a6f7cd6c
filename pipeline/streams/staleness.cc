#include "pipeline/streams/staleness.h"

#include "catalog/catalog_edit.h"
#include "catalog/retention.h"
#include "pipeline/streams/redefined_views.h"
#include "pipeline/streams/streams.h"
#include "planner/outside_tables.h"
#include "session/dropped_objects.h"
#include "session/statement_run.h"
#include "statements/tables/table_details.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr const char* kUptimeRecord = "uptime";
constexpr Micros kLongestUptimeGap = kUptimePeriod + 5 * kMinute;

Micros LastRenewed(const Object& stream, const Transaction& transaction) {
  return std::max(ReadOffset(stream, transaction).set_at,
                  ReadRenewal(stream, transaction).value_or(INT64_MIN));
}

bool HasLostInput(const Object& stream, const Catalog& catalog, const Transaction& transaction) {
  std::vector<ObjectId> missing = InputsOfStream(stream);
  std::erase_if(missing, [&](ObjectId id) { return catalog.Find(id) != nullptr; });
  if (missing.empty()) return false;
  for (const DroppedObject& dropped : ListDropped(transaction)) {
    for (const Object& object : dropped.objects) std::erase(missing, object.id);
  }
  return !missing.empty();
}

// How long ago the server was last known to run. A manual clock has no downtime.
Micros TimeSinceSeenUp(Micros renewed, const Transaction& transaction) {
  const Clock& clock = transaction.store().clock();
  if (clock.is_manual()) return 0;
  const std::optional<std::string> seen = transaction.GetCommittedRecord(kUptimeRecord);
  return clock.Now() - (seen ? std::max(renewed, ByteReader(*seen).Integer()) : renewed);
}

}  // namespace

ObjectPtr SourceOf(const Object& stream, const Catalog& catalog) {
  return catalog.Find(stream.As<StreamDetails>().source);
}

std::optional<Micros> LifeOf(const Object& stream, const Catalog& catalog) {
  std::optional<Micros> life;
  for (const ObjectId id : TablesOfStream(stream)) {
    const ObjectPtr table = catalog.Find(id);
    if (table && HasExtensionLimit(*table, catalog)) {
      life = Earlier(life, ExtendedRetentionOf(*table, catalog));
    }
  }
  return life;
}

std::optional<Micros> StaleAfter(const Object& stream, const Catalog& catalog,
                                 const Transaction& transaction) {
  const std::optional<Micros> life = LifeOf(stream, catalog);
  if (!life) return std::nullopt;
  const Micros renewed = LastRenewed(stream, transaction);
  const Micros gap = TimeSinceSeenUp(renewed, transaction);
  return renewed + *life + (gap > kLongestUptimeGap ? gap : 0);
}

void RecordUptime(bool has_just_started, Store& store) {
  if (store.clock().is_manual()) return;
  Transaction transaction(store);
  const CatalogPtr catalog = CatalogOf(*transaction.snapshot());
  for (const ObjectPtr& stream : catalog->All(ObjectKind::kStream, kEverySession)) {
    if (!LifeOf(*stream, *catalog)) continue;
    const Micros renewed = LastRenewed(*stream, transaction);
    const Micros gap = TimeSinceSeenUp(renewed, transaction);
    if (has_just_started || gap > kLongestUptimeGap) {
      WriteRenewal(*stream, renewed + gap, transaction);
    }
    transaction.PutRecord(kUptimeRecord, ByteWriter().Integer(store.clock().Now()).Take());
  }
  transaction.Commit();
}

std::optional<std::string> WhyStale(const Object& stream, const StatementRun& run) {
  const Catalog& catalog = run.catalog();
  if (!SourceOf(stream, catalog)) return "its base table was dropped or replaced";
  for (const ObjectId id : TablesOfStream(stream)) {
    const ObjectPtr table = catalog.Find(id);
    if (!table) return "its base table was dropped or replaced";
    if (TableDetailsOf(*table).change_tracking == false) return "change tracking was turned off";
  }
  for (const ViewInput& input : stream.As<StreamDetails>().view_inputs) {
    const ObjectPtr object = catalog.Find(input.id);
    if (!object || object->name != input.name) return "something under its view was replaced";
  }
  if (run.now() > StaleAfter(stream, catalog, run.transaction()).value_or(INT64_MAX)) {
    return "it was not consumed within its table's MAX_DATA_EXTENSION_TIME_IN_DAYS";
  }
  const StreamOffset offset = ReadOffset(stream, run.transaction());
  if (offset.is_expired) return "its changes are no longer kept";
  for (const ObjectId id : TablesOfStream(stream)) {
    if (IsForeignIceberg(*catalog.Find(id)) &&
        run.environment().outside_tables().HasExpired(id, offset.version, run.transaction())) {
      return "the Iceberg snapshot at its offset has expired";
    }
  }
  return std::nullopt;
}

SqlError Stale(const Object& stream, std::string_view reason) {
  return SqlError(SqlState::kWrongState, Concat(stream.Label(), " is stale: ", reason))
      .Hint("Run CREATE OR REPLACE STREAM to start it anew.");
}

StreamOffset FreshOffsetOf(const Object& stream, const StatementRun& run) {
  if (const std::optional<std::string> reason = WhyStale(stream, run)) throw Stale(stream, *reason);
  return ReadOffset(stream, run.transaction());
}

bool MayHaveData(const Object& stream, const Transaction& transaction) {
  const StreamOffset offset = ReadOffset(stream, transaction);
  if (offset.shows_initial_rows && stream.As<StreamDetails>().is_on_view) return true;
  if (IsViewRedefined(stream, offset.version, transaction)) return true;
  return std::ranges::any_of(TablesOfStream(stream), [&](ObjectId table) {
    if (transaction.store().ChangedSince(table, offset.version)) return true;
    return offset.shows_initial_rows &&
           !transaction.Scan(table, RowSet::AsOf(offset.version)).empty();
  });
}

std::optional<Micros> OldestPending(const Object& stream, Version through,
                                    const Transaction& transaction) {
  const StreamOffset offset = ReadOffset(stream, transaction);
  const Version after = offset.shows_initial_rows ? 0 : offset.version;
  std::optional<Micros> oldest;
  for (const ObjectId table : TablesOfStream(stream)) {
    oldest = Earlier(oldest, transaction.store().OldestChange(table, after, through));
  }
  return oldest ? std::optional(std::max(*oldest, stream.created_on)) : std::nullopt;
}

void Renew(const Object& stream, Micros slack, const Transaction& transaction) {
  Store& store = transaction.store();
  const Micros now = store.clock().Now();
  if (now - LastRenewed(stream, transaction) < slack) return;
  Transaction own(store);
  WriteRenewal(stream, now, own);
  own.Commit();
}

std::optional<Micros> ExpireIfStale(const Object& stream, Store& store) {
  Transaction transaction(store);
  const auto stale_after = [&]() -> std::optional<Micros> {
    const CatalogPtr catalog = CatalogOf(*transaction.snapshot());
    if (!catalog->Find(stream.id) || ReadOffset(stream, transaction).is_expired) {
      return std::nullopt;
    }
    if (HasLostInput(stream, *catalog, transaction)) return stream.created_on - 1;
    return StaleAfter(stream, *catalog, transaction);
  };
  const Micros now = store.clock().Now();
  const std::optional<Micros> expected = stale_after();
  if (!expected) return std::nullopt;
  if (now <= *expected) return *expected + 1;
  try {
    const LockWait at_once{std::chrono::milliseconds(0)};
    transaction.Lock(SharedLock(stream), at_once);
    transaction.Lock(WriteLock(stream), at_once);
  } catch (const SqlError&) {
    return std::nullopt;  // It is being consumed or dropped.
  }
  transaction.ReadAt(store.Latest());
  if (now <= stale_after().value_or(now)) return std::nullopt;
  StreamOffset offset = ReadOffset(stream, transaction);
  offset.is_expired = true;
  WriteOffset(stream, offset, transaction);
  transaction.Commit();
  return std::nullopt;
}

}  // namespace freshet
