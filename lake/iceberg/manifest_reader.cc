// The numbers are the field ids of Iceberg's specification.

#include "lake/iceberg/manifests.h"
#include "types/strings.h"
#include "types/utf8.h"
#include "types/value_text.h"

namespace freshet::iceberg {
namespace {

constexpr int64_t kMostRowsOfFile = int64_t{1} << 40;
constexpr size_t kMostManifests = 100'000;

int64_t IntegerOr(const avro::Datum& datum, int64_t otherwise) {
  return datum.is_null() ? otherwise : datum.Integer();
}

int64_t IntegerUpTo(int64_t most, int64_t number, const char* what) {
  if (number < 0 || number > most) throw avro::Damaged(Concat("it has the ", what, " ", number));
  return number;
}

int32_t FieldIdOf(const avro::Datum& datum) {
  return static_cast<int32_t>(IntegerUpTo(INT32_MAX, datum.Integer(), "field id"));
}

const std::string& UrlIn(const avro::Datum& datum) {
  const std::string& url = datum.Bytes();
  if (IsValidUtf8(url) && url.find('\0') == std::string::npos) return url;
  throw avro::Damaged("it has a path that is not UTF-8");
}

// Each map is a list of pairs, whose value has the id after that of its key.
std::map<int32_t, ColumnMetrics> MetricsOf(const avro::Datum& file) {
  std::map<int32_t, ColumnMetrics> metrics;
  const auto read = [&](int64_t map, int64_t key, auto member, auto value_of) {
    for (const avro::Datum& pair : file.Field(map).items()) {
      metrics[FieldIdOf(pair.Field(key))].*member = (pair.Field(key + 1).*value_of)();
    }
  };
  read(110, 121, &ColumnMetrics::nulls, &avro::Datum::Integer);
  read(137, 138, &ColumnMetrics::nans, &avro::Datum::Integer);
  read(125, 126, &ColumnMetrics::lower, &avro::Datum::Bytes);
  read(128, 129, &ColumnMetrics::upper, &avro::Datum::Bytes);
  return metrics;
}

// What an entry leaves out, it inherits from its manifest.
ManifestEntry EntryOf(const avro::Datum& record, Status status, const Manifest& manifest) {
  const avro::Datum& file = record.Field(2);
  if (const std::string& format = file.Field(101).Bytes(); !EqualsIgnoreCase(format, "parquet")) {
    throw Unsupported("an Iceberg table with files in the format " + QuotedValue(format));
  }
  ManifestEntry entry{status, {}, file.Field(102).items()};
  entry.file = {static_cast<Content>(IntegerUpTo(2, IntegerOr(file.Field(134), 0), "content")),
                UrlIn(file.Field(100)),
                IntegerUpTo(kMostRowsOfFile, file.Field(103).Integer(), "count of rows"),
                IntegerUpTo(INT64_MAX, file.Field(104).Integer(), "size"),
                IntegerOr(record.Field(1), manifest.snapshot),
                IntegerOr(record.Field(3), manifest.sequence),
                MetricsOf(file)};
  for (const avro::Datum& id : file.Field(135).items()) entry.equality_ids.push_back(FieldIdOf(id));
  return entry;
}

}  // namespace

const Schema& PositionDeletesSchema() {
  static const Schema schema = {{kDeletedUrlId, "file_path", "string"},
                                {kDeletedPositionId, "pos", "long"}};
  return schema;
}

std::vector<Manifest> ReadManifestList(Text bytes) {
  std::vector<Manifest> manifests;
  Generator<avro::Datum> records = avro::ReadRecords(bytes);
  while (const std::optional<avro::Datum> record = records.Next()) {
    if (manifests.size() == kMostManifests) {
      throw SqlError(SqlState::kLimitExceeded,
                     Concat("a snapshot may have at most ", kMostManifests, " manifests"));
    }
    Manifest manifest{UrlIn(record->Field(500)), record->Field(502).Integer(),
                      IntegerOr(record->Field(503), 0), IntegerOr(record->Field(515), 0)};
    if (!record->Field(504).is_null() && !record->Field(505).is_null()) {
      manifest.live_files = IntegerUpTo(INT32_MAX, record->Field(504).Integer(), "count of files") +
                            IntegerUpTo(INT32_MAX, record->Field(505).Integer(), "count of files");
    }
    manifests.push_back(std::move(manifest));
  }
  return manifests;
}

Generator<ManifestEntry> ReadManifest(Text bytes, Manifest manifest) {
  int64_t count = 0;
  Generator<avro::Datum> records = avro::ReadRecords(bytes);
  while (const std::optional<avro::Datum> record = records.Next()) {
    const auto status = static_cast<Status>(IntegerUpTo(2, record->Field(0).Integer(), "status"));
    if (status == Status::kDeleted) continue;
    ++count;
    co_yield EntryOf(*record, status, manifest);
  }
  // A file that is cut off between two blocks is still valid Avro.
  if (count < manifest.live_files.value_or(0)) {
    throw avro::Damaged("it has fewer files than its manifest list says");
  }
}

}  // namespace freshet::iceberg
