#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "types/generator.h"

namespace freshet {

// Bytes in pieces that are cut anywhere.
using Pieces = Generator<std::string>;

inline constexpr size_t kPieceBytes = 256 << 10;

struct StoredFile {
  std::string key;  // Its path in the store.
  std::string url;  // Its name for users: valid text, whatever bytes the key has.
  int64_t size = 0;
  int64_t modified_nanos = 0;  // By the store's clock, never the server's.
  std::string etag;            // Empty in a folder.

  // Differs once the file has been rewritten, and in a folder also once it has been touched.
  std::string Version() const;
};

// Where a stage's files lie. Safe to call from any thread.
//
// A store that cannot be reached is 58030, one that refuses is 42501, and a file that is gone or
// cannot be read is 58P01.
class FileStore {
 public:
  virtual ~FileStore() = default;

  // The files whose keys start with the prefix, in byte order.
  virtual std::vector<StoredFile> List(const std::string& prefix) const = 0;
  virtual std::optional<StoredFile> Find(const std::string& key) const = 0;
  // The store must outlive the result.
  virtual Pieces Read(StoredFile file) const = 0;
  // Exactly so many bytes. A file that is no longer as it was listed counts as gone.
  virtual std::string ReadRange(const StoredFile& file, int64_t offset, size_t size) const = 0;
  // The file appears whole or not at all, and replaces any of that key.
  virtual void Write(const std::string& key, Pieces bytes) const = 0;
  // A missing file is no error.
  virtual void Remove(const std::string& key) const = 0;
};

// A key as valid text: itself, or else with its odd bytes escaped.
std::string KeyAsText(const std::string& key);
// Whether the name is one that programs give a file which is hidden, or is still being written.
bool IsUnfinished(std::string_view key);
Pieces OnePiece(std::string bytes);
// All the bytes. Nothing if there are more than that.
std::optional<std::string> Joined(Pieces pieces, size_t most_bytes = SIZE_MAX);

// Passes bytes on, and adds their number to `count`.
Pieces Counted(Pieces bytes, std::atomic<int64_t>& count);

}  // namespace freshet
