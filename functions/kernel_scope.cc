#include "functions/kernel_scope.h"

#include <algorithm>

#include "functions/vectorize.h"
#include "types/error.h"
#include "types/strings.h"
#include "types/value_size.h"
#include "types/variant_builder.h"

namespace freshet {
namespace {

// An ordinary batch makes less than this, and borrows nothing.
constexpr size_t kFreeBytesOfEvaluation = size_t{1} << 20;

size_t FreeBytesLeft(const StringTally* tally) {
  return kFreeBytesOfEvaluation -
         (tally == nullptr ? 0 : std::min(tally->bytes, kFreeBytesOfEvaluation));
}

}  // namespace

void PropagateNulls(const Vector& argument, Vector& result) {
  if (argument.nulls() == nullptr) return;
  // As bytes, the flags are taken many at a time.
  auto* nulls = reinterpret_cast<uint8_t*>(result.mutable_nulls());
  const auto* given = reinterpret_cast<const uint8_t*>(argument.nulls());
  const size_t rows = result.size();
  if (const uint32_t* indices = argument.indices()) {
    for (size_t row = 0; row < rows; ++row) nulls[row] |= given[indices[row]];
  } else if (argument.is_flat()) {
    for (size_t row = 0; row < rows; ++row) nulls[row] |= given[row];
  } else if (given[0] != 0) {
    std::fill_n(nulls, rows, 1);
  }
}

KernelScope::KernelScope(const KernelCall& call, Physical physical, uint32_t strict)
    : call_(call),
      zone_(call.context.time_zone()),
      result_(Vector::Allocate(call.result_type, physical, call.rows)),
      kept_(call.context, FreeBytesLeft(call.tally)),
      scratch_(call.context) {
  for (const Vector& argument : call.arguments) {
    if ((strict & 1) != 0) PropagateNulls(argument, result_);
    strict >>= 1;
    if (physical == Physical::kText && argument.physical() == physical) {
      result_.ShareStrings(argument);
    }
  }
}

KernelScope::~KernelScope() = default;

Vector KernelScope::Finish() {
  kept_.HandTo(result_);
  return result_.Narrow();
}

Text KernelScope::Keep(Text text) {
  CheckValueSize(text.size());
  if (StringTally* tally = call_.tally;
      tally != nullptr && (tally->bytes += text.size()) > tally->most_bytes) {
    throw StringTally::Overflow();
  }
  kept_.Cover(kept_bytes_ += text.size());
  return result_.CopyString(text);
}

VariantBuilder& KernelScope::StartVariant() {
  if (!builder_) builder_ = std::make_unique<VariantBuilder>();
  builder_->Clear();
  return *builder_;
}

Variant KernelScope::KeepVariant() { return Variant(Keep(builder_->Finish().bytes())); }

void FailIntegerArgument(Int128 value) {
  throw SqlError(SqlState::kNumericOutOfRange,
                 Concat("argument ", DecimalToText({value}), " is out of range"));
}

void Slot<Moment>::Write(KernelScope& scope, size_t row, const Moment& value) {
  Vector& result = scope.result();
  result.SetWide(row, value.Store(result.type(), scope.zone()));
}

Variant KernelScope::KeepArray(const std::function<void(VariantBuilder&)>& add) {
  VariantBuilder& builder = StartVariant();
  builder.BeginArray();
  add(builder);
  builder.EndArray();
  return KeepVariant();
}

}  // namespace freshet
