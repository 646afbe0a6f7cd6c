#include "lake/files/data_file_writer.h"

#include <algorithm>
#include <cmath>

#include "catalog/iceberg_options.h"
#include "loading/parquet/file_writer.h"
#include "types/json.h"
#include "types/keys.h"
#include "types/time_zone.h"
#include "types/utf8.h"

namespace freshet {
namespace {

constexpr size_t kRowGroupBytes = size_t{16} << 20;
constexpr int64_t kRowGroupRows = 1 << 18;
constexpr size_t kBoundCharacters = 32;

Vector AsJsonText(const Vector& values) {
  Vector texts = Vector::Allocate(TypeId::kText, values.size());
  const TimeZone utc;
  std::string json;
  for (size_t row = 0; row < values.size(); ++row) {
    if (values.IsNull(row)) {
      texts.SetNull(row);
      continue;
    }
    json.clear();
    AppendJson(Variant(values.Get<Text>(row)), utc, json);
    texts.mutable_data<Text>()[row] = texts.CopyString(json);
  }
  return texts;
}

// Gathers the metrics of one column.
class MetricsGatherer {
 public:
  explicit MetricsGatherer(const iceberg::Field& field) : field_(field) {}

  void Add(const Vector& values) {
    std::optional<size_t> least;
    std::optional<size_t> most;
    for (size_t row = 0; row < values.size(); ++row) {
      if (values.IsNull(row)) {
        ++nulls_;
      } else if (values.physical() == Physical::kDouble && std::isnan(values.Get<double>(row))) {
        ++nans_;
      } else {
        if (!least || CompareValues(values, row, values, *least) < 0) least = row;
        if (!most || CompareValues(values, row, values, *most) > 0) most = row;
      }
    }
    if (least) Widen(values, *least, -1, least_);
    if (most) Widen(values, *most, 1, most_);
  }

  iceberg::ColumnMetrics Finish() const {
    iceberg::ColumnMetrics metrics{.nulls = nulls_};
    if (field_.type == "double") metrics.nans = nans_;
    if (least_.is_null()) return metrics;
    metrics.lower = iceberg::BytesOfBound(least_, field_);
    metrics.upper = iceberg::BytesOfBound(most_, field_);
    // Some readers apply a file of deletes to other data files unless it names its own exactly.
    if (least_.physical() != Physical::kText || field_.id == iceberg::kDeletedUrlId) return metrics;
    metrics.lower = std::string(
        FirstCharacters(*metrics.lower, kBoundCharacters).substr(0, 4 * kBoundCharacters));
    if (metrics.upper->size() > 4 * kBoundCharacters) metrics.upper.reset();
    return metrics;
  }

 private:
  void Widen(const Vector& values, size_t row, int sign, Value& bound) const {
    if (field_.type == "long" && !FitsInt64(values.GetWide(row))) {
      throw SqlError(SqlState::kNumericOutOfRange,
                     Concat("a value of column ", Quoted(field_.name),
                            " does not fit the 64 bits of an Iceberg LONG"));
    }
    if (!bound.is_null() && sign * CompareValues(values, row, Vector::Constant(bound, 1), 0) <= 0)
      return;
    bound = values.GetValue(row);
    // To Iceberg, -0 is less than 0.
    if (field_.type == "double" && bound.Get<double>() == 0) bound = Value::Float(sign * 0.0);
  }

  const iceberg::Field& field_;
  int64_t nulls_ = 0;
  int64_t nans_ = 0;
  Value least_;
  Value most_;
};

Pieces EncodeDataFile(const iceberg::Schema& schema, const NextRows& next,
                      iceberg::ContentFile& file) {
  std::vector<parquet::WrittenColumn> columns;
  std::vector<MetricsGatherer> gatherers;
  for (const iceberg::Field& field : schema) {
    columns.push_back({field.name, iceberg::SqlTypeOf(field), /*has_nanos=*/false,
                       field.type == "long", field.id});
    gatherers.emplace_back(field);
  }
  parquet::FileWriter writer(columns, parquet::PageCodec::kSnappy, TimeZone());
  while (std::optional<Batch> rows = next(file)) {
    for (size_t i = 0; i < schema.size(); ++i) {
      Vector& values = rows->columns[i];
      values =
          values.type().IsSemiStructured() ? AsJsonText(values) : values.WithType(columns[i].type);
      gatherers[i].Add(values);
    }
    writer.Append(*rows);
    file.rows += static_cast<int64_t>(rows->size);
    if (writer.pending_bytes() < kRowGroupBytes && writer.pending_rows() < kRowGroupRows) continue;
    std::string group = writer.EndRowGroup();
    file.bytes += std::ssize(group);
    co_yield std::move(group);
  }
  for (size_t i = 0; i < schema.size(); ++i) file.metrics[schema[i].id] = gatherers[i].Finish();
  std::string end = writer.EndFile();
  file.bytes += std::ssize(end);
  co_yield std::move(end);
}

}  // namespace

iceberg::ContentFile WriteDataFile(const Volume& volume, const std::string& url,
                                   const iceberg::Schema& schema, const NextRows& next) {
  iceberg::ContentFile file{.url = url};
  volume.Write(url, EncodeDataFile(schema, next, file));
  return file;
}

iceberg::ContentFile WritePositionDeletes(const Volume& volume, const std::string& url,
                                          const std::string& data_url,
                                          const std::vector<int64_t>& positions) {
  const auto next = [&](const iceberg::ContentFile& so_far) -> std::optional<Batch> {
    const size_t count = std::min<size_t>(positions.size() - so_far.rows, kBatchRows);
    if (count == 0) return std::nullopt;
    Vector numbers = Vector::Allocate(kLongType, count);
    std::copy_n(positions.begin() + so_far.rows, count, numbers.mutable_data<int64_t>());
    return Batch{{Vector::Constant(Value::String(data_url), count), numbers}, count};
  };
  iceberg::ContentFile file = WriteDataFile(volume, url, iceberg::PositionDeletesSchema(), next);
  file.content = iceberg::Content::kPositionDeletes;
  return file;
}

}  // namespace freshet
