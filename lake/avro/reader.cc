#include <snappy.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>

#include "lake/avro/avro.h"
#include "lake/avro/schema.h"
#include "loading/files/codecs.h"
#include "types/strings.h"

namespace freshet::avro {
namespace {

constexpr size_t kMarkerBytes = 16;
constexpr size_t kMostBlockBytes = size_t{64} << 20;
// Some values take no bytes, so a few bytes could otherwise stand for any number of them.
constexpr size_t kMostValuesPerByte = 8;
constexpr size_t kMostValuesOfRecord = 1'000'000;

SqlError BlockTooLarge() {
  return {SqlState::kLimitExceeded, "a block of an Avro file may have at most 64 MiB"};
}

class Decoder {
 public:
  explicit Decoder(Text bytes) : rest_(bytes), values_left_(kMostValuesPerByte * bytes.size()) {}

  bool AtEnd() const { return rest_.empty(); }

  Text Take(int64_t size) {
    if (size < 0 || size > std::ssize(rest_)) throw Damaged("it ends early");
    const Text taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  int64_t Integer() {
    uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = Fixed<uint8_t>();
      number |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return static_cast<int64_t>((number >> 1) ^ -(number & 1));
    }
    throw Damaged("it has a number that is too long");
  }

  Text Bytes() { return Take(Integer()); }

  // Calls `read` for each item of an array or a map.
  void Runs(const auto& read) {
    for (int64_t count = Integer(); count != 0; count = Integer()) {
      if (count < 0) Integer();  // The size of the run.
      for (; count != 0; count += count < 0 ? 1 : -1) read();
    }
  }

  Datum Record(const Schema& schema) {
    values_of_record_ = 0;
    return Read(schema);
  }

 private:
  template <typename Number>
  Number Fixed() {
    Number number;
    std::memcpy(&number, Take(sizeof(number)).data(), sizeof(number));
    return number;
  }

  Datum Read(const Schema& schema) {
    if (values_left_-- == 0 || ++values_of_record_ > kMostValuesOfRecord) {
      throw Damaged("it claims too many values");
    }
    switch (schema.kind) {
      case Schema::Kind::kNull:
        return {};
      case Schema::Kind::kBoolean:
        return {Fixed<uint8_t>() != 0};
      case Schema::Kind::kInteger:
        return {Integer()};
      case Schema::Kind::kFloat:
        return {double{Fixed<float>()}};
      case Schema::Kind::kDouble:
        return {Fixed<double>()};
      case Schema::Kind::kBytes:
        return {std::string(Bytes())};
      case Schema::Kind::kFixed:
        return {std::string(Take(schema.fixed_bytes))};
      case Schema::Kind::kRecord:
        return ReadFields(schema);
      case Schema::Kind::kArray:
      case Schema::Kind::kMap:
        return ReadItems(schema);
      case Schema::Kind::kUnion:
        break;
    }
    const int64_t branch = Integer();
    if (branch < 0 || branch >= std::ssize(schema.parts))
      throw Damaged("a union has no such branch");
    return Read(*schema.parts[branch].schema);
  }

  Datum ReadFields(const Schema& record) {
    Datum::Items fields;
    for (const Schema::Part& part : record.parts) {
      fields.emplace_back(Read(*part.schema)).field_id = part.field_id;
    }
    return {std::move(fields)};
  }

  Datum ReadItems(const Schema& schema) {
    Datum::Items items;
    Runs([&] {
      if (schema.kind == Schema::Kind::kMap) Bytes();
      items.push_back(Read(*schema.parts[0].schema));
    });
    return {std::move(items)};
  }

  Text rest_;
  size_t values_left_;
  size_t values_of_record_ = 0;
};

// | packed bytes | CRC-32 of the unpacked ones: 4 bytes, big-endian |
std::string UnpackSnappy(Text block) {
  uint32_t crc = 0;
  size_t size = 0;
  const Text packed = block.substr(0, block.size() - std::min(block.size(), sizeof(crc)));
  if (!snappy::GetUncompressedLength(packed.data(), packed.size(), &size)) {
    throw Damaged("a block cannot be unpacked");
  }
  if (size > kMostBlockBytes) throw BlockTooLarge();
  std::memcpy(&crc, packed.end(), sizeof(crc));
  std::string bytes;
  if (!snappy::Uncompress(packed.data(), packed.size(), &bytes) ||
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), size) != __builtin_bswap32(crc)) {
    throw Damaged("a block cannot be unpacked");
  }
  return bytes;
}

std::string Unpack(Text block, const std::string& codec) {
  if (codec.empty() || codec == "null") return std::string(block);
  if (codec == "snappy") return UnpackSnappy(block);
  const std::map<std::string, Compression> streamed = {{"deflate", Compression::kRawDeflate},
                                                       {"zstandard", Compression::kZstd},
                                                       {"bzip2", Compression::kBzip2}};
  if (!streamed.contains(codec)) throw Unsupported("the Avro codec " + Quoted(codec));
  // Some writers leave a part of zlib's checksum after the stream.
  const std::unique_ptr<Codec> decoder = MakeDecoder(streamed.at(codec));
  std::string bytes;
  for (std::string piece(size_t{64} << 10, '\0'); bytes.size() <= kMostBlockBytes;) {
    std::span<char> room(piece);
    const size_t unread = block.size();
    const Codec::Progress progress = decoder->Step(block, room, /*is_last=*/true);
    bytes.append(piece, 0, piece.size() - room.size());
    if (progress == Codec::Progress::kEnded) return bytes;
    const bool is_stuck = block.size() == unread && room.size() == piece.size();
    if (progress == Codec::Progress::kCorrupt || is_stuck)
      throw Damaged("a block cannot be unpacked");
  }
  throw BlockTooLarge();
}

template <typename T>
const T& Expect(const Datum& datum) {
  if (const T* value = std::get_if<T>(&datum.value)) return *value;
  throw Damaged(datum.is_null() ? "a required field is missing" : "a field has the wrong type");
}

}  // namespace

SqlError Damaged(std::string_view fault) { return {SqlState::kBadFileFormat, std::string(fault)}; }

int64_t Datum::Integer() const { return Expect<int64_t>(*this); }

const std::string& Datum::Bytes() const { return Expect<std::string>(*this); }

const Datum::Items& Datum::items() const {
  static const Items none;
  return is_null() ? none : Expect<Items>(*this);
}

const Datum& Datum::Field(int64_t id) const {
  static const Datum missing;
  const auto found = std::ranges::find(items(), std::optional(id), &Datum::field_id);
  return found == items().end() ? missing : *found;
}

Generator<Datum> ReadRecords(Text file) {
  if (!file.starts_with(kMagic)) throw Damaged("it is not an Avro file");
  Decoder in(file.substr(kMagic.size()));
  std::map<Text, Text> metadata;
  in.Runs([&] {
    const Text key = in.Bytes();
    metadata[key] = in.Bytes();
  });
  const std::shared_ptr<const Schema> schema = ParseSchema(metadata["avro.schema"]);
  const Text marker = in.Take(kMarkerBytes);
  while (!in.AtEnd()) {
    const int64_t count = in.Integer();
    const std::string bytes = Unpack(in.Bytes(), std::string(metadata["avro.codec"]));
    if (in.Take(kMarkerBytes) != marker) throw Damaged("a block does not end with its marker");
    Decoder block(bytes);
    for (int64_t i = 0; i < count; ++i) co_yield block.Record(*schema);
    if (!block.AtEnd()) throw Damaged("a block has more bytes than its records");
  }
}

}  // namespace freshet::avro
