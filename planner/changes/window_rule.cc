// A window is redone for the partitions that the change touches:
//
//   lost   = stored            where key in touched
//   gained = window(after(X)   where key in touched)
//
// If those are large, and its calls reach only so far, stretch_rule.cc redoes just a part of them.
#include <utility>

#include "planner/changes/grouping_state.h"
#include "planner/changes/rules.h"
#include "planner/changes/stretch_finder.h"
#include "planner/changes/window_reach.h"
#include "planner/optimizer/estimator.h"

namespace freshet {
namespace {

// Partitions of about this size cost less to redo than to search.
constexpr size_t kSmallPartitionRows = 256;

bool AreTooManyToRedo(const PlanPtr& rows, ChangeContext& context) {
  if (context.most_redone_rows == kAnyRows) return false;
  const auto most = static_cast<double>(context.most_redone_rows);
  // Counting them is a look-up more, which small partitions should not pay for.
  if (Estimator(context.fetcher->transaction()).Rows(rows) < most / 8) return false;
  const AggregateCall count = CountOfRows();
  const std::optional<std::vector<Batch>> counted =
      context.fetcher->Fetch(MakePlan(op::Aggregate{{}, {count}}, {rows},
                                      {context.columns.Add("rows", count.function->result_type)}),
                             1);
  return counted && static_cast<double>(counted->front().columns[0].GetWide(0)) > most;
}

class WindowDelta {
 public:
  WindowDelta(const Plan& plan, const Changes& input, PlanPtr stored, ChangeContext& context)
      : plan_(plan),
        window_(*plan.As<op::Window>()),
        reach_(ReachOf(window_)),
        context_(context),
        stored_(std::move(stored)),
        after_(input.after),
        lost_(reach_ ? Hold(input.lost, *context.fetcher) : Share(input.lost)),
        gained_(reach_ ? Hold(input.gained, *context.fetcher) : Share(input.gained)),
        changed_(Union({lost_, gained_})) {}

  std::optional<Difference> Derive() {
    if (!reach_) return RedoPartitions();
    const Axis axis{window_.partition_by, window_.order_by[0].expr};
    const PlanColumn is_lost = context_.columns.Add("is_lost", TypeId::kBoolean);
    StretchFinder finder(MarkIds(stored_, lost_, is_lost, context_.columns), axis,
                         window_.order_by[0].order, *context_.fetcher, context_.columns);
    if (IsTooLargeToSearch(finder.table_rows().value_or(0))) return std::nullopt;
    if (!finder.AddSpots(changed_, axis, MarginOf(*reach_))) return RedoPartitions();

    const size_t few_rows = kSmallPartitionRows * (finder.keys() + 1);
    if (axis.key.empty() ? finder.table_rows() <= static_cast<double>(few_rows) : MayBeSmall()) {
      if (auto whole = context_.fetcher->Fetch(OfTouched(stored_), few_rows)) {
        return RedoFromStored(PlanOfRows(std::move(*whole), stored_->columns));
      }
    }
    const std::optional<FoundStretches> found = finder.Find(is_lost);
    if (!found) return RedoPartitions();
    if (MostRowsHeld(*found->rows) > context_.most_redone_rows) return std::nullopt;
    return StretchRule(plan_, *found, gained_, context_.columns);
  }

 private:
  // Finding the stretch around a changed row costs about as much as recomputing two rows.
  bool IsTooLargeToSearch(double stored_rows) const {
    const size_t lost = MostRowsHeld(*lost_);
    const size_t gained = MostRowsHeld(*gained_);
    return lost != kAnyRows && gained != kAnyRows &&
           lost + gained > context_.most_redone_rows / 2 &&
           3 * static_cast<double>(lost + gained) > stored_rows;
  }

  // Where keys are few, no index serves them, and a search for their rows may read the whole table.
  bool MayBeSmall() const {
    return UsualRowsOfKey(stored_, window_.partition_by, *context_.fetcher) <
           16 * kSmallPartitionRows;
  }

  PlanPtr OfTouched(const PlanPtr& rows) const {
    return MatchKeys(JoinKind::kSemi, rows, window_.partition_by, changed_, window_.partition_by,
                     context_.columns);
  }

  std::optional<Difference> RedoPartitions() const {
    const PlanPtr old_rows = OfTouched(stored_);
    if (AreTooManyToRedo(old_rows, context_)) return std::nullopt;
    return Difference{old_rows, Over(plan_, {OfTouched(after_)})};
  }

  // The stored rows of the partitions are at hand, and spare reading the input.
  std::optional<Difference> RedoFromStored(const PlanPtr& old_rows) const {
    if (MostRowsHeld(*old_rows) > context_.most_redone_rows) return std::nullopt;
    if (IsEmpty(*old_rows)) return Difference{old_rows, Over(plan_, {gained_})};
    const PlanPtr kept =
        MatchIds(JoinKind::kAnti, MakeSelect(old_rows, gained_->columns), lost_, context_.columns);
    return Difference{old_rows, Over(plan_, {Union({kept, gained_})})};
  }

  const Plan& plan_;
  const op::Window& window_;
  std::optional<WindowReach> reach_;
  ChangeContext& context_;
  PlanPtr stored_;
  PlanPtr after_;
  PlanPtr lost_;
  PlanPtr gained_;
  PlanPtr changed_;
};

}  // namespace

std::optional<Difference> WindowRule(const Plan& plan, const Changes& input, const PlanPtr& stored,
                                     ChangeContext& context) {
  return WindowDelta(plan, input, stored, context).Derive();
}

}  // namespace freshet
