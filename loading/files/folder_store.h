#pragma once

#include <filesystem>
#include <string_view>

#include "loading/files/file_store.h"

namespace freshet {

inline constexpr std::string_view kFolderScheme = "file://";

// The files under --stage-root. A key is a path, relative to that root or absolute. Every call
// throws 42501 for one that leads out of the root, be it through `..` or a symbolic link.
class FolderStore final : public FileStore {
 public:
  explicit FolderStore(const std::filesystem::path& root);

  std::vector<StoredFile> List(const std::string& prefix) const override;
  std::optional<StoredFile> Find(const std::string& key) const override;
  Pieces Read(StoredFile file) const override;

  // The real path of a key, which need not exist.
  std::filesystem::path Resolve(const std::string& key) const;

 private:
  struct Walk;

  void ListFolder(const std::string& folder, Walk& walk) const;

  std::filesystem::path root_;
};

}  // namespace freshet
