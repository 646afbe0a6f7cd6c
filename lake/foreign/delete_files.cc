#include "lake/foreign/delete_files.h"

#include <algorithm>
#include <utility>

#include "types/keys.h"

namespace freshet {

std::vector<bool> DeletedRows::Test(int64_t first, const Batch& rows,
                                    const iceberg::Schema& schema) const {
  std::vector<bool> is_deleted(rows.size);
  for (auto each = std::ranges::lower_bound(positions, first);
       each != positions.end() && std::cmp_less(*each - first, rows.size); ++each) {
    is_deleted[*each - first] = true;
  }
  for (const Equality& equality : equalities) {
    std::vector<Vector> key;
    for (const iceberg::Field& field : equality.fields) {
      key.push_back(
          CanonicalKey(rows.columns[iceberg::FindField(schema, field.id) - schema.data()]));
    }
    const Selection found = equality.values->Find(key, HashKeys(key, rows.size));
    for (size_t row = 0; row < rows.size; ++row) {
      if (found[row] != KeyTable::kAbsent) is_deleted[row] = true;
    }
  }
  return is_deleted;
}

DeletedRows DeleteFiles::Read(const ListedFile& data, const ListedFiles& deletes,
                              const iceberg::NameMapping& mapping) {
  DeletedRows read;
  const auto add = [&](const DeletedPositions& by_url) {
    const auto own = by_url.find(data.url);
    if (own != by_url.end())
      read.positions.insert(read.positions.end(), own->second.begin(), own->second.end());
  };
  for (const ListedFile* file : deletes) {
    if (file->content == iceberg::Content::kEqualityDeletes) {
      read.equalities.push_back({file->equality_fields, EqualValues(*file, mapping)});
    } else if (file->only_url.empty()) {
      add(SharedPositions(*file));
    } else {
      const auto loan = memory_.Lend(file->rows * sizeof(int64_t));
      add(ReadPositionDeletes(volume_, file->ToRead(), memory_));
    }
  }
  std::ranges::sort(read.positions);
  read.positions.erase(std::unique(read.positions.begin(), read.positions.end()),
                       read.positions.end());
  read.memory = memory_.Lend(read.positions.size() * sizeof(int64_t));
  return read;
}

const DeletedPositions& DeleteFiles::SharedPositions(const ListedFile& file) {
  const std::lock_guard lock(mutex_);
  if (!positions_.contains(file.url)) {
    loans_.push_back(memory_.Lend(file.rows * sizeof(int64_t)));
    positions_.emplace(file.url, ReadPositionDeletes(volume_, file.ToRead(), memory_));
  }
  return positions_.at(file.url);
}

std::shared_ptr<const KeyTable> DeleteFiles::EqualValues(const ListedFile& file,
                                                         const iceberg::NameMapping& mapping) {
  const std::lock_guard lock(mutex_);
  if (values_.contains(file.url)) return values_.at(file.url);
  std::vector<Type> types;
  for (const iceberg::Field& field : file.equality_fields)
    types.push_back(iceberg::SqlTypeOf(field));
  const auto values = std::make_shared<KeyTable>(types);
  const DataFileReader reader(volume_, file.ToRead(), file.equality_fields, mapping);
  Generator<Batch> batches = reader.ReadAll(memory_);
  std::shared_ptr<const void> loan;
  while (const std::optional<Batch> batch = batches.Next()) {
    const std::vector<Vector> key = CanonicalKeys(batch->columns);
    values->Insert(key, HashKeys(key, batch->size));
    loan = nullptr;
    loan = memory_.Lend(values->bytes());
  }
  loans_.push_back(loan);
  return values_[file.url] = values;
}

}  // namespace freshet
