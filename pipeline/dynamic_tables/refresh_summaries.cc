#include "pipeline/dynamic_tables/refresh_summaries.h"

#include <algorithm>
#include <set>
#include <utility>

#include "storage/transaction.h"

namespace freshet {
namespace {

// One row of the history.
class PastRefresh {
 public:
  static std::vector<std::string_view> Columns() {
    return {"qualified_name", "data_timestamp", "refresh_end_time", "completion_target",
            "state",          "state_code",     "state_message"};
  }

  PastRefresh(const Batch& rows, size_t row) : columns_(rows.columns), row_(row) {}

  Text table() const { return columns_[kName].Get<Text>(row_); }
  Micros data_timestamp() const { return TimeIn(kDataTimestamp); }
  Int128 id() const { return columns_[kRowId].GetWide(row_); }

  RefreshSummary State() const {
    return {columns_[kState].GetValue(row_), columns_[kCode].GetValue(row_),
            columns_[kMessage].GetValue(row_)};
  }

  Punctuality OwnPunctuality() const {
    if (columns_[kTarget].IsNull(row_) || columns_[kState].Get<Text>(row_) != "SUCCEEDED")
      return {};
    const Micros overrun = TimeIn(kEnd) - TimeIn(kTarget);
    return {1, overrun, overrun, std::max<Micros>(overrun, 0), TimeIn(kEnd) - data_timestamp()};
  }

 private:
  enum Position : uint8_t { kName, kDataTimestamp, kEnd, kTarget, kState, kCode, kMessage, kRowId };

  Micros TimeIn(Position column) const {
    return static_cast<Micros>(columns_[column].GetWide(row_));
  }

  const std::vector<Vector>& columns_;
  size_t row_;
};

template <typename Visit>
void ForEachRefresh(const History& history, const Transaction& transaction, History::Span span,
                    Visit visit) {
  history.Read(transaction, span, PastRefresh::Columns(), [&](const Batch& rows) {
    for (size_t row = 0; row < rows.size; ++row) {
      const PastRefresh refresh(rows, row);
      const Micros time = refresh.data_timestamp();
      if (time >= span.from && time < span.to) visit(refresh);
    }
  });
}

Micros EndOfHour(Micros time) { return time - (time % kHour + kHour) % kHour + kHour; }

}  // namespace

void Punctuality::Add(const Punctuality& more) {
  count += more.count;
  overrun += more.overrun;
  most_overrun = std::max(most_overrun, more.most_overrun);
  overrun_of_late += more.overrun_of_late;
  duration += more.duration;
}

RefreshSummaries::ByTable<RefreshSummary> RefreshSummaries::Since(ByTable<Micros> starts,
                                                                  Micros now) {
  const std::lock_guard lock(mutex_);
  const Transaction transaction(store_);
  CatchUp(transaction, now - History::kKeptFor);
  ByTable<RefreshSummary> summaries;
  std::map<Micros, std::set<Text>> cut_hours;  // By their ends, with the tables that start in them.
  for (auto& [name, start] : starts) {
    start = std::max(start, now - History::kKeptFor);
    const auto table = tables_.find(name);
    if (table == tables_.end() || table->second.latest_at.first < start) continue;
    RefreshSummary& summary = summaries[name] = table->second.latest;
    for (const auto& [end, hour] : table->second.hours) {
      if (hour.earliest >= start) {
        summary.punctuality.Add(hour.punctuality);
      } else if (end > start) {
        cut_hours[end].insert(name);
      }
    }
  }
  for (const auto& cut : cut_hours) {
    const History::Span hour{.from = cut.first - kHour, .to = cut.first};
    ForEachRefresh(rows_, transaction, hour, [&](const PastRefresh& refresh) {
      if (!cut.second.contains(refresh.table())) return;
      if (refresh.data_timestamp() < starts.find(refresh.table())->second) return;
      summaries.find(refresh.table())->second.punctuality.Add(refresh.OwnPunctuality());
    });
  }
  return summaries;
}

// If reading fails midway, the next call starts afresh.
void RefreshSummaries::CatchUp(const Transaction& transaction, Micros oldest) {
  const History::Span news{.after = std::exchange(read_through_, 0), .from = oldest};
  ByTable<Table> tables = std::exchange(tables_, {});
  ForEachRefresh(rows_, transaction, news, [&](const PastRefresh& refresh) {
    auto found = tables.find(refresh.table());
    if (found == tables.end()) found = tables.emplace(refresh.table(), Table()).first;
    Table& table = found->second;
    if (const std::pair at(refresh.data_timestamp(), refresh.id()); at > table.latest_at) {
      table.latest_at = at;
      table.latest = refresh.State();
    }
    Hour& hour = table.hours[EndOfHour(refresh.data_timestamp())];
    hour.earliest = std::min(hour.earliest, refresh.data_timestamp());
    hour.punctuality.Add(refresh.OwnPunctuality());
  });
  for (auto& [name, table] : tables) {
    table.hours.erase(table.hours.begin(), table.hours.upper_bound(oldest));
  }
  std::erase_if(tables, [](const auto& table) { return table.second.hours.empty(); });
  tables_ = std::move(tables);
  read_through_ = transaction.snapshot()->version;
}

}  // namespace freshet
