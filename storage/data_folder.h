#pragma once

#include <cstdint>
#include <filesystem>

namespace freshet {

// The folder that holds a server's data, locked against other servers while this object lives:
//
//   FORMAT   the version of everything below
//   indexes  look-up indexes, which are built again if they are missing
//   rocksdb  commits and partitions
//   scratch  partition files that are being written, and rows that spill; emptied at start-up
class DataFolder {
 public:
  static constexpr int kFormatVersion = 2;

  enum class Format : uint8_t { kPrevious, kMigrating, kCurrent };

  // Makes the folder if it is missing or empty. Throws, and leaves it untouched, if it is in use,
  // is of an unknown format, has a damaged log, or holds something else.
  explicit DataFolder(const std::filesystem::path& path);
  ~DataFolder();
  DataFolder(const DataFolder&) = delete;
  DataFolder& operator=(const DataFolder&) = delete;

  std::filesystem::path database() const { return path_ / "rocksdb"; }
  std::filesystem::path indexes() const { return path_ / "indexes"; }
  std::filesystem::path scratch() const { return path_ / "scratch"; }
  size_t FreeBytes() const;
  Format format() const { return format_; }
  // Returns once that is durable.
  void SetFormat(Format format);
  void CopyFormatTo(const std::filesystem::path& other) const;

 private:
  void Prepare();
  Format ReadFormat() const;

  std::filesystem::path path_;
  int descriptor_ = -1;
  Format format_ = Format::kCurrent;
};

}  // namespace freshet
