#include "functions/aggregates/bands.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "functions/aggregates/band.h"
#include "functions/aggregates/state_accumulator.h"
#include "functions/digest.h"
#include "types/strings.h"

namespace freshet {
namespace {

// All the entries of a group.
class AllEntries {
 public:
  void Add(std::span<const Vector> arguments, size_t row) {
    AppendRun({arguments[0].Get<Text>(row), 1}, runs_);
  }
  void Merge(const AllEntries& other) { runs_ += other.runs_; }
  size_t bytes() const { return runs_.size(); }
  Band ToBand(int64_t place) const { return {.place = place, .runs = DecodeRuns(runs_)}; }

 private:
  std::string runs_;
};

// Enough of the first entries of a group. Once it has seen many, those beyond a bar are only
// counted.
class FirstEntries {
 public:
  void Add(std::span<const Vector> arguments, size_t row) { Add({arguments[0].Get<Text>(row), 1}); }

  void Merge(const FirstEntries& other) {
    if (other.at_bar_ > 0 && (at_bar_ == 0 || other.bar_ < bar_)) LowerBar(other.bar_);
    for (const EntryRun& run : other.ToBand(0).runs) Add(run);
    above_ += other.above_;
  }

  size_t bytes() const { return runs_.size() + bar_.size(); }

  // Counts a row whose score (entries.h) shows it to be beyond the bar, and returns whether it did.
  bool CountsAsBeyond(int64_t score) {
    above_ += score > bar_score_ ? 1 : 0;
    return score > bar_score_;
  }
  void NoteScore(Text entry, int64_t score) {
    if (!bar_.empty() && entry >= bar_) bar_score_ = std::min(bar_score_, score);
  }

  Band ToBand(int64_t place) const {
    Band band{.place = place, .above = above_, .runs = DecodeRuns(runs_)};
    if (at_bar_ > 0) band.runs.push_back({bar_, at_bar_});
    return band;
  }

 private:
  void Add(EntryRun run) {
    const int order = bar_.empty() ? -1 : run.entry.compare(bar_);
    if (order >= 0) {
      (order == 0 ? at_bar_ : above_) += run.count;
      return;
    }
    AppendRun(run, runs_);
    ++run_count_;
    const bool is_full = run_count_ >= 4 * kMostKeptEntries ||
                         (run_count_ >= 4 && runs_.size() >= 8 * kMostKeptBytes);
    if (!is_full) return;
    std::vector<EntryRun> runs = DecodeRuns(runs_);
    const auto bar = runs.begin() + run_count_ / 4;
    std::ranges::nth_element(runs, bar, {}, &EntryRun::entry);
    LowerBar(bar->entry);
  }

  // Requires: it is below the present one.
  void LowerBar(Text bar) {
    bar_ = bar;
    above_ += std::exchange(at_bar_, 0);
    run_count_ = 0;
    const std::string before = std::exchange(runs_, {});
    for (const EntryRun& run : DecodeRuns(before)) Add(run);
  }

  std::string runs_;  // Those below the bar.
  int64_t run_count_ = 0;
  std::string bar_;                // Empty until there is one. No entry is.
  int64_t bar_score_ = INT64_MAX;  // The bar's, or a higher one.
  int64_t at_bar_ = 0;
  int64_t above_ = 0;
};

class NullAccumulator final : public Accumulator {
 public:
  void Resize(size_t /*groups*/) override {}
  void Update(std::span<const uint32_t> /*groups*/,
              std::span<const Vector> /*arguments*/) override {}
  void Merge(const Accumulator& /*other*/, std::span<const uint32_t> /*from*/,
             std::span<const uint32_t> /*to*/) override {}
  Vector Results(size_t /*begin*/, size_t count) const override {
    return Vector::Constant(Value::Null(TypeId::kBinary), count);
  }
};

// Packs the entries for its states.
template <typename State>
class EntryAccumulator : public Accumulator {
 public:
  EntryAccumulator(const Entries& entries, typename StateAccumulator<State>::Finish finish)
      : pack_(entries.pack),
        descending_(entries.descending),
        states_(TypeId::kBinary, std::move(finish)) {}

  void CountAgainst(const MemoryLender& lender) override { states_.CountAgainst(lender); }
  size_t counted_bytes() const override { return states_.counted_bytes(); }
  void Resize(size_t groups) override { states_.Resize(groups); }
  void Update(std::span<const uint32_t> groups, std::span<const Vector> arguments) override {
    states_.Update(groups, std::array{pack_(arguments, descending_)});
  }
  void Merge(const Accumulator& other, std::span<const uint32_t> from,
             std::span<const uint32_t> to) override {
    states_.Merge(static_cast<const EntryAccumulator&>(other).states_, from, to);
  }
  Vector Results(size_t begin, size_t count) const override {
    return states_.Results(begin, count);
  }

 protected:
  decltype(Entries::pack) pack_;
  bool descending_;
  mutable StateAccumulator<State> states_;
};

// Packs no entry for a row whose score shows it to be beyond the bar. Rows often come in the order
// of their keys, so that each would be the best so far. So it holds them for a while, and then
// begins with the better batches.
class FirstEntriesAccumulator final : public EntryAccumulator<FirstEntries> {
 public:
  using EntryAccumulator::EntryAccumulator;

  void Update(std::span<const uint32_t> groups, std::span<const Vector> arguments) override {
    if (groups.empty()) return;
    held_.push_back({{groups.begin(), groups.end()},
                     {{arguments.begin(), arguments.end()}, groups.size()},
                     ScoresOfKeys(arguments[0], descending_)});
    for (const Vector& argument : arguments) held_bytes_ += argument.pinned_bytes();
    if (held_.size() >= kMostHeldBatches || held_bytes_ > kMostHeldBytes) AddHeld();
  }
  void Merge(const Accumulator& other, std::span<const uint32_t> from,
             std::span<const uint32_t> to) override {
    static_cast<const FirstEntriesAccumulator&>(other).AddHeld();
    EntryAccumulator::Merge(other, from, to);
  }
  Vector Results(size_t begin, size_t count) const override {
    AddHeld();
    return EntryAccumulator::Results(begin, count);
  }

 private:
  static constexpr size_t kMostHeldBatches = 128;
  static constexpr size_t kMostHeldBytes = size_t{8} << 20;

  struct Held {
    Selection groups;
    Batch arguments;
    std::vector<int64_t> scores;
  };

  void AddHeld() const {
    const std::lock_guard lock(mutex_);
    std::ranges::sort(held_, {},
                      [](const Held& held) { return held.scores[held.scores.size() / 2]; });
    for (const Held& held : std::exchange(held_, {})) Add(held);
    held_bytes_ = 0;
  }

  void Add(const Held& held) const {
    Selection rows;
    Selection groups;
    for (uint32_t row = 0; row < held.groups.size(); ++row) {
      if (held.arguments.columns[0].IsNull(row)) continue;
      if (states_.StateOf(held.groups[row]).CountsAsBeyond(held.scores[row])) continue;
      rows.push_back(row);
      groups.push_back(held.groups[row]);
    }
    if (rows.empty()) return;
    const Vector entries = pack_(held.arguments.Select(rows).columns, descending_);
    states_.Update(groups, {&entries, 1});
    for (size_t i = 0; i < rows.size(); ++i) {
      states_.StateOf(groups[i]).NoteScore(entries.Get<Text>(i), held.scores[rows[i]]);
    }
  }

  mutable std::mutex mutex_;  // Several threads may merge from it.
  mutable std::vector<Held> held_;
  mutable size_t held_bytes_ = 0;
};

template <typename Builder>
BoundAggregate MakeBandOf(std::string name, const Entries& entries, int64_t place,
                          int64_t least_entries) {
  const auto keep_all = [place](const AllEntries& all) {
    return Value::Of(TypeId::kBinary, all.ToBand(place).Encode());
  };
  const auto keep_near = [=](const auto& state) {
    Band band = state.ToBand(place);
    if (band.Locate().count < least_entries) return Value();
    band.Thin();
    return Value::Of(TypeId::kBinary, band.Finish().value());
  };
  AggregateFunction function{
      .name = std::move(name),
      .result_type = TypeId::kBinary,
      .algebra = AggregateFunction::Algebra::kDigest,
      .create = [=] { return std::make_unique<EntryAccumulator<AllEntries>>(entries, keep_all); }};
  function.digest = std::make_shared<const Digest>(
      Digest{std::make_shared<const AggregateFunction>(function), FollowBand});
  function.create = [=] { return std::make_unique<Builder>(entries, keep_near); };
  return {std::make_shared<const AggregateFunction>(std::move(function)), entries.arguments};
}

}  // namespace

BoundAggregate MakeBand(const Entries& entries, int64_t place) {
  std::string name = Concat("band of ", entries.name, " at ", place);
  return place == 0 ? MakeBandOf<FirstEntriesAccumulator>(std::move(name), entries, 0, 0)
                    : MakeBandOf<EntryAccumulator<AllEntries>>(std::move(name), entries, place, 0);
}

BoundAggregate MakeRunnersUp(const Entries& entries) {
  return MakeBandOf<FirstEntriesAccumulator>("runners_up", entries, 0, kLeastRowsForRunnersUp);
}

std::shared_ptr<const AggregateFunction> NoRunnersUp() {
  return std::make_shared<const AggregateFunction>(
      AggregateFunction{.name = "runners_up",
                        .result_type = TypeId::kBinary,
                        .algebra = AggregateFunction::Algebra::kRunnersUp,
                        .create = [] { return std::make_unique<NullAccumulator>(); }});
}

std::optional<EntriesAround> ReadBand(Text band) {
  if (band.empty()) return std::nullopt;
  const Band decoded = Band::Decode(band);
  EntriesAround at = decoded.Locate();
  at.before = decoded.runs[decoded.RunAt(at.rank).value()].entry;
  at.after = decoded.runs[decoded.RunAt(at.rank + (at.part == 0 ? 0 : 1)).value()].entry;
  return at;
}

}  // namespace freshet
