// The numbers are the field ids of Iceberg's specification.

#include <algorithm>
#include <functional>

#include "lake/iceberg/manifests.h"
#include "types/strings.h"

namespace freshet::iceberg {
namespace {

Json Required(const char* name, int id, const Json& type) {
  return Json::Object({{"name", name}, {"type", type}, {"field-id", id}});
}

Json Optional(const char* name, int id, const Json& type) {
  Json field = Required(name, id, Json::Array({"null", type}));
  field.Add({{"default", Json()}});
  return field;
}

Json Record(const std::string& name, const std::vector<Json>& fields) {
  return Json::Object({{"type", "record"}, {"name", name}, {"fields", Json::Array(fields)}});
}

// Avro's own maps have only text for keys.
Json MapByColumn(const char* name, int id, int key_id, const char* type) {
  const Json pair = Record(Concat("k", key_id, "_v", key_id + 1),
                           {Required("key", key_id, "int"), Required("value", key_id + 1, type)});
  return Optional(name, id,
                  Json::Object({{"type", "array"}, {"items", pair}, {"logicalType", "map"}}));
}

std::string EntrySchema() {
  const Json file = Record(
      "r2", {Required("content", 134, "int"), Required("file_path", 100, "string"),
             Required("file_format", 101, "string"), Required("partition", 102, Record("r102", {})),
             Required("record_count", 103, "long"), Required("file_size_in_bytes", 104, "long"),
             MapByColumn("value_counts", 109, 119, "long"),
             MapByColumn("null_value_counts", 110, 121, "long"),
             MapByColumn("nan_value_counts", 137, 138, "long"),
             MapByColumn("lower_bounds", 125, 126, "bytes"),
             MapByColumn("upper_bounds", 128, 129, "bytes")});
  return Record("manifest_entry",
                {Required("status", 0, "int"), Optional("snapshot_id", 1, "long"),
                 Optional("sequence_number", 3, "long"),
                 Optional("file_sequence_number", 4, "long"), Required("data_file", 2, file)})
      .ToText();
}

std::string ListSchema() {
  return Record(
             "manifest_file",
             {Required("manifest_path", 500, "string"), Required("manifest_length", 501, "long"),
              Required("partition_spec_id", 502, "int"), Required("content", 517, "int"),
              Required("sequence_number", 515, "long"),
              Required("min_sequence_number", 516, "long"),
              Required("added_snapshot_id", 503, "long"), Required("added_files_count", 504, "int"),
              Required("existing_files_count", 505, "int"),
              Required("deleted_files_count", 506, "int"),
              Required("added_rows_count", 512, "long"),
              Required("existing_rows_count", 513, "long"),
              Required("deleted_rows_count", 514, "long")})
      .ToText();
}

// `value_of` gives a column's optional number or bytes.
void EncodeMap(const ContentFile& file, const auto& value_of, avro::Encoder& out) {
  out.Present();
  for (const auto& [id, metrics] : file.metrics) {
    const auto& value = std::invoke(value_of, metrics);
    if (!value) continue;
    out.Integer(1).Integer(id);
    if constexpr (requires { out.Bytes(*value); }) {
      out.Bytes(*value);
    } else {
      out.Integer(*value);
    }
  }
  out.Integer(0);
}

void EncodeEntry(const ManifestEntry& entry, int64_t snapshot, avro::Encoder& out) {
  const ContentFile& file = entry.file;
  out.Integer(static_cast<int>(entry.status));
  out.Present().Integer(entry.status == Status::kDeleted ? snapshot : file.snapshot);
  out.Present().Integer(file.sequence).Present().Integer(file.sequence);
  out.Integer(static_cast<int>(file.content)).Bytes(file.url).Bytes("PARQUET");
  out.Integer(file.rows).Integer(file.bytes);
  EncodeMap(
      file, [&](const ColumnMetrics&) { return std::optional(file.rows); }, out);
  EncodeMap(file, &ColumnMetrics::nulls, out);
  EncodeMap(file, &ColumnMetrics::nans, out);
  EncodeMap(file, &ColumnMetrics::lower, out);
  EncodeMap(file, &ColumnMetrics::upper, out);
}

}  // namespace

ManifestWriter::ManifestWriter(Json schema, int64_t schema_id, int64_t snapshot, int64_t sequence)
    : schema_(std::move(schema).ToText()),
      schema_id_(schema_id),
      snapshot_(snapshot),
      sequence_(sequence) {}

std::string ManifestWriter::AddManifest(const std::string& url,
                                        const std::vector<ManifestEntry>& entries) {
  avro::Encoder records;
  std::map<Status, int64_t> files;
  std::map<Status, int64_t> rows;
  int64_t least_sequence = sequence_;
  for (const ManifestEntry& entry : entries) {
    EncodeEntry(entry, snapshot_, records);
    ++files[entry.status];
    rows[entry.status] += entry.file.rows;
    if (entry.status != Status::kDeleted)
      least_sequence = std::min(least_sequence, entry.file.sequence);
  }
  const bool is_data = entries.front().file.content == Content::kData;
  std::string bytes = avro::MakeFile(EntrySchema(),
                                     {{"schema", schema_},
                                      {"schema-id", Concat(schema_id_)},
                                      {"partition-spec", "[]"},
                                      {"partition-spec-id", "0"},
                                      {"format-version", "2"},
                                      {"content", is_data ? "data" : "deletes"}},
                                     entries.size(), records);
  ++manifests_;
  list_.Bytes(url).Integer(std::ssize(bytes)).Integer(0).Integer(is_data ? 0 : 1);
  list_.Integer(sequence_).Integer(least_sequence).Integer(snapshot_);
  for (auto* counts : {&files, &rows}) {
    for (const Status status : {Status::kAdded, Status::kExisting, Status::kDeleted}) {
      list_.Integer((*counts)[status]);
    }
  }
  return bytes;
}

std::string ManifestWriter::ListBytes() const {
  return avro::MakeFile(ListSchema(),
                        {{"snapshot-id", Concat(snapshot_)},
                         {"sequence-number", Concat(sequence_)},
                         {"format-version", "2"}},
                        manifests_, list_);
}

}  // namespace freshet::iceberg
