#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "loading/parquet/chunk_reader.h"
#include "loading/stages/location.h"
#include "types/strings.h"

namespace freshet {

// The files of an external volume, by the URLs that Iceberg's metadata has. Each call throws 42501
// for a URL that lies outside the volume, and otherwise what a FileStore throws. Safe to call from
// any thread.
class Volume {
 public:
  // It tests no privilege. Throws 42704 if the volume has been dropped.
  Volume(ObjectId id, const Catalog& catalog, Engine& engine, std::function<void()> check_canceled);
  Volume(const Object& volume, Engine& engine, std::function<void()> check_canceled);

  // As other engines must spell it. It ends with a slash.
  const std::string& url() const { return url_; }

  void CheckInside(const std::string& url) const { KeyOf(url); }
  bool Has(const std::string& url) const;
  // Its own URL of a stage's file. Nothing unless that very file is in the volume.
  std::optional<std::string> UrlOf(const Location& stage, const std::string& key) const;
  // The URLs of the files under a folder.
  std::vector<std::string> List(const std::string& folder) const;

  // A whole file of metadata. Throws 54000 for one of over 256 MiB.
  std::string ReadAll(const std::string& url) const;
  // A file whose size the metadata has told. The result does not need this object.
  parquet::FileBytes Open(const std::string& url, int64_t size) const;

  // Throws 42501 under ALLOW_WRITES = FALSE, as the next three do.
  void CheckWritable() const;
  // Once it returns, the file is durable.
  void Write(const std::string& url, Pieces bytes) const;
  void Remove(const std::string& url) const;
  // Removes what cut-off writes have left under a folder, and empty folders.
  void Tidy(const std::string& folder) const;

 private:
  std::string KeyOf(const std::string& url) const;
  StoredFile Find(const std::string& url) const;

  std::string label_;
  bool allows_writes_;
  Location location_;
  std::string url_;
  std::string base_key_;
};

inline constexpr size_t kMostMetadataBytes = size_t{256} << 20;

// The first of a volume's STORAGE_LOCATIONS, which is the one in use.
struct StorageLocation {
  std::string url;
  ast::Options access;  // As a stage has them.
};
// Throws unless the volume's options are valid.
StorageLocation StorageLocationOf(const Object& volume);

// Calls `read`, and puts the file's URL into an error that blames its content.
template <typename Reading>
std::invoke_result_t<Reading> BlamingFile(const std::string& url, Reading read) {
  try {
    return read();
  } catch (const SqlError& error) {
    if (!error.IsDataError()) throw;
    throw SqlError(error.state(), Concat("cannot read ", Quoted(url), ": ", error.message()));
  }
}

}  // namespace freshet
