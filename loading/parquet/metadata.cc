// The ids of the fields are those of parquet.thrift.
#include "loading/parquet/metadata.h"

#include "loading/parquet/thrift.h"

namespace freshet::parquet {
namespace {

constexpr int64_t kMostPageBytes = INT32_MAX;
constexpr size_t kMostSchemaElements = 100'000;

template <typename Enum>
Enum ReadEnum(ThriftReader& in, Enum last, const char* what) {
  const int64_t number = in.Count();
  if (number > static_cast<int64_t>(last))
    throw Unsupported(Concat("Parquet's ", what, " ", number));
  return static_cast<Enum>(number);
}

Encoding ReadEncoding(ThriftReader& in) {
  return ReadEnum(in, Encoding::kByteStreamSplit, "encoding");
}

// The older annotation, which a logical type overrides. Its times are always in UTC.
void ApplyConvertedType(int64_t converted, SchemaElement& element) {
  using enum Meaning;
  static constexpr Meaning kMeanings[] = {kString,    kMap,      kMap,      kList,     kEnum,
                                          kDecimal,   kDate,     kTime,     kTime,     kTimestamp,
                                          kTimestamp, kUnsigned, kUnsigned, kUnsigned, kUnsigned,
                                          kNone,      kNone,     kNone,     kNone,     kJson};
  constexpr int64_t kTimeMillis = 7;
  constexpr int64_t kTimestampMillis = 9;
  if (converted < std::ssize(kMeanings)) element.meaning = kMeanings[converted];
  if (converted == kTimeMillis || converted == kTimestampMillis) element.unit = TimeUnit::kMillis;
}

void ReadTimeType(ThriftReader& in, SchemaElement& element) {
  in.Struct([&](int64_t id) {
    if (id == 1) element.is_utc = in.Boolean();
    if (id != 2) return;
    in.Struct([&](int64_t unit) {
      if (unit < 1 || unit > 3) throw Unsupported(Concat("Parquet's unit of time ", unit));
      element.unit = static_cast<TimeUnit>(unit);
    });
  });
}

// One that is unknown leaves the values as they are stored.
void ReadLogicalType(ThriftReader& in, SchemaElement& element) {
  in.Struct([&](int64_t kind) {
    const bool is_known = kind > 0 && kind <= static_cast<int>(Meaning::kVariant);
    element.meaning = is_known ? static_cast<Meaning>(kind) : Meaning::kNone;
    if (element.meaning == Meaning::kDecimal) {
      in.Struct([&](int64_t id) {
        if (id == 1) element.scale = in.Count();
        if (id == 2) element.precision = in.Count();
      });
    } else if (element.meaning == Meaning::kUnsigned) {
      in.Struct([&](int64_t id) {
        if (id == 2 && in.Boolean()) element.meaning = Meaning::kNone;
      });
    } else if (element.meaning == Meaning::kTime || element.meaning == Meaning::kTimestamp) {
      ReadTimeType(in, element);
    }
  });
}

SchemaElement ReadSchemaElement(ThriftReader& in) {
  SchemaElement element;
  in.Struct([&](int64_t id) {
    if (id == 1) element.storage = ReadEnum(in, Storage::kFixedBytes, "physical type");
    if (id == 2) element.fixed_bytes = in.Integer();
    if (id == 3) element.repetition = ReadEnum(in, Repetition::kRepeated, "repetition");
    if (id == 4) element.name = in.Binary();
    if (id == 5) element.children = in.Count();
    if (id == 6) ApplyConvertedType(in.Count(), element);
    if (id == 7) element.scale = in.Integer();
    if (id == 8) element.precision = in.Integer();
    if (id == 9) element.field_id = in.Integer();
    if (id == 10) ReadLogicalType(in, element);
  });
  return element;
}

void ReadChunkMetadata(ThriftReader& in, Chunk& chunk) {
  int64_t dictionary_offset = 0;
  in.Struct([&](int64_t id) {
    if (id == 4) chunk.codec = ReadEnum(in, PageCodec::kLz4Raw, "codec");
    if (id == 5) chunk.entries = in.Count();
    if (id == 6) chunk.unpacked_bytes = in.Count();
    if (id == 7) chunk.bytes = in.Count();
    if (id == 9) chunk.offset = in.Count();
    if (id == 11) dictionary_offset = in.Integer();
  });
  // Some writers give 0 for an offset that they do not have.
  if (dictionary_offset > 0 && (chunk.offset == 0 || dictionary_offset < chunk.offset)) {
    chunk.offset = dictionary_offset;
  }
}

Chunk ReadChunk(ThriftReader& in) {
  std::optional<Chunk> chunk;
  in.Struct([&](int64_t id) {
    if (id == 1 && !in.Binary().empty()) {
      throw Unsupported("a Parquet file whose columns lie in other files");
    }
    if (id == 3) ReadChunkMetadata(in, chunk.emplace());
    if (id == 8) throw Unsupported("an encrypted Parquet file");
  });
  if (!chunk) throw Damaged("a column chunk has no metadata");
  return *chunk;
}

RowGroup ReadRowGroup(ThriftReader& in) {
  RowGroup group;
  in.Struct([&](int64_t id) {
    if (id == 1) in.List([&] { group.chunks.push_back(ReadChunk(in)); });
    if (id == 3) group.rows = in.Count();
  });
  if (group.chunks.empty()) throw Damaged("a row group has no columns");
  return group;
}

void ReadDataHeader(ThriftReader& in, PageHeader& header) {
  in.Struct([&](int64_t id) {
    if (id == 1) header.entries = in.Count();
    if (id == 2) header.encoding = ReadEncoding(in);
    if (header.kind != PageHeader::Kind::kData) return;
    if (id == 3) header.definition_encoding = ReadEncoding(in);
    if (id == 4) header.repetition_encoding = ReadEncoding(in);
  });
}

void ReadDataHeaderV2(ThriftReader& in, PageHeader& header) {
  in.Struct([&](int64_t id) {
    if (id == 1) header.entries = in.Count();
    if (id == 4) header.encoding = ReadEncoding(in);
    if (id == 5) header.definition_bytes = in.Count();
    if (id == 6) header.repetition_bytes = in.Count();
    if (id == 7) header.is_compressed = in.Boolean();
  });
}

}  // namespace

Footer ParseFooter(Text bytes) {
  ThriftReader in(bytes, "its footer");
  Footer footer;
  const auto add_element = [&] {
    if (footer.schema.size() == kMostSchemaElements) {
      throw SqlError(SqlState::kLimitExceeded,
                     Concat("a Parquet file may have at most ", kMostSchemaElements, " fields"));
    }
    footer.schema.push_back(ReadSchemaElement(in));
  };
  in.Struct([&](int64_t id) {
    if (id == 2) in.List(add_element);
    if (id == 4) in.List([&] { footer.row_groups.push_back(ReadRowGroup(in)); });
    if (id == 8) throw Unsupported("an encrypted Parquet file");
  });
  return footer;
}

PageHeader TakePageHeader(Text& bytes) {
  ThriftReader in(bytes, "a page's header");
  PageHeader header;
  in.Struct([&](int64_t id) {
    if (id == 1) header.kind = ReadEnum(in, PageHeader::Kind::kDataV2, "kind of page");
    if (id == 2) header.unpacked_bytes = in.Count();
    if (id == 3) header.bytes = in.Count();
    if (id == 4) header.crc = static_cast<uint32_t>(in.Integer());
    if (id == 5 || id == 7) ReadDataHeader(in, header);
    if (id == 8) ReadDataHeaderV2(in, header);
  });
  if (std::max({header.bytes, header.unpacked_bytes, header.entries}) > kMostPageBytes) {
    throw Damaged("a page's header has a size beyond 32 bits");
  }
  bytes = in.rest();
  return header;
}

}  // namespace freshet::parquet
