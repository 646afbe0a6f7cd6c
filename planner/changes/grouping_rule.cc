// The lost and the gained rows are grouped together, and each touched group meets its stored row:
//
//   COUNT, exact SUM   stored + gained - lost; a SUM is NULL again when its count of values is 0
//   a digest           follows the change by itself (functions/digest.h), or has the group redone
//   MIN, MAX           the better of the stored and the gained. If the winner was lost and no
//                      gained value is as good, the first of the runners-up. If there is none the
//                      group is redone, and a large one then gets runners-up.
//   any other          the group is redone
//
// A group is redone by grouping after(X) for its key alone. It goes when its COUNT(*) is 0, unless
// it is the one row of an aggregate without keys. The stage was given the counts that this needs.
//
// Equal values compete by their forms (types/forms.h). A key that has several is the group's MIN of
// it. Nearly always the group's rows share one form, and then losing some of them needs no redo.
#include "functions/aggregates/bands.h"
#include "functions/digest.h"
#include "functions/operators.h"
#include "planner/changes/fetcher.h"
#include "planner/changes/grouping_state.h"
#include "planner/changes/rules.h"
#include "planner/conditions.h"
#include "planner/forms.h"
#include "types/error.h"
#include "types/forms.h"

namespace freshet {
namespace {

using Algebra = AggregateFunction::Algebra;

ExprPtr Zero() { return MakeConstant(Value::Integer(0)); }
ExprPtr OrZero(const ExprPtr& value) {
  return MakeCoalesce({value, MakeCast(Zero(), value->type)});
}

class GroupingDelta {
 public:
  GroupingDelta(const Plan& stage, const ChangesByNode& changes, const PlanPtr& stored,
                ChangeContext& context)
      : stage_(stage),
        grouping_(*stage.inputs[0]),
        aggregate_(*grouping_.As<op::Aggregate>()),
        changes_(changes),
        columns_(context.columns),
        fetcher_(*context.fetcher),
        stored_(Renamed(stored, columns_)),
        must_redo_(columns_.Add("must_redo", TypeId::kBoolean)),
        has_runners_up_(columns_.Add("has_runners_up", TypeId::kBoolean)),
        wants_runners_up_(columns_.Add("wants_runners_up", TypeId::kBoolean)) {}

  Difference Derive() {
    PlanPtr met = Meet(/*follows_runners_up=*/false);
    if (IsEmpty(*met)) return {MakeEmpty(stage_.columns), MakeEmpty(stage_.columns)};
    if (!FollowsTotals(aggregate_)) {
      met = Share(met);
      return Replace(met, {Redo(met, /*finds_runners_up=*/false)});
    }
    if (MustRedo()->constant == Value::Boolean(false)) {
      met = Share(met);
      return Replace(met, {FromTotals(met)});
    }
    met = Hold(WithFlags(met), fetcher_);
    // Few groups have any, so the change is not taken apart for them until one turns up.
    if (MayBeTrue(*met, has_runners_up_)) {
      met = Hold(WithFlags(Meet(/*follows_runners_up=*/true)), fetcher_);
    }
    if (!MayBeTrue(*met, must_redo_)) return Replace(met, {FromTotals(met)});
    return Replace(met,
                   {FromTotals(MakeFilter(met, MakeNot(must_redo_.ref()))),
                    Redo(MakeFilter(met, must_redo_.ref()), MayBeTrue(*met, wants_runners_up_))});
  }

 private:
  // The value of one call: stored, over the group's gained rows, and over its lost rows.
  struct Parts {
    ExprPtr stored;
    ExprPtr gained;
    ExprPtr lost;
    // The next digest: a call's own, or the runners-up of a MIN or MAX. Null if none is followed.
    ExprPtr digest;
  };

  PlanColumns KeyColumns() const {
    return {grouping_.columns.begin(), grouping_.columns.begin() + std::ssize(aggregate_.keys)};
  }

  Difference Replace(const PlanPtr& met, const std::vector<PlanPtr>& groups) const {
    const PlanPtr lost = MakeFilter(met, MakeNot(MakeIsNull(stored_->columns[0].ref())));
    return {MakeSelect(lost, stored_->columns), Over(stage_, {Union(groups)})};
  }

  // Each touched group, with its parts.
  PlanPtr Meet(bool follows_runners_up) {
    const PlanColumn is_gained = columns_.Add("is_gained", TypeId::kBoolean);
    op::Aggregate delta{aggregate_.keys};
    PlanColumns outputs = KeyColumns();
    const auto add = [&](AggregateCall call, const ExprPtr& side) {
      call.filter = call.filter ? MakeAnd({side, call.filter}) : side;
      if (call.function->digest) call.function = call.function->digest->of_changes;
      outputs.push_back(columns_.Add("changed " + call.function->name, call.function->result_type));
      delta.calls.push_back(std::move(call));
      return outputs.back().ref();
    };
    PlanColumns digests;
    std::vector<ExprPtr> follows;
    parts_.clear();
    for (size_t i = 0; FollowsTotals(aggregate_) && i < aggregate_.calls.size(); ++i) {
      const AggregateCall& own = aggregate_.calls[i];
      Parts& parts =
          parts_.emplace_back(Parts{stored_->columns[1 + aggregate_.keys.size() + i].ref()});
      const bool is_runners_up = own.function->algebra == Algebra::kRunnersUp;
      if (is_runners_up && !follows_runners_up) continue;
      const AggregateCall call =
          is_runners_up ? RunnersUpOf(aggregate_.calls[ExtremeServedBy(own)]) : own;
      parts.gained = add(call, is_gained.ref());
      parts.lost = add(call, MakeNot(is_gained.ref()));
      if (!call.function->digest) continue;
      const ExprPtr of_no_rows = MakeConstant(Value::Of(TypeId::kBinary, Text()));
      const ExprPtr before =
          is_runners_up ? parts.stored : MakeCoalesce({parts.stored, of_no_rows});
      follows.push_back(MakeFollow(*call.function, before, parts.gained, parts.lost));
      parts.digest = digests.emplace_back(columns_.Add("next digest", TypeId::kBinary)).ref();
      if (is_runners_up) parts_[ExtremeServedBy(own)].digest = parts.digest;
    }
    const PlanPtr rows = SignedChanges(grouping_.inputs[0], changes_, is_gained);
    const ExprPtr id = stage_.As<op::Project>()->exprs[0];
    // Their number after a join is a poor guess, which could have the stored rows built instead.
    const PlanPtr groups = Hold(MakePlan(std::move(delta), {rows}, outputs), fetcher_);
    if (IsEmpty(*groups)) return groups;
    const PlanPtr met =
        MakeJoin(JoinKind::kLeft, groups, stored_, MakeSameKeys({id}, {stored_->columns[0].ref()}));
    return digests.empty() ? met : MakeExtend(met, digests, follows);
  }

  PlanPtr WithFlags(const PlanPtr& met) const {
    std::vector<ExprPtr> stored_runners_up;
    for (size_t i = 0; i < parts_.size(); ++i) {
      if (aggregate_.calls[i].function->algebra != Algebra::kRunnersUp) continue;
      stored_runners_up.push_back(MakeNot(MakeIsNull(parts_[i].stored)));
    }
    const ExprPtr is_large = MakeComparison(">=", Total(*FindCall(aggregate_, CountOfRows())),
                                            MakeConstant(Value::Integer(kLeastRowsForRunnersUp)));
    return MakeExtend(
        MakeExtend(met, {must_redo_, has_runners_up_}, {MustRedo(), MakeOr(stored_runners_up)}),
        {wants_runners_up_}, {MakeAnd({must_redo_.ref(), is_large})});
  }

  ExprPtr MustRedo() const {
    std::vector<ExprPtr> reasons;
    for (size_t i = 0; i < parts_.size(); ++i) {
      const Algebra algebra = aggregate_.calls[i].function->algebra;
      const auto& [stored, gained, lost, digest] = parts_[i];
      if (algebra == Algebra::kDigest) reasons.push_back(MakeIsNull(digest));
      if (algebra != Algebra::kMin && algebra != Algebra::kMax) continue;
      const auto as_good = [&](const ExprPtr& a, const ExprPtr& b) {
        return MakeIsTrue(MakeExactComparison(algebra == Algebra::kMin ? "<=" : ">=", a, b));
      };
      std::vector<ExprPtr> tests = {as_good(lost, stored), MakeNot(as_good(gained, stored))};
      if (const ExprPtr key = KeyFollowedBy(aggregate_, aggregate_.calls[i])) {
        tests.push_back(MakeOr({HeldSeveralForms(key), MakeNot(MakeIsNull(gained))}));
      }
      if (digest) tests.push_back(MakeIsNull(digest));
      reasons.push_back(MakeAnd(std::move(tests)));
    }
    return MakeOr(std::move(reasons));
  }

  size_t IndexOfExtreme(std::string_view name, const ExprPtr& key) const {
    return *FindCall(aggregate_, ExtremeOf(name, key));
  }

  ExprPtr HeldSeveralForms(const ExprPtr& key) const {
    return MakeComparison("<>", MakeExactForm(parts_[IndexOfExtreme("min", key)].stored),
                          MakeExactForm(parts_[IndexOfExtreme("max", key)].stored));
  }

  ExprPtr Total(size_t call) const {
    const auto& [stored, gained, lost, digest] = parts_[call];
    const ExprPtr kept = MakeArithmetic("-", OrZero(stored), OrZero(lost));
    return MakeCast(MakeArithmetic("+", kept, OrZero(gained)), stored->type);
  }

  ExprPtr NewValue(size_t index) const {
    const AggregateCall& call = aggregate_.calls[index];
    const auto& [stored, gained, lost, digest] = parts_[index];
    switch (call.function->algebra) {
      case Algebra::kCount:
        return Total(index);
      case Algebra::kSum: {
        const ExprPtr values = Total(*FindCall(aggregate_, CountOfValues(call)));
        return MakeCase({MakeComparison(">", values, Zero()), Total(index),
                         MakeConstant(Value::Null(stored->type))});
      }
      case Algebra::kMin:
      case Algebra::kMax: {
        const char* beats = call.function->algebra == Algebra::kMin ? "<" : ">";
        const ExprPtr better = MakeCase(
            {MakeExactComparison(beats, gained, stored), gained, MakeCoalesce({stored, gained})});
        return digest ? MakeCase({MakeIsNull(digest), better, WinnerAmong(digest, call)}) : better;
      }
      case Algebra::kDigest:
      case Algebra::kRunnersUp:
        return digest ? digest : stored;
      case Algebra::kNone:
        break;
    }
    FRESHET_UNREACHABLE();
  }

  PlanPtr FromTotals(PlanPtr met) const {
    if (!aggregate_.keys.empty()) {
      const ExprPtr rows = Total(*FindCall(aggregate_, CountOfRows()));
      met = MakeFilter(met, MakeComparison(">", rows, Zero()));
    }
    op::Project values{RefsTo(KeyColumns())};
    for (size_t i = 0; i < aggregate_.keys.size(); ++i) {
      const ExprPtr& key = aggregate_.keys[i];
      if (HasSeveralForms(key->type)) values.exprs[i] = NewValue(IndexOfExtreme("min", key));
    }
    for (size_t i = 0; i < parts_.size(); ++i) {
      values.exprs.push_back(MakeCast(NewValue(i), parts_[i].stored->type));
    }
    return MakePlan(std::move(values), {met}, grouping_.columns);
  }

  PlanPtr Redo(const PlanPtr& groups, bool finds_runners_up) const {
    const PlanPtr& after = changes_.at(grouping_.inputs[0]).after;
    const PlanPtr rows =
        MatchKeys(JoinKind::kSemi, after, aggregate_.keys, groups, RefsTo(KeyColumns()), columns_);
    op::Aggregate aggregate = aggregate_;
    for (AggregateCall& call : aggregate.calls) {
      if (!finds_runners_up || call.function->algebra != Algebra::kRunnersUp) continue;
      call = RunnersUpOf(aggregate_.calls[ExtremeServedBy(call)]);
    }
    const PlanPtr redone = MakePlan(std::move(aggregate), {rows}, grouping_.columns);
    // Without keys, even no rows give a row, which is wanted only if the group is to be redone.
    return aggregate_.keys.empty() ? MatchKeys(JoinKind::kSemi, redone, {}, groups, {}, columns_)
                                   : redone;
  }

  const Plan& stage_;
  const Plan& grouping_;
  const op::Aggregate& aggregate_;
  const ChangesByNode& changes_;
  ColumnPool& columns_;
  Fetcher& fetcher_;
  PlanPtr stored_;
  PlanColumn must_redo_;
  PlanColumn has_runners_up_;
  PlanColumn wants_runners_up_;
  std::vector<Parts> parts_;  // One for each call, if the rule follows totals.
};

}  // namespace

Difference GroupingRule(const Plan& stage, const ChangesByNode& changes, const PlanPtr& stored,
                        ChangeContext& context) {
  return GroupingDelta(stage, changes, stored, context).Derive();
}

}  // namespace freshet
