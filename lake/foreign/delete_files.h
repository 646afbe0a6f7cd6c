#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "lake/foreign/file_list.h"
#include "types/key_table.h"

namespace freshet {

// Tells which rows of one data file are deleted. Safe to call from any thread.
struct DeletedRows {
  struct Equality {
    iceberg::Schema fields;
    std::shared_ptr<const KeyTable> values;
  };

  // For the rows from a position on. `rows` has the columns of `schema`, with those of each
  // equality.
  std::vector<bool> Test(int64_t first, const Batch& rows, const iceberg::Schema& schema) const;

  std::vector<int64_t> positions;  // They ascend, and none repeats.
  std::vector<Equality> equalities;
  std::shared_ptr<const void> memory;
};

// Reads the delete files of one scan, each once. Safe to call from any thread.
class DeleteFiles {
 public:
  // Both must outlive it.
  DeleteFiles(const Volume& volume, const MemoryLender& memory)
      : volume_(volume), memory_(memory) {}

  DeletedRows Read(const ListedFile& data, const ListedFiles& deletes,
                   const iceberg::NameMapping& mapping);

 private:
  const DeletedPositions& SharedPositions(const ListedFile& file);
  std::shared_ptr<const KeyTable> EqualValues(const ListedFile& file,
                                              const iceberg::NameMapping& mapping);

  const Volume& volume_;
  const MemoryLender& memory_;
  std::mutex mutex_;
  std::map<std::string, DeletedPositions> positions_;
  std::map<std::string, std::shared_ptr<const KeyTable>> values_;
  std::vector<std::shared_ptr<const void>> loans_;
};

}  // namespace freshet
