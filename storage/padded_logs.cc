#include "storage/padded_logs.h"

#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <utility>

namespace freshet {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

// Whole blocks of the log, so that the zeros never end in a part of a header.
constexpr uint64_t kPaddingBytes = 128 << 10;
// A larger write would use the zeros up before they had paid for themselves.
constexpr uint64_t kMostPaddedWriteBytes = 8 << 10;

// The bytes of records in a log.
using WrittenBytes = std::shared_ptr<std::atomic<uint64_t>>;

class PaddedLog final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  PaddedLog(std::unique_ptr<FSWritableFile> records, std::unique_ptr<rocksdb::FSRandomRWFile> zeros,
            WrittenBytes written)
      : FSWritableFileOwnerWrapper(std::move(records)),
        zeros_(std::move(zeros)),
        written_(std::move(written)) {}

  IOStatus Append(const rocksdb::Slice& bytes, const IOOptions& options,
                  IODebugContext* debug) override {
    IOStatus status = target()->Append(bytes, options, debug);
    if (!status.ok()) return status;
    const uint64_t end = *written_ += bytes.size();
    if (end <= padded_end_ || bytes.size() > kMostPaddedWriteBytes) return status;
    padded_end_ = (end / kPaddingBytes + 1) * kPaddingBytes;
    // The record is as safe without them.
    zeros_->Write(end, std::string(padded_end_ - end, '\0'), options, debug).PermitUncheckedError();
    return status;
  }
  IOStatus Append(const rocksdb::Slice& bytes, const IOOptions& options,
                  const rocksdb::DataVerificationInfo& /*checksum*/,
                  IODebugContext* debug) override {
    return Append(bytes, options, debug);
  }

 private:
  std::unique_ptr<rocksdb::FSRandomRWFile> zeros_;
  WrittenBytes written_;
  uint64_t padded_end_ = 0;
};

class PaddedLogs final : public rocksdb::FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;

  const char* Name() const override { return "padded logs"; }

  IOStatus NewWritableFile(const std::string& name, const rocksdb::FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file,
                           IODebugContext* debug) override {
    IOStatus status = target()->NewWritableFile(name, options, file, debug);
    if (!status.ok() || !name.ends_with(".log")) return status;
    std::unique_ptr<rocksdb::FSRandomRWFile> zeros;
    status = target()->NewRandomRWFile(name, options, &zeros, debug);
    if (!status.ok()) return status;
    const auto written = std::make_shared<std::atomic<uint64_t>>();
    *file = std::make_unique<PaddedLog>(std::move(*file), std::move(zeros), written);
    const std::lock_guard lock(mutex_);
    std::erase_if(open_logs_, [](const auto& log) { return log.second.expired(); });
    open_logs_[name] = written;
    return status;
  }

  // A checkpoint copies so much of a log. It must not reach the zeros, since later commits might
  // show in one part of them and not in the part before.
  IOStatus GetFileSize(const std::string& name, const IOOptions& options, uint64_t* size,
                       IODebugContext* debug) override {
    const WrittenBytes written = WrittenTo(name);
    if (!written) return target()->GetFileSize(name, options, size, debug);
    *size = *written;
    return IOStatus::OK();
  }

 private:
  // Null unless it is an open log.
  WrittenBytes WrittenTo(const std::string& name) {
    const std::lock_guard lock(mutex_);
    const auto found = open_logs_.find(name);
    return found == open_logs_.end() ? nullptr : found->second.lock();
  }

  std::mutex mutex_;
  std::map<std::string, WrittenBytes::weak_type> open_logs_;
};

}  // namespace

std::unique_ptr<rocksdb::Env> WithPaddedLogs(rocksdb::Env& base) {
  return rocksdb::NewCompositeEnv(std::make_shared<PaddedLogs>(base.GetFileSystem()));
}

}  // namespace freshet
