#include "lake/iceberg/metadata.h"

#include "lake/avro/avro.h"
#include "lake/iceberg/json_fields.h"
#include "types/strings.h"

namespace freshet::iceberg {
namespace {

constexpr int64_t kNoSnapshot = -1;

// Version 1 may have just one of each, under a name in the singular.
void ReadSchemas(Variant json, Metadata& metadata) {
  if (!Has(json, "schemas")) metadata.schema = ParseSchema(json.Find("schema"));
  for (const Variant each : ItemsIn(json, "schemas")) {
    metadata.all_schemas.push_back(ParseSchema(each));
    if (IdIn(each, "schema-id") == IdIn(json, "current-schema-id")) {
      metadata.schema = metadata.all_schemas.back();
    }
  }
  if (metadata.schema.empty()) throw avro::Damaged("it has no current schema with columns");
  metadata.all_schemas.push_back(metadata.schema);
}

PartitionSpec ReadSpec(Variant holder, Text member) {
  PartitionSpec spec;
  for (const Variant field : ItemsIn(holder, member)) {
    spec.push_back({IdIn(field, "source-id"), TextIn(field, "transform")});
  }
  return spec;
}

Snapshot ReadSnapshot(Variant json) {
  if (!Has(json, "manifest-list") && Has(json, "manifests")) {
    throw Unsupported("an Iceberg snapshot without a manifest list");
  }
  const Variant summary = json.Find("summary");
  return {IntegerIn(json, "snapshot-id"), OptionalIntegerIn(json, "parent-snapshot-id"),
          OptionalTextIn(summary, "operation").value_or(""), TextIn(json, "manifest-list"),
          OptionalTextIn(summary, "total-data-files").value_or("0") != "0"};
}

}  // namespace

Metadata ParseMetadata(Variant json) {
  const int64_t version = IntegerIn(json, "format-version");
  if (version != 1 && version != 2) throw Unsupported(Concat("Iceberg format version ", version));
  Metadata metadata{.uuid = OptionalTextIn(json, "table-uuid").value_or("")};
  ReadSchemas(json, metadata);
  if (const auto mapping = OptionalTextIn(json.Find("properties"), "schema.name-mapping.default")) {
    metadata.name_mapping = ParseNameMapping(JsonDocument(*mapping).root());
  }
  if (!Has(json, "partition-specs")) metadata.specs[0] = ReadSpec(json, "partition-spec");
  for (const Variant spec : ItemsIn(json, "partition-specs")) {
    metadata.specs[IdIn(spec, "spec-id")] = ReadSpec(spec, "fields");
  }
  for (const Variant each : ItemsIn(json, "snapshots")) {
    metadata.snapshots[IntegerIn(each, "snapshot-id")] = ReadSnapshot(each);
  }
  const int64_t current = OptionalIntegerIn(json, "current-snapshot-id").value_or(kNoSnapshot);
  if (current == kNoSnapshot) return metadata;
  if (!metadata.snapshots.contains(current)) {
    throw avro::Damaged("its current snapshot is not among its snapshots");
  }
  metadata.current_snapshot = current;
  return metadata;
}

}  // namespace freshet::iceberg
