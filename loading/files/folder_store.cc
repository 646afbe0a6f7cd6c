#include "loading/files/folder_store.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "types/strings.h"

namespace freshet {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kNanosPerSecond = 1'000'000'000;
// How the name of a file starts while this store writes it.
constexpr std::string_view kDraftPrefix = ".freshet-draft-";

std::string Normalized(const std::string& key) { return fs::path(key).lexically_normal(); }

std::error_code LastError() { return {errno, std::generic_category()}; }

bool WriteAll(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    if (written < 0) return false;
    bytes.remove_prefix(written);
  }
  return true;
}

void SyncFolder(const fs::path& path) {
  const int folder = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

}  // namespace

struct FolderStore::Walk {
  std::string prefix;
  bool skips_unreadable = false;
  std::set<fs::path> open_folders;  // A link may lead back to one of them.
  std::vector<StoredFile> files;
};

FolderStore::FolderStore(const fs::path& root, std::string url_prefix, std::string root_name,
                         ClosedFolders closed)
    : root_(fs::weakly_canonical(fs::absolute(root))),
      url_prefix_(std::move(url_prefix)),
      root_name_(std::move(root_name)),
      closed_(std::move(closed)) {}

fs::path FolderStore::Resolve(const std::string& key) const {
  std::error_code error;
  fs::path path = fs::weakly_canonical(root_ / Normalized(key), error);
  if (error) throw Failure(SqlState::kUndefinedFile, "read", key, error);
  const bool is_inside = IsWithin(path, root_);
  if (is_inside && !closed_.Contains(path)) return path;
  throw SqlError(SqlState::kInsufficientPrivilege,
                 Concat(Quoted(url_prefix_ + KeyAsText(key)), " lies ",
                        is_inside ? "in a data or backup folder" : "outside " + root_name_));
}

bool FolderStore::IsGone(const std::string& key, const std::string& top) const {
  const fs::path path = root_ / Normalized(key);
  fs::path nearest = path;
  std::error_code error;
  while (fs::symlink_status(nearest, error).type() == fs::file_type::not_found) {
    nearest = nearest.parent_path();
  }
  return !error && nearest != path && fs::exists(nearest, error) &&
         fs::is_directory(root_ / top, error);
}

std::string FolderStore::NormalPrefix(const std::string& prefix) {
  const size_t name_start = prefix.rfind('/') + 1;
  std::string folder = Normalized(prefix.substr(0, name_start));
  if (folder == ".") folder.clear();
  if (!folder.empty() && !folder.ends_with('/')) folder += '/';
  return folder + prefix.substr(name_start);
}

std::vector<StoredFile> FolderStore::List(const std::string& prefix) const {
  return ListAll({NormalPrefix(prefix)});
}

std::vector<StoredFile> FolderStore::ListReadable(const std::string& prefix) const {
  return ListAll({.prefix = NormalPrefix(prefix), .skips_unreadable = true});
}

std::vector<StoredFile> FolderStore::ListAll(Walk walk) const {
  ListFolder(walk.prefix.substr(0, walk.prefix.rfind('/') + 1), walk);
  std::ranges::sort(walk.files, {}, &StoredFile::key);
  return std::move(walk.files);
}

void FolderStore::ListFolder(const std::string& folder, Walk& walk) const {
  const fs::path path = Resolve(folder);
  if (!walk.open_folders.insert(path / "").second) return;
  std::error_code error;
  for (fs::directory_iterator entry(path, error); !error && entry != end(entry);
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    const std::string key = folder + name;
    if (key.starts_with(walk.prefix) && !name.starts_with(kDraftPrefix)) {
      ListEntry(key, *entry, walk);
    }
  }
  walk.open_folders.erase(path / "");
  const bool is_missing =
      error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory;
  if (error && !is_missing) throw Failure(SqlState::kUndefinedFile, "read", folder, error);
}

void FolderStore::ListEntry(const std::string& key, const fs::directory_entry& entry,
                            Walk& walk) const {
  try {
    std::error_code vanished;
    const bool is_folder = entry.is_directory(vanished);
    const bool is_link = entry.is_symlink(vanished);
    if (is_folder || is_link) {
      if (closed_.Contains(is_link ? fs::canonical(entry.path(), vanished) : entry.path())) return;
    }
    if (is_folder) return ListFolder(key + "/", walk);
    auto file = Inspect(key, is_link ? Resolve(key) : entry.path());
    if (file) walk.files.push_back(std::move(*file));
  } catch (const SqlError&) {
    if (!walk.skips_unreadable) throw;
  }
}

std::optional<StoredFile> FolderStore::Find(const std::string& key) const {
  return Inspect(Normalized(key), Resolve(key));
}

std::optional<StoredFile> FolderStore::Inspect(const std::string& key, const fs::path& path) const {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return StoredFile{key, url_prefix_ + KeyAsText(key), status.st_size,
                    status.st_mtim.tv_sec * kNanosPerSecond + status.st_mtim.tv_nsec};
}

Pieces FolderStore::Read(StoredFile file) const {
  const fs::path path = Resolve(file.key);
  // Opening a FIFO would wait for ever.
  if (!Inspect(file.key, path)) {
    throw Failure(SqlState::kUndefinedFile, "read", file.key,
                  make_error_code(std::errc::no_such_file_or_directory));
  }
  std::ifstream input(path, std::ios::binary);
  if (!input) {
    const bool is_of_file = errno == ENOENT || errno == EACCES;
    throw Failure(is_of_file ? SqlState::kUndefinedFile : SqlState::kIoError, "read", file.key,
                  LastError());
  }
  while (input) {
    std::string piece(std::min<size_t>(kPieceBytes, file.size + 1), '\0');
    input.read(piece.data(), std::ssize(piece));
    if (input.bad()) throw Failure(SqlState::kIoError, "read", file.key, LastError());
    piece.resize(input.gcount());
    co_yield std::move(piece);
  }
}

std::string FolderStore::ReadRange(const StoredFile& file, int64_t offset, size_t size) const {
  const fs::path path = Resolve(file.key);
  const int input = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (input < 0) {
    const bool is_of_file = errno == ENOENT || errno == EACCES;
    throw Failure(is_of_file ? SqlState::kUndefinedFile : SqlState::kIoError, "read", file.key,
                  LastError());
  }
  const absl::Cleanup tidy = [input] { close(input); };
  std::string bytes(size, '\0');
  const ssize_t count = pread(input, bytes.data(), size, offset);
  if (count < 0) throw Failure(SqlState::kIoError, "read", file.key, LastError());
  const std::optional<StoredFile> present = Inspect(file.key, path);
  if (count == std::ssize(bytes) && present && present->Version() == file.Version()) return bytes;
  throw SqlError(SqlState::kUndefinedFile, Quoted(file.url) + " changed while it was being read");
}

void FolderStore::Write(const std::string& key, Pieces bytes) const {
  const auto check = [&](bool succeeded) {
    if (succeeded) return;
    const SqlState state = errno == ENOSPC ? SqlState::kDiskFull : SqlState::kIoError;
    throw Failure(state, "write", key, LastError());
  };
  const fs::path path = Resolve(key);
  const fs::path folder = path.parent_path();
  if (path == root_ || !path.has_filename()) {
    throw Failure(SqlState::kIoError, "write", key, make_error_code(std::errc::is_a_directory));
  }
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw Failure(SqlState::kIoError, "write", key, error);

  std::random_device random;
  const fs::path draft = folder / Concat(kDraftPrefix, random(), random());
  const int file = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  check(file >= 0);
  const absl::Cleanup tidy = [&] {
    close(file);
    unlink(draft.c_str());
  };
  while (const std::optional<std::string> piece = bytes.Next()) check(WriteAll(file, *piece));
  check(fsync(file) == 0);
  check(rename(draft.c_str(), path.c_str()) == 0);
  SyncFolder(folder);
}

void FolderStore::Remove(const std::string& key) const {
  // Of a link, the link goes and its target stays.
  const fs::path path = Normalized(key);
  std::error_code error;
  fs::remove(Resolve(path.parent_path()) / path.filename(), error);
  if (error) throw Failure(SqlState::kIoError, "remove", key, error);
}

void FolderStore::Tidy(const std::string& folder) const {
  const fs::path path = Resolve(folder);
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(kDraftPrefix)) fs::remove(entry.path(), ignored);
    if (fs::is_directory(entry.symlink_status(ignored))) Tidy(fs::path(folder) / name);
  }
  rmdir(path.c_str());
}

SqlError FolderStore::Failure(SqlState state, std::string_view verb, const std::string& key,
                              std::error_code cause) const {
  return {state, Concat("could not ", verb, " ", Quoted(url_prefix_ + KeyAsText(key)), ": ",
                        ToLower(cause.message()))};
}

}  // namespace freshet
