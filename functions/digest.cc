#include "functions/digest.h"

#include <array>
#include <bit>
#include <utility>

#include "types/error.h"
#include "types/vector_builder.h"

namespace freshet {
namespace {

// The first byte of an integer is this plus its length, or if it is negative, one less minus that.
constexpr int kIntegerOfNoBytes = 0x80;

}  // namespace

ExprPtr MakeFollow(const AggregateFunction& function, ExprPtr stored, ExprPtr gained,
                   ExprPtr lost) {
  return MakeReading("follow " + function.name, TypeId::kBinary,
                     {std::move(stored), std::move(gained), std::move(lost)},
                     [follow = function.digest->follow](std::span<const Text> digests) {
                       if (digests[1].empty() && digests[2].empty()) {
                         return Value::Of(TypeId::kBinary, digests[0]);
                       }
                       std::optional<std::string> next = follow(digests[0], digests[1], digests[2]);
                       return next ? Value::Of(TypeId::kBinary, std::move(*next)) : Value();
                     });
}

ExprPtr MakeReading(std::string name, Type type, std::vector<ExprPtr> digests,
                    std::function<Value(std::span<const Text>)> read) {
  const auto kernel = [read = std::move(read)](const KernelCall& call) {
    VectorBuilder results(call.result_type);
    results.Reserve(call.rows);
    std::vector<Text> texts(call.arguments.size());
    for (size_t row = 0; row < call.rows; ++row) {
      bool has_null = false;
      for (size_t i = 0; i < texts.size(); ++i) {
        has_null = has_null || call.arguments[i].IsNull(row);
        texts[i] = call.arguments[i].Get<Text>(row);
      }
      results.AppendValue(has_null ? Value() : read(texts));
    }
    return results.View();
  };
  return MakeCall({.name = std::move(name), .kernel = kernel}, type, std::move(digests));
}

std::function<ExprPtr(const std::vector<ExprPtr>&)> ReadingOf(
    const std::string& name, Type type, const std::function<Value(std::span<const Text>)>& read) {
  return [=](const std::vector<ExprPtr>& digests) {
    return MakeReading("read " + name, type, digests, read);
  };
}

void AppendInteger(Int128 number, std::string& bytes) {
  const Int128 magnitude = number < 0 ? ~number : number;
  const auto high = static_cast<uint64_t>(HighHalf(magnitude));
  const auto bits = high != 0 ? 64 + std::bit_width(high) : std::bit_width(LowHalf(magnitude));
  const int length = static_cast<int>(bits + 7) / 8;
  bytes +=
      static_cast<char>(number < 0 ? kIntegerOfNoBytes - 1 - length : kIntegerOfNoBytes + length);
  static_assert(std::endian::native == std::endian::little);
  const std::array<uint64_t, 2> highest_first = {__builtin_bswap64(HighHalf(number)),
                                                 __builtin_bswap64(LowHalf(number))};
  bytes.append(reinterpret_cast<const char*>(highest_first.data() + 2) - length, length);
}

Int128 TakeInteger(Text& bytes, bool is_inverted) {
  const auto byte_at = [&](size_t i) {
    return static_cast<uint8_t>(is_inverted ? ~bytes[i] : bytes[i]);
  };
  FRESHET_CHECK(!bytes.empty());
  const bool is_negative = byte_at(0) < kIntegerOfNoBytes;
  const size_t length =
      is_negative ? kIntegerOfNoBytes - 1 - byte_at(0) : byte_at(0) - kIntegerOfNoBytes;
  FRESHET_CHECK(length < bytes.size());
  UInt128 number = is_negative ? ~UInt128{0} : 0;
  for (size_t i = 1; i <= length; ++i) number = number << 8 | byte_at(i);
  bytes.remove_prefix(length + 1);
  return static_cast<Int128>(number);
}

}  // namespace freshet
