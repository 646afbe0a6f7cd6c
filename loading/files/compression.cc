#include "loading/files/compression.h"

#include <string_view>

#include "types/error.h"
#include "types/strings.h"

namespace freshet {
namespace {

struct Signature {
  std::string_view first_bytes;
  std::string_view kind;
  std::string_view advice = "decompress it first";
};

constexpr Signature kSignatures[] = {
    {"\x1f\x8b", "gzip"},
    {"\x28\xb5\x2f\xfd", "zstd"},
    {"BZh", "bzip2"},
    {"\xfd\x37zXZ", "xz"},
    {"PK\x03\x04", "zip", "unpack it, or save the spreadsheet as CSV"},
};

}  // namespace

Pieces RefuseCompressed(Pieces bytes, std::string name) {
  std::optional<std::string> piece = bytes.Next();
  for (const Signature& signature : kSignatures) {
    if (!piece || !piece->starts_with(signature.first_bytes)) continue;
    throw SqlError(SqlState::kFeatureNotSupported,
                   Concat(name, " is a ", signature.kind,
                          " file, and COMPRESSION is not supported: ", signature.advice));
  }
  for (; piece; piece = bytes.Next()) co_yield std::move(*piece);
}

}  // namespace freshet
