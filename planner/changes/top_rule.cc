// A window under a rank bound stores only the first rows of each partition. LIMIT is such a window
// with one partition.
//
// 1. The stored rows of a partition are all its rows up to some point in the order.
// 2. They include the *winners*, whose rank is within the bound. The others are *runners-up*, whose
//    stored rank is NULL, so that the filter above the window drops them.
//
// A change is judged against the stored rows alone. A gained row counts if it comes before the last
// of them, since nothing is known of the rows beyond. If that leaves too few winners, the partition
// is read again, and a large one then gets runners-up for the next winners that leave. They cost a
// little at each change, so a partition gives one up whenever it has lost no row.
//
// Where partitions are large and ordered by a stored column, only a stretch at their start is read.
#include <algorithm>
#include <utility>

#include "functions/operators.h"
#include "planner/changes/fetcher.h"
#include "planner/changes/rules.h"
#include "planner/changes/stretch_finder.h"
#include "types/ordinals.h"

namespace freshet {
namespace {

// A partition that is read again keeps one runner-up for so many rows, within limits.
constexpr int64_t kRowsForEachRunnerUp = 16;
constexpr int64_t kLeastRunnersUp = 16;
constexpr int64_t kMostRunnersUp = 256;

// Partitions are large if they have so many times the rows that a stretch would read.
constexpr double kLeastGainOfStretch = 8;

// What a row may get in place of a rank.
constexpr int64_t kDropped = INT64_MAX / 16;
constexpr int64_t kMustReadAgain = -1;  // The first row of a partition. The others are dropped.

enum class Ties : uint8_t { kBroken, kShareAndSkip, kShare };

Ties TiesOf(const WindowFunction& function) {
  if (function.name == "row_number") return Ties::kBroken;
  return function.name == "rank" ? Ties::kShareAndSkip : Ties::kShare;
}

// Ranks the rows of a partition as they come.
class Ranker {
 public:
  explicit Ranker(Ties ties) : ties_(ties) {}

  int64_t rows() const { return rows_; }
  // The rank that a next row would get. `peers` is the same for rows that tie.
  int64_t Next(std::optional<uint32_t> peers) const {
    if (ties_ != Ties::kBroken && rows_ > 0 && peers == peers_) return rank_;
    return (ties_ == Ties::kShare ? rank_ : rows_) + 1;
  }
  int64_t Add(uint32_t peers) {
    rank_ = Next(peers);
    peers_ = peers;
    ++rows_;
    return rank_;
  }

 private:
  Ties ties_;
  int64_t rows_ = 0;
  int64_t rank_ = 0;
  uint32_t peers_ = 0;
};

struct Podium {
  // Ranks the rows that `counts`, and keeps so many runners-up. It leaves the others as they are.
  template <typename Counts>
  Ranker Fill(const WindowInput& input, RowRange rows, int64_t runners_up, Counts counts,
              Vector& ranks) const {
    Ranker ranker(ties);
    for (uint32_t row = rows.begin; row < rows.end; ++row) {
      if (!counts(row)) continue;
      const int64_t rank = ranker.Add(input.peers[row].begin);
      if (rank <= bound) {
        ranks.mutable_data<int64_t>()[row] = rank;
      } else if (runners_up-- > 0 && ranker.rows() <= bound + kMostRunnersUp) {
        ranks.mutable_data<int64_t>()[row] = 0;
        ranks.SetNull(row);
      }
    }
    return ranker;
  }

  // Over the first rows of partitions that are read again.
  void Refill(const WindowInput& input, RowRange rows, Vector& ranks) const {
    const int64_t runners_up = (int64_t{rows.end} - rows.begin - bound) / kRowsForEachRunnerUp;
    Fill(
        input, rows, runners_up < kLeastRunnersUp ? 0 : runners_up,
        [](uint32_t /*row*/) { return true; }, ranks);
  }

  // Over the stored and the gained rows. Arguments: the row id, the stored rank, and whether the
  // stored row is lost, which is NULL for a gained one.
  void Judge(const WindowInput& input, RowRange rows, Vector& ranks) const {
    const Vector& ids = input.arguments[0];
    const Vector& stored_ranks = input.arguments[1];
    const Vector& fates = input.arguments[2];
    const auto stays = [&](uint32_t row) { return fates.IsNull(row) || !fates.Get<bool>(row); };
    Ranker stored(ties);
    uint32_t last = rows.begin;
    int64_t runners_up = 0;
    bool has_lost_none = true;
    for (uint32_t row = rows.begin; row < rows.end; ++row) {
      if (fates.IsNull(row)) continue;
      stored.Add(input.peers[row].begin);
      last = row;
      runners_up += stored_ranks.IsNull(row) ? 1 : 0;
      has_lost_none = has_lost_none && stays(row);
    }
    if (stored.rows() == 0 || stored.Next(std::nullopt) <= bound) {
      Fill(input, rows, 0, stays, ranks);  // It had no other rows.
      return;
    }
    const RowRange peers = input.peers[last];
    const bool has_all_peers = ties != Ties::kBroken && runners_up == 0;
    const bool is_renewed = last + 1 < peers.end && ids.GetWide(last + 1) == ids.GetWide(last);
    const RowRange known{rows.begin, has_all_peers ? peers.end : last + (is_renewed ? 2 : 1)};
    const Ranker ranker = Fill(input, known, runners_up - (has_lost_none ? 1 : 0), stays, ranks);
    if (ranker.Next(has_all_peers ? std::nullopt : std::optional(peers.begin)) > bound) return;
    for (uint32_t row = known.begin; row < known.end; ++row) {
      ranks.mutable_data<int64_t>()[row] = row == known.begin ? kMustReadAgain : kDropped;
      if (ranks.IsNull(row)) ranks.mutable_nulls()[row] = false;
    }
  }

  Ties ties = Ties::kBroken;
  int64_t bound = 0;
};

// The window, with each partition ranked by a method of Podium.
op::Window RankedBy(op::Window window,
                    void (Podium::*rank)(const WindowInput&, RowRange, Vector&) const) {
  WindowFunction function = *window.calls[0].function;
  const Podium podium{TiesOf(function), *window.rank_bound};
  // The executor knows by this name that it may leave out all but the first rows.
  if (podium.ties == Ties::kShare && podium.bound == 1) function.name = "rank";
  function.is_rank = false;
  function.compute = [podium, rank, type = function.result_type](const WindowInput& input) {
    Vector ranks = Vector::Allocate(type, input.rows);
    std::fill_n(ranks.mutable_data<int64_t>(), input.rows, kDropped);
    for (uint32_t row = 0; row < input.rows; row = input.partitions[row].end) {
      (podium.*rank)(input, input.partitions[row], ranks);
    }
    return ranks;
  };
  window.calls[0].function = std::make_shared<const WindowFunction>(std::move(function));
  return window;
}

class TopDelta {
 public:
  TopDelta(const Plan& plan, ChangeContext& context)
      : plan_(plan),
        window_(*plan.As<op::Window>()),
        fetcher_(*context.fetcher),
        columns_(context.columns),
        stored_rank_(columns_.Add("stored rank", plan.columns.back().type)),
        is_lost_(columns_.Add("is_lost", TypeId::kBoolean)) {}

  Difference Derive(const Changes& input, const PlanPtr& stored) {
    const PlanPtr lost = Hold(input.lost, fetcher_);
    const PlanPtr gained = Hold(input.gained, fetcher_);
    const PlanColumn is_runner_up = columns_.Add("is_runner_up", TypeId::kBoolean);
    const PlanPtr old_rows = Hold(MakeExtend(OfPartitions(stored, Union({lost, gained})),
                                             {is_runner_up}, {MakeIsNull(rank())}),
                                  fetcher_);
    const PlanPtr old_winners = MakeSelect(old_rows, plan_.columns);
    const PlanPtr contenders = Contenders(gained, MayBeTrue(*old_rows, is_runner_up));

    const PlanColumn is_unsure = columns_.Add("is_unsure", TypeId::kBoolean);
    const ExprPtr unsure =
        MakeComparison("<=>", rank(), MakeConstant(Value::Integer(kMustReadAgain)));
    const PlanPtr judged =
        Hold(MakeExtend(Judged(old_winners, lost, contenders), {is_unsure}, {unsure}), fetcher_);
    std::vector<PlanPtr> rows = {
        MakeSelect(MakeFilter(judged, MakeNot(is_unsure.ref())), plan_.columns)};
    if (MayBeTrue(*judged, is_unsure)) {
      rows.push_back(Refilled(FirstRowsFrom(input.after, MakeFilter(judged, is_unsure.ref()))));
    }
    return {old_winners, Union(rows)};
  }

 private:
  ExprPtr rank() const { return plan_.columns.back().ref(); }

  PlanPtr OfPartitions(const PlanPtr& rows, const PlanPtr& others) {
    return MatchKeys(JoinKind::kSemi, rows, window_.partition_by, others, window_.partition_by,
                     columns_);
  }

  // Of many gained rows, those that could be stored.
  PlanPtr Contenders(const PlanPtr& gained, bool has_runners_up) const {
    if (MostRowsHeld(*gained) <= kBatchRows) return gained;
    op::Window first = window_;
    *first.rank_bound += has_runners_up ? kMostRunnersUp : 0;
    return MakeSelect(MakePlan(std::move(first), {gained}, {plan_.columns.back()}),
                      gained->columns);
  }

  PlanPtr Judged(const PlanPtr& old_rows, const PlanPtr& lost, const PlanPtr& gained) {
    PlanColumns own = gained->columns;
    own.push_back(stored_rank_);
    const PlanPtr rows = Union({MarkIds(MakeRename(old_rows, own), lost, is_lost_, columns_),
                                MakeExtend(gained, {stored_rank_, is_lost_},
                                           {MakeConstant(Value::Null(stored_rank_.type)),
                                            MakeConstant(Value::Null(is_lost_.type))})});
    op::Window judge = RankedBy(window_, &Podium::Judge);
    judge.calls[0].arguments = {own[0].ref(), stored_rank_.ref(), is_lost_.ref()};
    // This drops no row before it is judged, and after that those that are not to be stored.
    judge.rank_bound = kDropped - 1;
    return MakeSelect(MakePlan(std::move(judge), {rows}, {plan_.columns.back()}), plan_.columns);
  }

  // Enough of the first rows of some partitions. No row comes before the one that `starts` has.
  PlanPtr FirstRowsFrom(const PlanPtr& rows, const PlanPtr& starts) {
    const int64_t wanted = *window_.rank_bound + 2 * kRowsForEachRunnerUp * kLeastRunnersUp;
    // So many rows need not fill as many dense ranks.
    const bool counts_rows = TiesOf(*window_.calls[0].function) != Ties::kShare;
    if (!counts_rows || window_.order_by.empty() || !HasOrdinals(window_.order_by[0].expr->type) ||
        UsualRowsOfKey(rows, window_.partition_by, fetcher_) <
            kLeastGainOfStretch * static_cast<double>(wanted)) {
      return OfPartitions(rows, starts);
    }
    const Axis axis{window_.partition_by, window_.order_by[0].expr};
    StretchFinder finder(rows, axis, window_.order_by[0].order, fetcher_, columns_);
    if (finder.table_rows() && finder.AddSpots(starts, axis, {.rows_after = wanted})) {
      if (const auto found = finder.Find(std::nullopt)) return found->rows;
    }
    return OfPartitions(rows, starts);
  }

  PlanPtr Refilled(const PlanPtr& rows) const {
    op::Window refill = RankedBy(window_, &Podium::Refill);
    *refill.rank_bound += kRowsForEachRunnerUp * kMostRunnersUp;
    return MakePlan(std::move(refill), {rows}, {plan_.columns.back()});
  }

  const Plan& plan_;
  const op::Window& window_;
  Fetcher& fetcher_;
  ColumnPool& columns_;
  PlanColumn stored_rank_;
  PlanColumn is_lost_;
};

}  // namespace

Difference TopRule(const Plan& plan, const Changes& input, const PlanPtr& stored,
                   ChangeContext& context) {
  return TopDelta(plan, context).Derive(input, stored);
}

}  // namespace freshet
