#include "lake/managed/publication.h"

#include <absl/time/clock.h>

#include "storage/tagged_fields.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr const char* kPublicationPrefix = "iceberg/";
// Iceberg's ids of partition fields start after this one.
constexpr int kLastPartitionId = 999;
constexpr int64_t kNoSnapshotId = -1;

std::string PublicationKey(ObjectId table, ObjectId which) {
  return Concat(kPublicationPrefix, KeyPart(table), KeyPart(which));
}

Json PropertiesJson(const iceberg::NameMapping& mapping) {
  Json properties = Json::Object({{"write.format.default", "parquet"}});
  std::vector<Json> mapped;
  for (const iceberg::MappedName& each : mapping) {
    mapped.push_back(Json::Object(
        {{"field-id", each.id}, {"names", Json::Array({each.names.begin(), each.names.end()})}}));
  }
  if (!mapped.empty())
    properties.Add({{"schema.name-mapping.default", Json::Array(mapped).ToText()}});
  return properties;
}

Json SnapshotJson(const PublishedSnapshot& snapshot) {
  Json json = Json::Object({{"snapshot-id", snapshot.id},
                            {"sequence-number", snapshot.sequence},
                            {"timestamp-ms", snapshot.time / kMillisecond},
                            {"schema-id", snapshot.schema_id},
                            {"manifest-list", snapshot.manifest_list},
                            {"summary", Json::Verbatim(snapshot.summary)}});
  if (snapshot.parent) json.Add({{"parent-snapshot-id", snapshot.parent}});
  return json;
}

}  // namespace

int64_t PublishedFile::live_rows() const {
  int64_t rows = data.rows;
  for (const iceberg::ContentFile& file : deletes) rows -= file.rows;
  return rows;
}

std::string Publication::key() const {
  return PublicationKey(table, abandoned_on ? row_map : is_copy ? volume : 0);
}

std::optional<Publication> ReadPublication(ObjectId table, std::optional<ObjectId> copy_volume,
                                           const Transaction& transaction) {
  const std::optional<std::string> bytes =
      transaction.GetRecord(PublicationKey(table, copy_volume.value_or(0)));
  return bytes ? std::optional(DecodeTagged<Publication>(*bytes)) : std::nullopt;
}

std::vector<Publication> AllPublications(const Transaction& transaction) {
  std::vector<Publication> all;
  for (const auto& [key, bytes] : transaction.GetRecords(kPublicationPrefix))
    all.push_back(DecodeTagged<Publication>(bytes));
  return all;
}

void WritePublication(const Publication& publication, Transaction& transaction) {
  transaction.PutRecord(publication.key(), EncodeTagged(publication));
  if (!publication.abandoned_on)
    transaction.Pin({publication.row_map, publication.table}, publication.version);
}

void ErasePublication(const Publication& publication, Transaction& transaction) {
  transaction.PutRecord(publication.key(), std::nullopt);
  if (publication.abandoned_on) return;
  transaction.Pin({publication.row_map, publication.table}, std::nullopt);
  transaction.DropTable(publication.row_map);
}

iceberg::Schema PublishedSchema(const Object& table, bool is_copy) {
  iceberg::Schema schema;
  for (const Column& column : table.columns) {
    const int32_t id = column.stored.id;
    const bool is_long_of_copy = is_copy && column.type() == kLongType;
    const std::optional<std::string> type =
        iceberg::TypeFor(is_long_of_copy ? Type::Number(kLongType.precision, 0) : column.type());
    if (type && column.computed.empty()) {
      schema.push_back(
          is_copy ? iceberg::Field{id, Concat("c", id), *type}
                  : iceberg::Field{
                        .id = id, .name = column.name, .type = *type, .doc = column.comment});
    } else if (!is_copy) {
      throw Unsupported(
          Concat("column ", Quoted(column.name),
                 type ? ", a virtual column," : Concat(" of the type ", column.type().ToString()),
                 " in an Iceberg table"))
          .Hint(column.type().id == TypeId::kTimestampTz
                    ? "Iceberg keeps no offsets: use TIMESTAMP_LTZ."
                    : "");
    }
  }
  // Parquet cannot have rows without columns.
  if (schema.empty())
    throw Unsupported(
        Concat("publishing ", table.Label(), ", none of whose columns Iceberg can hold,"));
  return schema;
}

std::string MetadataText(const Publication& publication, const iceberg::NameMapping& mapping) {
  std::vector<Json> schemas;
  for (const auto& [id, schema] : publication.schemas)
    schemas.push_back(iceberg::SchemaJson(schema, id));
  std::vector<Json> snapshots;
  std::vector<Json> log;
  for (const PublishedSnapshot& snapshot : publication.snapshots) {
    snapshots.push_back(SnapshotJson(snapshot));
    // Iceberg's Java library refuses a log that ends in its future, as a manual clock's may.
    if (publication.updated_on > absl::ToUnixMicros(absl::Now()) + kMinute / 2) continue;
    log.push_back(Json::Object(
        {{"snapshot-id", snapshot.id}, {"timestamp-ms", snapshot.time / kMillisecond}}));
  }
  const PublishedSnapshot current =
      snapshots.empty() ? PublishedSnapshot{.id = kNoSnapshotId} : publication.snapshots.back();
  Json refs = Json::Object({});
  if (!snapshots.empty())
    refs.Add({{"main", Json::Object({{"snapshot-id", current.id}, {"type", "branch"}})}});
  const Json none = Json::Array({});
  return Json::Object(
             {{"format-version", 2},
              {"table-uuid", publication.uuid},
              {"location", publication.location},
              {"last-sequence-number", current.sequence},
              {"last-updated-ms", publication.updated_on / kMillisecond},
              {"last-column-id", publication.last_column_id},
              {"current-schema-id", current.schema_id},
              {"schemas", Json::Array(schemas)},
              {"default-spec-id", 0},
              {"partition-specs", Json::Array({Json::Object({{"spec-id", 0}, {"fields", none}})})},
              {"last-partition-id", kLastPartitionId},
              {"default-sort-order-id", 0},
              {"sort-orders", Json::Array({Json::Object({{"order-id", 0}, {"fields", none}})})},
              {"properties", PropertiesJson(mapping)},
              {"current-snapshot-id", current.id},
              {"refs", refs},
              {"snapshots", Json::Array(snapshots)},
              {"snapshot-log", Json::Array(log)},
              {"metadata-log", none}})
      .ToText();
}

}  // namespace freshet
