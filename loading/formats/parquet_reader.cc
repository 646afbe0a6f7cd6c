#include "loading/formats/parquet_reader.h"

#include <algorithm>
#include <map>
#include <utility>

#include "types/strings.h"

namespace freshet {
namespace {

// TRIM_SPACE and NULL_IF.
Vector Tidied(const Vector& texts, const FileFormat& format) {
  Vector tidied = Vector::Allocate(TypeId::kText, texts.size());
  tidied.ShareStrings(texts);
  for (size_t row = 0; row < texts.size(); ++row) {
    const Text text =
        format.csv.trim_space ? TrimBlanks(texts.Get<Text>(row)) : texts.Get<Text>(row);
    tidied.mutable_data<Text>()[row] = text;
    if (texts.IsNull(row) || std::ranges::count(format.null_if, text) > 0) tidied.SetNull(row);
  }
  return tidied;
}

class ParquetReader final : public RecordReader {
 public:
  ParquetReader(ParquetFile file, const FileFormat& format, const RecordLayout& layout,
                const MemoryLender& memory, std::optional<size_t> row_group)
      : file_(std::move(file)),
        format_(format),
        layout_(layout),
        memory_(memory),
        next_group_(row_group.value_or(0)),
        end_group_(row_group ? *row_group + 1 : file_->row_groups().size()) {
    std::vector<std::string> names;
    for (const parquet::Node& column : file_->schema().columns) {
      names.push_back(column.name);
      is_wanted_.push_back(!layout.wants_column || layout.wants_column(column.name));
    }
    header_ = std::make_shared<const std::vector<std::string>>(std::move(names));
  }

  Records Next() override {
    std::optional<parquet::ReadRows> read = batches_.Next();
    while (!read && next_group_ < end_group_) {
      next_row_ = file_->FirstRowOf(next_group_) + 1;
      batches_ = file_->Read(next_group_++, is_wanted_, memory_);
      read = batches_.Next();
    }
    return read ? RecordsOf(*std::move(read)) : Records{.is_last = true};
  }

  // The threads share the last row group by taking turns at it.
  RecordReaderPtr SplitOff(size_t /*share_bytes*/) override {
    if (next_row_ != 0 || next_group_ + 1 >= end_group_) return nullptr;
    return std::make_unique<ParquetReader>(file_, format_, layout_, memory_, next_group_++);
  }

  int64_t line() const override { return 0; }

 private:
  Records RecordsOf(parquet::ReadRows read) {
    Records records{.fields = std::move(read.rows), .header = header_, .bytes = read.bytes};
    const bool tidies = format_.csv.trim_space || !format_.null_if.empty();
    for (Vector& column : records.fields.columns) {
      if (tidies && column.type().id == TypeId::kText) column = Tidied(column, format_);
    }
    records.origins.assign(records.fields.size, {.is_row = true});
    for (uint32_t row = 0; row < records.fields.size; ++row) {
      RecordOrigin& origin = records.origins[row];
      origin.line = origin.byte_offset = next_row_ + row;
      origin.index = row;
    }
    next_row_ += std::ssize(records.origins);
    if (read.bad_rows.empty()) return records;

    std::map<size_t, const parquet::BadRow*> bad;
    for (const parquet::BadRow& each : read.bad_rows) bad.emplace(each.row, &each);
    for (const auto& [row, first] : bad) {
      records.faults.push_back({records.origins[row], parquet::BadValueIn(*first->leaf)});
    }
    std::erase_if(records.origins,
                  [&](const RecordOrigin& each) { return bad.contains(each.index); });
    Selection good;
    for (const RecordOrigin& origin : records.origins) good.push_back(origin.index);
    records.fields = records.fields.Select(std::move(good));
    return records;
  }

  ParquetFile file_;
  const FileFormat& format_;
  const RecordLayout& layout_;
  const MemoryLender& memory_;
  size_t next_group_;
  size_t end_group_;
  std::vector<bool> is_wanted_;
  std::shared_ptr<const std::vector<std::string>> header_;
  Generator<parquet::ReadRows> batches_;
  int64_t next_row_ = 0;  // From 1, once it has started.
};

}  // namespace

ParquetFile OpenParquetFile(const FileStore& store, const StoredFile& file,
                            const FileFormat& format) {
  const auto read = [&store, file](int64_t offset, size_t count) {
    return store.ReadRange(file, offset, count);
  };
  // A file that was named but not found has no size either.
  if (file.size == 0) store.Read(file).Next();
  return std::make_shared<const parquet::FileReader>(
      parquet::FileBytes{file.size, read},
      parquet::ValueOptions{format.binary_as_text, format.replace_invalid_characters});
}

RecordReaderPtr OpenParquetReader(ParquetFile file, const FileFormat& format,
                                  const RecordLayout& layout, const MemoryLender& memory,
                                  std::optional<size_t> row_group) {
  return std::make_unique<ParquetReader>(std::move(file), format, layout, memory, row_group);
}

}  // namespace freshet
