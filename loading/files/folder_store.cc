#include "loading/files/folder_store.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <set>

#include "absl/strings/escaping.h"
#include "types/error.h"
#include "types/strings.h"
#include "types/utf8.h"

namespace freshet {
namespace {

namespace fs = std::filesystem;

constexpr size_t kPieceBytes = 256 << 10;
constexpr int64_t kNanosPerSecond = 1'000'000'000;

std::string UrlOf(const std::string& key) {
  return Concat(kFolderScheme, IsValidUtf8(key) ? key : absl::CHexEscape(key));
}

SqlError Unreadable(const std::string& key, std::error_code cause) {
  return {SqlState::kUndefinedFile,
          Concat("could not read ", Quoted(UrlOf(key)), ": ", ToLower(cause.message()))};
}

std::string Normalized(const std::string& key) { return fs::path(key).lexically_normal(); }

// Nothing unless it is a regular file.
std::optional<StoredFile> Inspect(const std::string& key, const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return StoredFile{key, UrlOf(key), status.st_size,
                    status.st_mtim.tv_sec * kNanosPerSecond + status.st_mtim.tv_nsec};
}

}  // namespace

struct FolderStore::Walk {
  std::string prefix;
  std::set<fs::path> open_folders;  // A link may lead back to one of them.
  std::vector<StoredFile> files;
};

FolderStore::FolderStore(const fs::path& root) : root_(fs::weakly_canonical(fs::absolute(root))) {}

fs::path FolderStore::Resolve(const std::string& key) const {
  std::error_code error;
  fs::path path = fs::weakly_canonical(root_ / Normalized(key), error);
  if (error) throw Unreadable(key, error);
  if (std::ranges::mismatch(root_, path).in1 == root_.end()) return path;
  throw SqlError(SqlState::kInsufficientPrivilege,
                 Concat(Quoted(UrlOf(key)), " lies outside the server's --stage-root"));
}

std::vector<StoredFile> FolderStore::List(const std::string& prefix) const {
  const size_t name_start = prefix.rfind('/') + 1;
  std::string folder = Normalized(prefix.substr(0, name_start));
  if (folder == ".") folder.clear();
  Walk walk{folder + prefix.substr(name_start)};
  ListFolder(folder, walk);
  std::ranges::sort(walk.files, {}, &StoredFile::key);
  return std::move(walk.files);
}

void FolderStore::ListFolder(const std::string& folder, Walk& walk) const {
  const fs::path path = Resolve(folder);
  if (!walk.open_folders.insert(path / "").second) return;
  std::error_code error;
  for (fs::directory_iterator entry(path, error); !error && entry != end(entry);
       entry.increment(error)) {
    const std::string key = folder + entry->path().filename().string();
    if (!key.starts_with(walk.prefix)) continue;
    std::error_code vanished;
    if (entry->is_directory(vanished)) {
      ListFolder(key + "/", walk);
    } else if (auto file =
                   Inspect(key, entry->is_symlink(vanished) ? Resolve(key) : entry->path())) {
      walk.files.push_back(std::move(*file));
    }
  }
  walk.open_folders.erase(path / "");
  const bool is_missing =
      error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory;
  if (error && !is_missing) throw Unreadable(folder, error);
}

std::optional<StoredFile> FolderStore::Find(const std::string& key) const {
  return Inspect(Normalized(key), Resolve(key));
}

Pieces FolderStore::Read(StoredFile file) const {
  std::ifstream input(Resolve(file.key), std::ios::binary);
  while (input) {
    std::string piece(std::min<size_t>(kPieceBytes, file.size + 1), '\0');
    input.read(piece.data(), std::ssize(piece));
    piece.resize(input.gcount());
    if (input.bad()) break;
    co_yield std::move(piece);
  }
  if (input.bad() || !input.eof()) throw Unreadable(file.key, {errno, std::generic_category()});
}

}  // namespace freshet
