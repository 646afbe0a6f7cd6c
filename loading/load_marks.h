#pragma once

#include <cstdint>

#include "loading/files/file_store.h"
#include "storage/transaction.h"

namespace freshet {

// Which files a table has loaded, by name and content. The marks are records of the transaction, so
// a rollback or a crash keeps both them and the rows, or neither.
// Requires: the transaction holds the table's load lock.
class LoadMarks {
 public:
  LoadMarks(ObjectId table, Transaction& transaction);

  // It reads the file only if that has the marked size but another time.
  bool IsLoaded(const StoredFile& file, const FileStore& store);
  void Mark(const StoredFile& file, uint64_t checksum);

 private:
  std::string prefix_;
  Transaction& transaction_;
};

}  // namespace freshet
