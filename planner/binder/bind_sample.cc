// SAMPLE gives each row a random number, and keeps the rows with the lowest.
#include <cmath>
#include <limits>
#include <utility>

#include "functions/operators.h"
#include "planner/binder/expressions.h"
#include "planner/binder/from_clause.h"

namespace freshet {

Relation BindSample(const ast::Sample& sample, Relation input, const QueryContext& context) {
  constexpr double kMaxSampleRows = std::numeric_limits<int32_t>::max();
  const Value value = EvaluateAs(*sample.size, TypeId::kFloat, "SAMPLE", context.binding);
  const double size = value.is_null() ? 0 : value.Get<double>();
  if (!(size >= 0 && size <= (sample.counts_rows ? kMaxSampleRows : 100))) {
    throw SqlError(SqlState::kInvalidParameter,
                   "SAMPLE takes a percentage from 0 to 100, or a number of rows")
        .At(sample.size->offset);
  }
  std::vector<ExprPtr> seed;
  if (sample.seed != nullptr) {
    seed = {MakeConstant(EvaluateAs(*sample.seed, Type::Integer(), "SAMPLE", context.binding))};
  }
  const ExprPtr random = ExpressionBinder(context, input.scope).Call("random", std::move(seed));
  const PlanColumn draw = context.pool().Add("random", random->type);
  input.plan = MakeExtend(std::move(input.plan), {draw}, {random});
  if (sample.counts_rows) {
    const PlanPtr shuffled = MakePlan(op::Sort{{{draw.ref()}}}, {input.plan});
    input.plan = MakePlan(op::Limit{std::llround(size)}, {shuffled});
  } else {
    // RANDOM is uniform over the signed 64-bit integers.
    const auto threshold = static_cast<Int128>(std::ldexp(size / 100 - 0.5, 64));
    const ExprPtr bound = MakeConstant(Value::Of(Type::Integer(), threshold));
    input.plan = MakeFilter(input.plan, MakeComparison("<", draw.ref(), bound));
  }
  return input;
}

}  // namespace freshet
