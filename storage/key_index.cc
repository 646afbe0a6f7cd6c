#include "storage/key_index.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>

#include "storage/index_files.h"
#include "types/error.h"
#include "types/prefetch.h"

namespace freshet {
namespace {

constexpr size_t kFilterBitsPerRow = 12;
constexpr size_t kRowsPerBlock = 512;
constexpr size_t kBucketsPerBlock = 64;
constexpr size_t kLeastRowsForBitmap = 128;

// A file is: header | filter | blocks' starts and checksums | unhashed rows | entries
struct IndexHeader {
  uint64_t checksum = 0;  // Of the next three parts.
  uint64_t unhashed_rows = 0;
};

// One of `count` places, by the hash's high bits.
size_t PlaceOf(uint64_t hash, size_t count) { return (hash >> 32) * count >> 32; }
uint32_t FingerprintOf(uint64_t hash) { return static_cast<uint16_t>(hash >> 24); }

// Words with four bits each. Turning one of these is quicker than setting four bits.
constexpr auto kFilterPatterns = [] {
  std::array<uint64_t, 256> patterns{};
  uint64_t random = 1;
  for (uint64_t& pattern : patterns) {
    while (std::popcount(pattern) < 4) {
      random = random * 6364136223846793005 + 1442695040888963407;
      pattern |= uint64_t{1} << (random >> 58);
    }
  }
  return patterns;
}();

uint64_t FilterBitsOf(uint64_t hash) {
  return std::rotl(kFilterPatterns[hash >> 16 & 255], static_cast<int>(hash >> 10 & 63));
}

// Hashes the rows, halving a batch that fails until the rows at fault stand alone.
void HashRows(const Batch& rows, uint32_t first, const IndexKey& key, std::span<uint64_t> hashes,
              Selection& unhashed) {
  try {
    std::ranges::copy(key.hash(rows), hashes.begin() + first);
    return;
  } catch (const SqlError& error) {
    if (!error.IsDataError()) throw;
  }
  if (rows.size == 1) return unhashed.push_back(first);
  const uint32_t half = rows.size / 2;
  HashRows(rows.Slice(0, half), first, key, hashes, unhashed);
  HashRows(rows.Slice(half, rows.size - half), first + half, key, hashes, unhashed);
}

// Positions have 16 bits, so for all but a few a bitmap is quicker than comparing them.
void SortDistinct(Selection& rows) {
  if (rows.size() < kLeastRowsForBitmap) {
    std::ranges::sort(rows);
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    return;
  }
  std::array<uint64_t, kPartitionRows / 64> words{};
  for (const uint32_t row : rows) words[row / 64] |= uint64_t{1} << (row % 64);
  rows.clear();
  for (uint32_t word = 0; word < words.size(); ++word) {
    for (uint64_t bits = words[word]; bits != 0; bits &= bits - 1) {
      rows.push_back(64 * word + std::countr_zero(bits));
    }
  }
}

}  // namespace

KeyIndex::KeyIndex(size_t rows)
    : filter_(rows * kFilterBitsPerRow / 64 + 1), blocks_(rows / kRowsPerBlock + 2) {}

KeyIndex::KeyIndex(const Segment& segment, const IndexKey& key, Entries& entries)
    : KeyIndex(segment.rows()) {
  std::vector<std::unique_ptr<ColumnReader>> readers;
  for (const StoredColumn& column : key.columns) readers.push_back(segment.Open(column));
  std::vector<uint64_t> hashes(segment.rows());
  for (uint32_t begin = 0; begin < segment.rows(); begin += kBatchRows) {
    Batch rows{.size = std::min(kBatchRows, segment.rows() - begin)};
    for (const auto& reader : readers) rows.columns.push_back(reader->Read(begin, rows.size));
    HashRows(rows, begin, key, hashes, unhashed_);
  }
  entries = Fill(hashes);
}

size_t KeyIndex::BucketOf(uint64_t hash) const {
  return PlaceOf(hash, (blocks_.size() - 1) * kBucketsPerBlock);
}

KeyIndex::Entries KeyIndex::Fill(std::span<const uint64_t> hashes) {
  const size_t blocks = blocks_.size() - 1;
  // First the size of each bucket, and then the place of its next entry.
  std::vector<uint32_t> places(blocks * kBucketsPerBlock);
  for (const uint64_t hash : hashes) {
    ++places[PlaceOf(hash, places.size())];
    filter_[PlaceOf(hash, filter_.size())] |= FilterBitsOf(hash);
  }
  auto entries = std::make_unique_for_overwrite<uint32_t[]>(hashes.size() + places.size() + blocks);
  uint32_t end = 0;
  for (size_t block = 0; block < blocks; ++block) {
    uint32_t* starts = &entries[end];
    end += kBucketsPerBlock + 1;
    for (uint32_t& place : std::span(places).subspan(block * kBucketsPerBlock, kBucketsPerBlock)) {
      const uint32_t size = place;
      *starts++ = place = end;
      end += size;
    }
    *starts = blocks_[block + 1].start = end;
  }
  for (uint32_t row = 0; row < hashes.size(); ++row) {
    entries[places[PlaceOf(hashes[row], places.size())]++] = FingerprintOf(hashes[row]) << 16 | row;
  }
  for (size_t block = 0; block < blocks; ++block) {
    blocks_[block].checksum = ChecksumOf(block, entries.get());
  }
  return entries;
}

std::vector<uint64_t> KeyIndex::Passing(std::span<const uint64_t> hashes) const {
  std::vector<uint64_t> passed(hashes.size());
  size_t count = 0;
  for (const uint64_t hash : hashes) {
    passed[count] = hash;
    count += (FilterBitsOf(hash) & ~filter_[PlaceOf(hash, filter_.size())]) == 0 ? 1 : 0;
  }
  passed.resize(count);
  return passed;
}

std::optional<Selection> KeyIndex::Find(std::span<const uint64_t> hashes, const Entries& entries,
                                        size_t most) const {
  const uint32_t* words = entries.get();
  const auto start_of = [&](uint64_t hash) {
    const size_t bucket = BucketOf(hash);
    return words + blocks_[bucket / kBucketsPerBlock].start + bucket % kBucketsPerBlock;
  };
  // These loads do not wait for each other, so their cache misses overlap.
  for (const uint64_t hash : hashes) PrefetchAddress(words + *start_of(hash));

  Selection rows = unhashed_;
  for (const uint64_t hash : hashes) {
    const uint32_t* start = start_of(hash);
    for (const uint32_t entry : std::span(words + start[0], words + start[1])) {
      if (entry >> 16 == FingerprintOf(hash)) rows.push_back(static_cast<uint16_t>(entry));
    }
    if (rows.size() > most) return std::nullopt;
  }
  SortDistinct(rows);
  return rows;
}

size_t KeyIndex::bytes() const {
  return std::span(filter_).size_bytes() + std::span(blocks_).size_bytes() +
         std::span(unhashed_).size_bytes();
}

void KeyIndex::Write(const Entries& entries, const IndexFile& file) const {
  const IndexHeader header{OwnChecksum(), unhashed_.size()};
  size_t offset = 0;
  for (const std::span<const std::byte> part :
       {as_bytes(std::span(&header, 1)), as_bytes(std::span(filter_)), as_bytes(std::span(blocks_)),
        as_bytes(std::span(unhashed_)), as_bytes(std::span(entries.get(), blocks_.back().start))}) {
    if (!file.Write(offset, part)) return;
    offset += part.size();
  }
}

std::unique_ptr<KeyIndex> KeyIndex::Read(const IndexFile& file, size_t rows) {
  IndexHeader header;
  if (!file.Read(0, as_writable_bytes(std::span(&header, 1))) || header.unhashed_rows > rows) {
    return nullptr;
  }
  KeyIndex index(rows);
  index.unhashed_.resize(header.unhashed_rows);
  size_t offset = sizeof(header);
  for (const std::span<std::byte> part :
       {as_writable_bytes(std::span(index.filter_)), as_writable_bytes(std::span(index.blocks_)),
        as_writable_bytes(std::span(index.unhashed_))}) {
    if (!file.Read(offset, part)) return nullptr;
    offset += part.size();
  }
  if (index.OwnChecksum() != header.checksum) return nullptr;
  return std::make_unique<KeyIndex>(std::move(index));
}

KeyIndex::Entries KeyIndex::ReadEntries(const IndexFile& file) const {
  return ReadBlocks(file, std::vector<bool>(blocks_.size() - 1, true));
}

KeyIndex::Entries KeyIndex::ReadEntries(const IndexFile& file,
                                        std::span<const uint64_t> hashes) const {
  std::vector<bool> is_wanted(blocks_.size() - 1);
  for (const uint64_t hash : hashes) is_wanted[BucketOf(hash) / kBucketsPerBlock] = true;
  return ReadBlocks(file, is_wanted);
}

// Each block goes to its own place, and the memory between them is never touched.
KeyIndex::Entries KeyIndex::ReadBlocks(const IndexFile& file,
                                       const std::vector<bool>& is_wanted) const {
  auto entries = std::make_unique_for_overwrite<uint32_t[]>(blocks_.back().start);
  for (size_t block = 0; block < is_wanted.size(); ++block) {
    if (!is_wanted[block]) continue;
    size_t end = block + 1;
    while (end < is_wanted.size() && is_wanted[end]) ++end;
    const std::span run(entries.get() + blocks_[block].start, entries.get() + blocks_[end].start);
    const size_t offset = sizeof(IndexHeader) + bytes() + blocks_[block].start * sizeof(uint32_t);
    if (!file.Read(offset, as_writable_bytes(run))) return nullptr;
    for (; block < end; ++block) {
      if (ChecksumOf(block, entries.get()) != blocks_[block].checksum) return nullptr;
    }
  }
  return entries;
}

uint32_t KeyIndex::ChecksumOf(size_t block, const uint32_t* entries) const {
  const std::span words(entries + blocks_[block].start, entries + blocks_[block + 1].start);
  return static_cast<uint32_t>(XXH3_64bits(words.data(), words.size_bytes()));
}

uint64_t KeyIndex::OwnChecksum() const {
  uint64_t sum = 0;
  for (const std::span<const std::byte> part :
       {as_bytes(std::span(filter_)), as_bytes(std::span(blocks_)),
        as_bytes(std::span(unhashed_))}) {
    sum = XXH3_64bits_withSeed(part.data(), part.size(), sum);
  }
  return sum;
}

uint64_t DigestOf(const IndexKey& key, const SealedSegment& segment) {
  ByteWriter out;
  segment.Describe(out.String(key.fingerprint));
  const std::string bytes = out.Take();
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace freshet
