#include "storage/index_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <random>
#include <utility>

#include "types/strings.h"

namespace freshet {
namespace {

constexpr size_t kMostIndexesOfPartition = 16;

std::string NewStamp() {
  std::random_device random;
  return Concat("run", uint64_t{random()} << 32 | random(), "-");
}

std::string StampOfProgram() {
  struct stat program {};
  if (stat("/proc/self/exe", &program) != 0) return NewStamp();
  return Concat(program.st_size, ".", program.st_mtim.tv_sec, ".", program.st_mtim.tv_nsec, "-");
}

}  // namespace

IndexFile::~IndexFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool IndexFile::Read(size_t offset, std::span<std::byte> bytes) const {
  return descriptor_ >= 0 && pread(descriptor_, bytes.data(), bytes.size(),
                                   static_cast<off_t>(offset)) == std::ssize(bytes);
}

bool IndexFile::Write(size_t offset, std::span<const std::byte> bytes) const {
  return descriptor_ >= 0 && pwrite(descriptor_, bytes.data(), bytes.size(),
                                    static_cast<off_t>(offset)) == std::ssize(bytes);
}

IndexFiles::IndexFiles(std::filesystem::path folder, std::vector<PartitionId> partitions)
    : folder_(std::move(folder)), program_stamp_(StampOfProgram()), run_stamp_(NewStamp()) {
  std::ranges::sort(partitions);
  std::error_code error;
  std::filesystem::create_directory(folder_, error);
  for (std::filesystem::directory_iterator entry(folder_, error), end; entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    PartitionId file = -1;
    if (name.starts_with(program_stamp_)) {
      std::from_chars(name.data() + program_stamp_.size(), name.data() + name.size(), file);
    }
    if (std::ranges::binary_search(partitions, file)) {
      paths_[file].push_back(entry->path());
    } else {
      unlink(entry->path().c_str());
    }
  }
}

IndexFile IndexFiles::OpenToRead(const Name& name) const {
  return IndexFile(open(PathOf(name).c_str(), O_RDONLY | O_CLOEXEC));
}

// Two threads that build one index write the same bytes, so neither needs the file for itself.
IndexFile IndexFiles::OpenToWrite(const Name& name) {
  const std::string path = PathOf(name);
  {
    const std::lock_guard lock(mutex_);
    std::deque<std::string>& paths = paths_[name.file];
    std::erase(paths, path);
    paths.push_back(path);
    if (paths.size() > kMostIndexesOfPartition) {
      unlink(paths.front().c_str());
      paths.pop_front();
    }
  }
  return IndexFile(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644));
}

void IndexFiles::Delete(PartitionId file) {
  std::unique_lock lock(mutex_);
  const auto paths = paths_.extract(file);
  lock.unlock();
  if (!paths) return;
  for (const std::string& path : paths.mapped()) unlink(path.c_str());
}

std::string IndexFiles::PathOf(const Name& name) const {
  return Concat(folder_.native(), "/", name.outlasts_run ? program_stamp_ : run_stamp_, name.file,
                "-", name.digest);
}

}  // namespace freshet
