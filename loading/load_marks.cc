#include "loading/load_marks.h"

#include "loading/files/checksum.h"
#include "session/statements/dml.h"
#include "types/strings.h"

namespace freshet {

// A mark's key ends in the file's URL, and its value is text: `size checksum modified_nanos`.

LoadMarks::LoadMarks(ObjectId table, Transaction& transaction)
    : prefix_(LoadMarkPrefix(table)), transaction_(transaction) {}

bool LoadMarks::IsLoaded(const StoredFile& file, const FileStore& store) {
  const std::optional<std::string> mark = transaction_.GetRecord(prefix_ + file.url);
  if (!mark || !mark->starts_with(Concat(file.size, " "))) return false;
  if (mark->ends_with(Concat(" ", file.modified_nanos))) return true;
  const uint64_t checksum = ChecksumOf(store.Read(file));
  if (!mark->starts_with(Concat(file.size, " ", checksum, " "))) return false;
  Mark(file, checksum);  // With its new time, so that it need not be read again.
  return true;
}

void LoadMarks::Mark(const StoredFile& file, uint64_t checksum) {
  transaction_.PutRecord(prefix_ + file.url,
                         Concat(file.size, " ", checksum, " ", file.modified_nanos));
}

}  // namespace freshet
