// A log is blocks of 32 KB. A write is one record, or several if it crosses into another block:
//
//   checksum (4 bytes) | length (2) | type (1) | contents
//
// Zeros may follow the last record (padded_logs.h).
#include "storage/log_check.h"

#include <algorithm>
#include <bit>
#include <boost/crc.hpp>
#include <boost/endian/conversion.hpp>
#include <fstream>
#include <optional>
#include <span>
#include <sstream>

#include "absl/strings/str_replace.h"
#include "types/error.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr size_t kLogBlockBytes = 32'768;
constexpr size_t kLogHeaderBytes = 7;
constexpr size_t kSectorBytes = 512;

class LogFile {
 public:
  explicit LogFile(const std::filesystem::path& path)
      : bytes_((std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str()),
        padding_(bytes_.find_last_not_of('\0') + 1) {
    while (IsRecord(readable_)) {
      const Part part = PartAt(readable_);
      readable_ = EndOf(readable_);
      if (RestOfBlock(readable_) < kLogHeaderBytes) readable_ += RestOfBlock(readable_);
      if (part == Part::kWhole || part == Part::kLast) whole_writes_end_ = readable_;
    }
  }

  // Where the writes that can be replayed end.
  size_t whole_writes_end() const { return whole_writes_end_; }
  bool has_rest() const { return whole_writes_end_ < padding_; }

  // The writes that begin from this offset on, and can be read.
  size_t CountWrites(size_t from) const {
    size_t count = 0;
    for (size_t at = from; at < padding_;) {
      const bool is_record = IsRecord(at);
      if (is_record && (PartAt(at) == Part::kWhole || PartAt(at) == Part::kFirst)) ++count;
      at = is_record ? EndOf(at) : at + 1;
    }
    return count;
  }
  size_t CountUnreachedWrites() const { return CountWrites(readable_); }

  // Whether the record that cannot be read reached the disk at its full length. A crash leaves one
  // short, or leaves zeros where sectors are missing.
  bool HasAlteredRecord() const {
    const size_t at = readable_;
    if (at >= padding_ || at + kLogHeaderBytes > bytes_.size()) return false;
    const size_t block_end = std::min(bytes_.size(), at + RestOfBlock(at));
    const size_t data_end = std::min(padding_, block_end);
    if (HasOnlyWrongLength(at, data_end, block_end)) return true;
    const size_t end = EndOf(at);
    if (end < data_end || end > block_end) return false;
    if (const auto flipped = FindFlippedBit(at)) return !IsSectorBlank(*flipped, at, end);
    for (size_t place = at; place < end; place += kSectorBytes - place % kSectorBytes) {
      if (IsSectorBlank(place, at, end)) return false;
    }
    return *At(end - 1) != 0 || *At(end - 2) != 0;
  }

 private:
  enum class Part : uint8_t { kWhole = 1, kFirst = 2, kMiddle = 3, kLast = 4 };

  static size_t RestOfBlock(size_t at) { return kLogBlockBytes - at % kLogBlockBytes; }
  const unsigned char* At(size_t at) const {
    return reinterpret_cast<const unsigned char*>(bytes_.data()) + at;
  }
  Part PartAt(size_t at) const { return static_cast<Part>(*At(at + 6)); }
  size_t EndOf(size_t at) const {
    return at + kLogHeaderBytes + boost::endian::load_little_u16(At(at + 4));
  }

  bool IsRecord(size_t at) const {
    return at + kLogHeaderBytes <= bytes_.size() && PartAt(at) >= Part::kWhole &&
           PartAt(at) <= Part::kLast &&
           EndOf(at) <= std::min(bytes_.size(), at + RestOfBlock(at)) &&
           HasChecksumUpTo(at, EndOf(at));
  }

  // The checksum is the CRC-32C of the type and the contents, rotated and offset.
  static uint32_t Masked(uint32_t crc) { return std::rotr(crc, 15) + 0xA282EAD8; }
  uint32_t ChecksumAt(size_t at) const { return boost::endian::load_little_u32(At(at)); }
  uint32_t CrcOf(size_t at, size_t end) const {
    boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> crc;
    crc.process_block(At(at + 6), At(end));
    return crc.checksum();
  }
  bool HasChecksumUpTo(size_t at, size_t end) const {
    return Masked(CrcOf(at, end)) == ChecksumAt(at);
  }

  // Its contents may end in some zeros of their own.
  bool HasOnlyWrongLength(size_t at, size_t data_end, size_t block_end) const {
    const size_t last = std::min(data_end + kSectorBytes, block_end);
    for (size_t end = std::max(data_end, at + kLogHeaderBytes); end <= last; ++end) {
      if (HasChecksumUpTo(at, end)) return true;
    }
    return false;
  }

  // Whether the sector of a place has only zeros, as far as it lies in [begin, end).
  bool IsSectorBlank(size_t place, size_t begin, size_t end) const {
    const size_t sector = place - place % kSectorBytes;
    return std::all_of(At(std::max(begin, sector)), At(std::min(end, sector + kSectorBytes)),
                       [](unsigned char byte) { return byte == 0; });
  }

  // The byte in which one bit would mend the record. This tells damage from a crash where the
  // contents have zeros of their own. What a bit does to a CRC depends only on its distance from
  // the end.
  std::optional<size_t> FindFlippedBit(size_t at) const {
    constexpr uint32_t kReversedPolynomial = 0x82F63B78;
    const uint32_t crc = CrcOf(at, EndOf(at));
    uint32_t change = 1;
    for (size_t bit = 0; bit < 8 * (EndOf(at) - at - 6); ++bit) {
      change = (change >> 1) ^ ((change & 1) != 0 ? kReversedPolynomial : 0);
      if (Masked(crc ^ change) == ChecksumAt(at)) return EndOf(at) - 1 - bit / 8;
    }
    const uint32_t difference = Masked(crc) ^ ChecksumAt(at);
    if (!std::has_single_bit(difference)) return std::nullopt;
    return at + std::countr_zero(difference) / 8;
  }

  std::string bytes_;
  size_t padding_;  // From here on there are only zeros.
  size_t readable_ = 0;
  size_t whole_writes_end_ = 0;
};

std::string CuttingCommand(const std::filesystem::path& log, size_t size) {
  const std::string path = absl::StrReplaceAll(absolute(log).string(), {{"'", "'\\''"}});
  return Concat("truncate --size ", size, " '", path, "'");
}

SqlError DamageError(const std::filesystem::path& path, const LogFile& log) {
  return {SqlState::kDataCorrupted, Concat("file ", Quoted(path.string()),
                                           " is damaged after byte ", log.whole_writes_end())};
}

// The logs are one sequence, oldest first.
void CheckWriteAheadLogs(std::span<const std::filesystem::path> paths) {
  for (; !paths.empty(); paths = paths.subspan(1)) {
    const LogFile log(paths.front());
    if (!log.has_rest()) continue;
    size_t later_writes = log.CountUnreachedWrites();
    std::string commands = CuttingCommand(paths.front(), log.whole_writes_end());
    for (const std::filesystem::path& later : paths.subspan(1)) {
      later_writes += LogFile(later).CountWrites(0);
      commands += " && " + CuttingCommand(later, 0);
    }
    if (later_writes == 0 && !log.HasAlteredRecord()) return;
    throw DamageError(paths.front(), log)
        .Detail(Concat("To start would lose at least ", later_writes + 1,
                       " of the latest commits. Nothing was changed."))
        .Hint(
            "Restore a backup. Or, to go on without those commits, copy the data folder and "
            "run: " +
            commands);
  }
}

void CheckManifest(const std::filesystem::path& database) {
  std::string name;
  if (!std::getline(std::ifstream(database / "CURRENT"), name)) return;
  const LogFile log(database / name);
  if (log.CountUnreachedWrites() == 0 && !log.HasAlteredRecord()) return;
  throw DamageError(database / name, log)
      .Detail("It lists the files that hold the data. Nothing was changed.")
      .Hint("Restore a backup.");
}

}  // namespace

void RequireIntactLogs(const std::filesystem::path& database) {
  if (!exists(database)) return;
  std::vector<std::filesystem::path> logs;
  for (const auto& entry : std::filesystem::directory_iterator(database)) {
    if (entry.path().extension() == ".log") logs.push_back(entry.path());
  }
  std::ranges::sort(logs, {}, [](const std::filesystem::path& log) {
    return std::pair(log.native().size(), log);
  });
  CheckManifest(database);
  CheckWriteAheadLogs(logs);
}

}  // namespace freshet
