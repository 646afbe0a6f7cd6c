#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lake/iceberg/schema.h"
#include "lake/volumes/volume.h"
#include "loading/parquet/file_reader.h"

namespace freshet {

// What a table's metadata says of one Parquet file.
struct FileToRead {
  std::string url;
  int64_t bytes = 0;
  int64_t rows = 0;
  std::map<int32_t, Value> constants;  // Its identity partitions, by field id.
};

// Reads some of a table's columns from one of its files. A column is found by its field id; failing
// that it is a constant of the file, or is found by the name mapping, or is NULL. It throws class
// 22, naming the file, if that does not agree with the metadata. Safe to call from any thread.
class DataFileReader {
 public:
  // Reads the footer.
  DataFileReader(const Volume& volume, FileToRead file, iceberg::Schema wanted,
                 const iceberg::NameMapping& mapping = {});

  size_t row_groups() const { return reader_.row_groups().size(); }
  // Also takes the number of row groups, for the end.
  int64_t FirstRowOf(size_t row_group) const { return reader_.FirstRowOf(row_group); }

  // This object and `memory` must outlive the results.
  Generator<Batch> Read(size_t row_group, const MemoryLender& memory) const;
  Generator<Batch> ReadAll(const MemoryLender& memory) const;

 private:
  void FindColumns(const iceberg::NameMapping& mapping);
  Batch Convert(const parquet::ReadRows& read) const;

  FileToRead file_;
  iceberg::Schema wanted_;
  parquet::FileReader reader_;
  std::vector<parquet::Node> columns_;  // The file's, with the ids that the mapping gives.
  std::vector<std::optional<size_t>> positions_;  // Among those, of each wanted one.
};

// The positions that a file of position deletes has for each data file, in no order.
using DeletedPositions = std::map<std::string, std::vector<int64_t>, std::less<>>;
DeletedPositions ReadPositionDeletes(const Volume& volume, const FileToRead& file,
                                     const MemoryLender& memory);

}  // namespace freshet
