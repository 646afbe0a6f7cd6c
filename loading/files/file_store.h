#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "types/generator.h"

namespace freshet {

// Bytes in pieces that are cut anywhere.
using Pieces = Generator<std::string>;

struct StoredFile {
  std::string key;  // Its path in the store.
  std::string url;  // Its name for users: valid text, whatever bytes the key has.
  int64_t size = 0;
  int64_t modified_nanos = 0;  // By the store's clock, never the server's.
};

// Where a stage's files lie. Safe to call from any thread.
class FileStore {
 public:
  virtual ~FileStore() = default;

  // The files whose keys start with the prefix, in byte order.
  virtual std::vector<StoredFile> List(const std::string& prefix) const = 0;
  virtual std::optional<StoredFile> Find(const std::string& key) const = 0;
  // The store must outlive the result.
  virtual Pieces Read(StoredFile file) const = 0;
};

}  // namespace freshet
