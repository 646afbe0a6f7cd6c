#include "tests/fuzz/iceberg_targets.h"

#include "lake/foreign/file_bounds.h"
#include "lake/iceberg/json_fields.h"
#include "tests/fuzz/checks.h"

namespace freshet {
namespace {

void TrySkipping(const iceberg::ManifestEntry& entry) {
  for (const char* type :
       {"long", "double", "string", "date", "timestamp", "decimal(9, 2)", "uuid"}) {
    const iceberg::Schema schema = {{1, "column", type}};
    const Value zero = iceberg::BoundOfBytes(std::string(8, '\0'), schema[0]);
    for (const char* transform :
         {"identity", "year", "month", "day", "hour", "bucket[3]", "truncate[9]"}) {
      const iceberg::PartitionSpec spec(entry.partition.size(), {1, transform});
      MayMatch(BoundsOf(entry, spec, schema), {{1, zero, zero}});
      MayRefuse([&] { ConstantsOf(entry, spec, schema); });
    }
  }
}

}  // namespace

void FuzzAvro(Text input) {
  MayRefuse([&] { iceberg::ReadManifestList(input); });
  MayRefuse([&] {
    Generator<iceberg::ManifestEntry> entries = iceberg::ReadManifest(input, {});
    while (const std::optional<iceberg::ManifestEntry> entry = entries.Next()) TrySkipping(*entry);
  });
}

void FuzzIcebergMetadata(Text input) {
  MayRefuse([&] {
    const iceberg::Metadata metadata = iceberg::ParseMetadata(iceberg::JsonDocument(input).root());
    for (const iceberg::Field& field : metadata.schema) iceberg::SqlTypeOf(field);
  });
}

}  // namespace freshet
