#include "lake/files/data_file_reader.h"

#include <algorithm>

#include "lake/files/column_values.h"
#include "lake/iceberg/manifests.h"

namespace freshet {
namespace {

void MapNames(const iceberg::NameMapping& mapping, std::vector<parquet::Node>& nodes,
              bool by_position) {
  for (size_t i = 0; i < nodes.size(); ++i) {
    parquet::Node& node = nodes[i];
    // Writers name the parts of a list or a map as they like.
    const std::string name = !by_position        ? node.name
                             : nodes.size() == 1 ? "element"
                             : i == 0            ? "key"
                                                 : "value";
    const auto mapped = std::ranges::find_if(mapping, [&](const iceberg::MappedName& each) {
      return std::ranges::count(each.names, name) > 0;
    });
    if (mapped == mapping.end()) continue;
    if (!node.field_id) node.field_id = mapped->id;
    MapNames(mapped->children, node.children, node.kind != parquet::Node::Kind::kObject);
  }
}

parquet::FileReader OpenDataFile(const Volume& volume, const FileToRead& file) {
  return BlamingFile(file.url, [&] {
    return parquet::FileReader(volume.Open(file.url, file.bytes), {.binary_as_text = false});
  });
}

}  // namespace

DataFileReader::DataFileReader(const Volume& volume, FileToRead file, iceberg::Schema wanted,
                               const iceberg::NameMapping& mapping)
    : file_(std::move(file)), wanted_(std::move(wanted)), reader_(OpenDataFile(volume, file_)) {
  BlamingFile(file_.url, [&] {
    if (FirstRowOf(row_groups()) != file_.rows) {
      throw avro::Damaged(
          Concat("it has ", FirstRowOf(row_groups()), " rows, and its manifest says ", file_.rows));
    }
    FindColumns(mapping);
  });
}

void DataFileReader::FindColumns(const iceberg::NameMapping& mapping) {
  const std::vector<parquet::Node>& written = reader_.schema().columns;
  columns_ = written;
  MapNames(mapping, columns_, /*by_position=*/false);
  const auto has_id = [](const parquet::Node& column) { return column.field_id.has_value(); };
  if (file_.rows > 0 && std::ranges::none_of(columns_, has_id)) {
    throw avro::Damaged(
        "its columns have no field ids, and the table's name mapping gives them none");
  }
  for (const iceberg::Field& field : wanted_) {
    const auto& among = file_.constants.contains(field.id) ? written : columns_;
    const auto found =
        std::ranges::find(among, std::optional<int64_t>(field.id), &parquet::Node::field_id);
    positions_.emplace_back();
    if (found != among.end()) positions_.back() = found - among.begin();
  }
}

Batch DataFileReader::Convert(const parquet::ReadRows& read) const {
  if (!read.bad_rows.empty()) throw parquet::BadValueIn(*read.bad_rows.front().leaf);
  Batch rows{.size = read.rows.size};
  for (size_t i = 0; i < wanted_.size(); ++i) {
    const iceberg::Field& field = wanted_[i];
    const Type type = iceberg::SqlTypeOf(field);
    if (const std::optional<size_t> position = positions_[i]) {
      rows.columns.push_back(
          ValuesOfField(read.rows.columns[*position], columns_[*position], field));
    } else if (const auto constant = file_.constants.find(field.id);
               constant != file_.constants.end() && constant->second.type().id == type.id) {
      rows.columns.push_back(Vector::Constant(constant->second, rows.size).WithType(type));
    } else {
      rows.columns.push_back(Vector::Constant(Value::Null(type), rows.size));
    }
  }
  return rows;
}

Generator<Batch> DataFileReader::Read(size_t row_group, const MemoryLender& memory) const {
  std::vector<bool> is_wanted(columns_.size());
  for (const std::optional<size_t> position : positions_) {
    if (position) is_wanted[*position] = true;
  }
  Generator<parquet::ReadRows> batches = reader_.Read(row_group, std::move(is_wanted), memory);
  const auto next = [&]() -> std::optional<Batch> {
    const std::optional<parquet::ReadRows> read = batches.Next();
    return read ? std::optional(Convert(*read)) : std::nullopt;
  };
  while (std::optional<Batch> rows = BlamingFile(file_.url, next)) co_yield std::move(*rows);
}

Generator<Batch> DataFileReader::ReadAll(const MemoryLender& memory) const {
  for (size_t group = 0; group < row_groups(); ++group) {
    Generator<Batch> batches = Read(group, memory);
    while (std::optional<Batch> rows = batches.Next()) co_yield std::move(*rows);
  }
}

DeletedPositions ReadPositionDeletes(const Volume& volume, const FileToRead& file,
                                     const MemoryLender& memory) {
  const DataFileReader reader(volume, file, iceberg::PositionDeletesSchema());
  DeletedPositions positions;
  auto last = positions.end();
  Generator<Batch> batches = reader.ReadAll(memory);
  while (const std::optional<Batch> batch = batches.Next()) {
    for (size_t row = 0; row < batch->size; ++row) {
      if (batch->columns[0].IsNull(row) || batch->columns[1].IsNull(row)) {
        throw avro::Damaged(Concat("cannot read ", Quoted(file.url), ": a delete names no row"));
      }
      const Text url = batch->columns[0].Get<Text>(row);
      if (last == positions.end() || last->first != url)
        last = positions.try_emplace(std::string(url)).first;
      last->second.push_back(static_cast<int64_t>(batch->columns[1].GetWide(row)));
    }
  }
  return positions;
}

}  // namespace freshet
