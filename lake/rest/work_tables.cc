#include "lake/rest/work_tables.h"

#include <openssl/rand.h>

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_format.h"
#include "functions/scalar/generation.h"
#include "lake/iceberg/json_fields.h"
#include "types/json.h"
#include "types/strings.h"
#include "types/time_zone.h"

namespace freshet {
namespace {

SqlError BadChange(std::string_view message) {
  return {SqlState::kInvalidParameter, std::string(message)};
}

// Not from RANDOM's generator, whose next values follow from those that users have seen.
std::string SecretName() {
  std::array<uint64_t, 2> bits{};
  FRESHET_CHECK(RAND_bytes(reinterpret_cast<unsigned char*>(bits.data()), sizeof(bits)) == 1);
  return absl::StrFormat("%016x%016x", bits[0], bits[1]);
}

PublishedSnapshot SnapshotIn(Variant json, const std::string& location) {
  constexpr int64_t kLatestMillis = INT64_MAX / kMillisecond;
  PublishedSnapshot snapshot{
      .id = iceberg::IntegerIn(json, "snapshot-id"),
      .sequence = iceberg::IntegerIn(json, "sequence-number"),
      .time = std::clamp<int64_t>(iceberg::IntegerIn(json, "timestamp-ms"), 0, kLatestMillis) *
              kMillisecond,
      .manifest_list = iceberg::TextIn(json, "manifest-list")};
  if (!snapshot.manifest_list.starts_with(location + "/") || !json.Find("summary").is_object()) {
    throw BadChange("a snapshot needs a summary, and a manifest list under the table's location");
  }
  AppendJson(json.Find("summary"), TimeZone(), snapshot.summary);
  return snapshot;
}

}  // namespace

Publication DraftOfTable(std::string location, iceberg::Schema schema) {
  Publication table{.uuid = RandomUuid(), .location = std::move(location)};
  table.metadata_url = MetadataUrlOfDraft(table.location);
  for (const iceberg::Field& field : schema) {
    table.last_column_id = std::max(table.last_column_id, field.id);
  }
  table.schemas[0] = std::move(schema);
  return table;
}

std::string MetadataUrlOfDraft(const std::string& location) {
  return location + "/metadata/table.metadata.json";
}

WorkTables::Lease WorkTables::Lend(ServedTable table) {
  return Add("input_", {.served = std::move(table)});
}

WorkTables::Lease WorkTables::Expect(std::string location) {
  return Add("result_", {.location = std::move(location)});
}

WorkTables::Lease WorkTables::Add(const char* prefix, Entry table) {
  std::string name = prefix + SecretName();
  const std::lock_guard lock(mutex_);
  const auto entry = tables_.emplace(std::move(name), std::move(table)).first;
  return {&entry->first, [this, entry](const std::string* /*name*/) {
            const std::lock_guard ending(mutex_);
            tables_.erase(entry);
          }};
}

std::optional<ServedTable> WorkTables::Find(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  return tables_.contains(name) ? tables_.at(name).served : std::nullopt;
}

WorkTables::Entry& WorkTables::Expected(const std::string& name) {
  const auto entry = tables_.find(name);
  if (entry != tables_.end() && !entry->second.location.empty()) return entry->second;
  throw SqlError(SqlState::kInsufficientPrivilege,
                 "this catalog takes only the tables that a warehouse is waiting for");
}

ServedTable WorkTables::Stage(Variant request) {
  const std::lock_guard lock(mutex_);
  Entry& entry = Expected(iceberg::TextIn(request, "name"));
  if (entry.served) throw SqlError(SqlState::kDuplicateTable, "the table exists already");
  const Variant stages = request.Find("stage-create");
  const iceberg::Schema schema = iceberg::ParseSchema(request.Find("schema"));
  if (stages.kind() != VariantKind::kBoolean || !stages.boolean() ||
      std::ranges::any_of(schema, &iceberg::Field::is_nested) ||
      !iceberg::ItemsIn(request.Find("partition-spec"), "fields").empty() ||
      iceberg::OptionalTextIn(request, "location").value_or(entry.location) != entry.location) {
    throw BadChange(
        "a scratch table is staged, at its own location, without partitions or nesting");
  }
  entry.staged = DraftOfTable(entry.location, schema);
  return {"", MetadataText(*entry.staged)};
}

ServedTable WorkTables::Commit(const std::string& name, Variant request) {
  const std::lock_guard lock(mutex_);
  Entry& entry = Expected(name);
  const auto asserts_creation = [](Variant each) {
    return iceberg::TextIn(each, "type") == "assert-create";
  };
  if (entry.served) throw SqlError(SqlState::kDuplicateTable, "the table exists already");
  if (!entry.staged ||
      std::ranges::none_of(iceberg::ItemsIn(request, "requirements"), asserts_creation)) {
    throw BadChange("a scratch table is staged, and then takes one commit with assert-create");
  }
  Publication table = *entry.staged;
  // The other updates repeat what was staged.
  for (const Variant update : iceberg::ItemsIn(request, "updates")) {
    if (iceberg::TextIn(update, "action") != "add-snapshot") continue;
    if (!table.snapshots.empty()) throw BadChange("a scratch table has one snapshot");
    table.updated_on =
        table.snapshots.emplace_back(SnapshotIn(update.Find("snapshot"), table.location)).time;
  }
  entry.served = {table.metadata_url, MetadataText(table)};
  return *entry.served;
}

void WorkTables::Drop(const std::string& name) {
  const std::lock_guard lock(mutex_);
  Entry& entry = Expected(name);
  entry.staged.reset();
  entry.served.reset();
}

}  // namespace freshet
