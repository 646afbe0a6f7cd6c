#pragma once

#include <filesystem>
#include <string_view>

#include "loading/files/closed_folders.h"
#include "loading/files/file_store.h"
#include "types/error.h"

namespace freshet {

inline constexpr std::string_view kFolderScheme = "file://";

// The files under a root folder, which need not exist. A key is a path, relative to that root or
// absolute. Every call throws 42501 for one that leads out of the root or into a closed folder, be
// it through `..` or a symbolic link. Listings leave closed folders out.
class FolderStore final : public FileStore {
 public:
  // A file's URL is `url_prefix` and its key. `root_name` tells users what the root is.
  FolderStore(const std::filesystem::path& root, std::string url_prefix, std::string root_name,
              ClosedFolders closed = {});

  std::vector<StoredFile> List(const std::string& prefix) const override;
  std::optional<StoredFile> Find(const std::string& key) const override;
  Pieces Read(StoredFile file) const override;
  std::string ReadRange(const StoredFile& file, int64_t offset, size_t size) const override;
  void Write(const std::string& key, Pieces bytes) const override;
  void Remove(const std::string& key) const override;

  // As List(), but it passes over links that lead outside and folders that cannot be read.
  std::vector<StoredFile> ListReadable(const std::string& prefix) const;
  // Removes from under a folder what writes that were cut off have left, and then the folders that
  // are empty. Requires: nothing is being written there.
  void Tidy(const std::string& folder) const;
  // Whether the key is known to name nothing. That is not known if a folder on its way cannot be
  // read or is a broken link, nor if the folder `top`, under which it lies, is missing too.
  bool IsGone(const std::string& key, const std::string& top) const;
  // The real path of a key, which need not exist.
  std::filesystem::path Resolve(const std::string& key) const;
  // The prefix as keys spell it, with no `.` or `..` among its folders.
  static std::string NormalPrefix(const std::string& prefix);

  const ClosedFolders& closed() const { return closed_; }

 private:
  struct Walk;

  std::vector<StoredFile> ListAll(Walk walk) const;
  void ListFolder(const std::string& folder, Walk& walk) const;
  void ListEntry(const std::string& key, const std::filesystem::directory_entry& entry,
                 Walk& walk) const;
  // Nothing unless it is a regular file.
  std::optional<StoredFile> Inspect(const std::string& key,
                                    const std::filesystem::path& path) const;
  SqlError Failure(SqlState state, std::string_view verb, const std::string& key,
                   std::error_code cause) const;

  std::filesystem::path root_;
  std::string url_prefix_;
  std::string root_name_;
  ClosedFolders closed_;
};

}  // namespace freshet
