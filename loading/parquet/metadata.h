// What a file says of itself. The numbers of the enumerations are the format's.
//
//   | PAR1 | row group | row group | ... | footer | size of the footer: 4 bytes | PAR1 |
//
// A row group has a chunk for each leaf of the schema. A chunk is a run of pages, each after its
// header, and the first may be a dictionary.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "types/type.h"

namespace freshet::parquet {

inline constexpr Text kMagic = "PAR1";

enum class Storage : uint8_t {
  kBoolean,
  kInt32,
  kInt64,
  kInt96,
  kFloat,
  kDouble,
  kBytes,
  kFixedBytes,
};

enum class Repetition : uint8_t { kRequired, kOptional, kRepeated };

// The logical type. kUnsigned stands for INTEGER without a sign.
enum class Meaning : uint8_t {
  kNone = 0,
  kString = 1,
  kMap = 2,
  kList = 3,
  kEnum = 4,
  kDecimal = 5,
  kDate = 6,
  kTime = 7,
  kTimestamp = 8,
  kUnsigned = 10,
  kOnlyNull = 11,
  kJson = 12,
  kUuid = 14,
  kFloat16 = 15,
  kVariant = 16,
};

enum class TimeUnit : uint8_t { kMillis = 1, kMicros = 2, kNanos = 3 };

enum class PageCodec : uint8_t { kNone, kSnappy, kGzip, kLzo, kBrotli, kLz4, kZstd, kLz4Raw };

enum class Encoding : uint8_t {
  kPlain = 0,
  kPlainDictionary = 2,
  kRle = 3,
  kBitPacked = 4,
  kDeltaPacked = 5,
  kDeltaLengths = 6,
  kDeltaBytes = 7,
  kRleDictionary = 8,
  kByteStreamSplit = 9,
};

// The schema is a tree, listed depth first.
struct SchemaElement {
  std::string name;
  Repetition repetition = Repetition::kRequired;
  int64_t children = 0;
  std::optional<Storage> storage;  // Missing for a group.
  int64_t fixed_bytes = 0;
  Meaning meaning = Meaning::kNone;
  int64_t precision = 0;
  int64_t scale = 0;
  TimeUnit unit = TimeUnit::kMicros;
  bool is_utc = true;
  std::optional<int64_t> field_id;
};

struct Chunk {
  PageCodec codec = PageCodec::kNone;
  int64_t entries = 0;
  int64_t offset = 0;
  int64_t bytes = 0;
  int64_t unpacked_bytes = 0;
};

struct RowGroup {
  int64_t rows = 0;
  std::vector<Chunk> chunks;
};

struct Footer {
  std::vector<SchemaElement> schema;
  std::vector<RowGroup> row_groups;
};

struct PageHeader {
  enum class Kind : uint8_t { kData, kIndex, kDictionary, kDataV2 };

  Kind kind = Kind::kData;
  int64_t bytes = 0;
  int64_t unpacked_bytes = 0;
  std::optional<uint32_t> crc;
  int64_t entries = 0;
  Encoding encoding = Encoding::kPlain;
  // Version 1 only.
  Encoding definition_encoding = Encoding::kRle;
  Encoding repetition_encoding = Encoding::kRle;
  // Version 2 only.
  int64_t definition_bytes = 0;
  int64_t repetition_bytes = 0;
  bool is_compressed = true;
};

// These throw class 22 for damage, and 0A000 for what Freshet cannot read.
Footer ParseFooter(Text bytes);
// Takes it from the front of the bytes.
PageHeader TakePageHeader(Text& bytes);

}  // namespace freshet::parquet
