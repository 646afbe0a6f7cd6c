// Syncing a file that has grown takes a write to the file system's journal too, and so half as long
// again. So the write-ahead log is kept longer than its records, by zeros, and a small commit only
// overwrites some of those. RocksDB skips zeros in a log, and so does log_check.h.
#pragma once

#include <memory>

namespace rocksdb {
class Env;
}

namespace freshet {

// The same files as those of `base`, which must outlive it.
std::unique_ptr<rocksdb::Env> WithPaddedLogs(rocksdb::Env& base);

}  // namespace freshet
