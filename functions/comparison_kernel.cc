#include "functions/comparison_kernel.h"

#include <cmath>
#include <memory>
#include <utility>

#include "functions/kernel_scope.h"
#include "types/error.h"
#include "types/key_table.h"
#include "types/keys.h"
#include "types/simd.h"
#include "types/variant.h"
#include "types/vector_builder.h"

namespace freshet {
namespace {

// Each operator is one of these, or its negation.
enum class Relation : uint8_t { kEqual, kLess, kGreater };

constexpr auto kIsEqual = []<typename T>(T a, T b) {
  if constexpr (std::is_same_v<T, double>) {
    if (std::isnan(a)) return std::isnan(b);
  }
  return a == b;
};

constexpr auto kIsLess = []<typename T>(T a, T b) {
  if constexpr (std::is_same_v<T, double>) {
    if (std::isnan(b)) return !std::isnan(a);
  }
  return a < b;
};

// Requires: `left` is flat, and `right` is flat or constant.
template <typename T, typename Test>
FRESHET_SIMD void TestEach(const Vector& left, const Vector& right, bool negate,
                           bool* __restrict out, Test test) {
  const size_t rows = left.size();
  const T* a = left.data<T>();
  const T* b = right.data<T>();
  if (right.is_constant()) {
    const T constant = *b;
    for (size_t row = 0; row < rows; ++row) out[row] = test(a[row], constant) != negate;
  } else {
    for (size_t row = 0; row < rows; ++row) out[row] = test(a[row], b[row]) != negate;
  }
}

template <typename T, typename Less>
void Relate(const Vector& left, const Vector& right, Relation relation, bool negate, bool* out,
            Less less) {
  switch (relation) {
    case Relation::kEqual:
      return TestEach<T>(left, right, negate, out, kIsEqual);
    case Relation::kLess:
      return TestEach<T>(left, right, negate, out, less);
    case Relation::kGreater:
      return TestEach<T>(left, right, negate, out, [less](T a, T b) { return less(b, a); });
  }
}

// Ignores NULL flags.
Vector Compare(Vector left, Vector right, Relation relation, bool negate) {
  if (left.is_constant()) {
    std::swap(left, right);
    if (relation != Relation::kEqual) {
      relation = relation == Relation::kLess ? Relation::kGreater : Relation::kLess;
    }
  }
  if (left.physical() == Physical::kInt128 || right.physical() == Physical::kInt128) {
    left = OrderedKey(left.Widen());
    right = OrderedKey(right.Widen());
  } else if (left.type().IsSemiStructured() || left.type().IsCollated()) {
    left = OrderedKey(left);
    right = OrderedKey(right);
  }
  left = left.Flatten();
  if (!right.is_constant()) right = right.Flatten();
  Vector result = Vector::AllocateUnset(TypeId::kBoolean, Physical::kBool, left.size());
  bool* out = result.mutable_data<bool>();
  if (left.type().IsSemiStructured()) {
    Relate<Text>(left, right, relation, negate, out,
                 [](Text a, Text b) { return CompareVariants(a, b) < 0; });
  } else {
    WithPhysical(left.physical(),
                 [&]<typename T>() { Relate<T>(left, right, relation, negate, out, kIsLess); });
  }
  return result;
}

Kernel StrictComparison(Relation relation, bool negate) {
  return [=](const KernelCall& call) {
    Vector result = Compare(call.arguments[0], call.arguments[1], relation, negate);
    for (const Vector& argument : call.arguments) PropagateNulls(argument, result);
    return result;
  };
}

Vector CompareNullSafe(const KernelCall& call) {
  const Vector& left = call.arguments[0];
  const Vector& right = call.arguments[1];
  Vector result = Compare(left, right, Relation::kEqual, false);
  if (left.nulls() == nullptr && right.nulls() == nullptr) return result;
  for (size_t row = 0; row < call.rows; ++row) {
    if (!left.IsNull(row) && !right.IsNull(row)) continue;
    result.mutable_data<bool>()[row] = left.IsNull(row) == right.IsNull(row);
  }
  return result;
}

}  // namespace

Kernel ComparisonKernel(std::string_view op) {
  if (op == "=" || op == "<>") return StrictComparison(Relation::kEqual, op == "<>");
  if (op == "<" || op == ">=") return StrictComparison(Relation::kLess, op == ">=");
  if (op == ">" || op == "<=") return StrictComparison(Relation::kGreater, op == "<=");
  FRESHET_CHECK(op == "<=>");
  return CompareNullSafe;
}

Kernel MembershipKernel(std::span<const Value> members) {
  const Type type = members.front().type();
  VectorBuilder values(type);
  for (const Value& member : members) values.AppendValue(member);
  const Vector keys = CanonicalKey(values.View());
  auto table = std::make_shared<KeyTable>(std::span(&type, 1));
  table->Insert({&keys, 1}, HashKeys({&keys, 1}, keys.size()));

  return [table](const KernelCall& call) {
    const Vector sought = CanonicalKey(call.arguments[0]);
    const Selection numbers = table->Find({&sought, 1}, HashKeys({&sought, 1}, call.rows));
    Vector result = Vector::Allocate(TypeId::kBoolean, call.rows);
    for (size_t row = 0; row < call.rows; ++row) {
      result.mutable_data<bool>()[row] = numbers[row] != KeyTable::kAbsent;
    }
    PropagateNulls(sought, result);
    return result;
  };
}

}  // namespace freshet
