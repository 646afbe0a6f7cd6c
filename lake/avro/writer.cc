#include "functions/scalar/generation.h"
#include "lake/avro/avro.h"
#include "loading/files/compression.h"
#include "loading/parquet/bytes.h"

namespace freshet::avro {

Encoder& Encoder::Integer(int64_t number) {
  parquet::AppendVarint(static_cast<uint64_t>(number) << 1 ^ static_cast<uint64_t>(number >> 63),
                        bytes_);
  return *this;
}

Encoder& Encoder::Bytes(Text bytes) {
  Integer(std::ssize(bytes));
  bytes_ += bytes;
  return *this;
}

std::string MakeFile(Text schema, std::map<std::string, std::string> metadata, size_t count,
                     const Encoder& records) {
  metadata["avro.schema"] = schema;
  metadata["avro.codec"] = "deflate";
  Encoder header;
  header.Integer(std::ssize(metadata));
  for (const auto& [key, value] : metadata) header.Bytes(key).Bytes(value);
  const std::string marker = RandomUuid().substr(0, 16);
  std::string file = Concat(kMagic, header.Integer(0).bytes(), marker);
  if (count == 0) return file;
  Encoder block;
  block.Integer(static_cast<int64_t>(count))
      .Bytes(Joined(Compress(OnePiece(records.bytes()), Compression::kRawDeflate)).value());
  return Concat(file, block.bytes(), marker);
}

}  // namespace freshet::avro
