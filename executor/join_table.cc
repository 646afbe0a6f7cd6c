#include "executor/join_table.h"

#include <algorithm>
#include <utility>

#include "executor/key_numberer.h"
#include "functions/evaluator.h"
#include "types/dictionary.h"
#include "types/integer_bounds.h"

namespace freshet {
namespace {

constexpr size_t kMostDictionaryEntries = 1024;

GroupedRows GroupByKey(const Batch& rows, const std::vector<ExprPtr>& key,
                       const std::vector<bool>& matches_null, EvalContext& context) {
  Batch values = rows.size == 0 ? NullRows(TypesOf(key), 0) : EvaluateAll(key, rows, context);
  values.columns = CanonicalKeys(values.columns);
  Selection joinable = AllRows(rows.size);
  for (size_t part = 0; part < key.size(); ++part) {
    const Vector& column = values.columns[part];
    if (matches_null[part] || column.nulls() == nullptr) continue;
    std::erase_if(joinable, [&](uint32_t row) { return column.IsNull(row); });
  }
  return {values, joinable};
}

}  // namespace

JoinTable::JoinTable(Batch rows, const std::vector<ExprPtr>& key,
                     const std::vector<bool>& matches_null, EvalContext& context)
    : rows_(std::move(rows)), grouped_(GroupByKey(rows_, key, matches_null, context)) {}

std::span<const uint32_t> JoinTable::RowsOf(uint32_t group) const {
  if (group == KeyTable::kAbsent) return {};
  const uint32_t* all = grouped_.rows.data();
  return {all + grouped_.starts[group], all + grouped_.starts[group + 1]};
}

void JoinTable::PrepareForManyProbes() {
  for (Vector& column : rows_.columns) {
    if (column.physical() != Physical::kText) continue;
    if (auto coded = WithDictionary(column, kMostDictionaryEntries)) column = std::move(*coded);
  }
  const Batch keys = grouped_.table->keys();
  if (keys.columns.size() != 1 || keys.size == 0 || !IsPlainInteger(keys.columns[0])) return;
  const std::span<const int64_t> values(keys.columns[0].data<int64_t>(), keys.size);
  const auto [least, most] = IntegerBounds(values);
  // So the array takes no more memory than the hash table does.
  if (Int128{most} - least >= std::max(8 * keys.size, kBatchRows)) return;
  least_key_ = least;
  groups_by_key_.assign(most - least + 2, KeyTable::kAbsent);
  for (uint32_t group = 0; group < values.size(); ++group) {
    groups_by_key_[values[group] - least] = group;
  }
}

Selection JoinTable::FindGroups(const Batch& key) const {
  if (!groups_by_key_.empty() && key.columns[0].physical() == Physical::kInt64) {
    const Vector flat = key.columns[0].Flatten();
    const auto* values = flat.data<uint64_t>();
    const uint64_t beyond = groups_by_key_.size() - 1;
    Selection groups(key.size);
    for (size_t row = 0; row < key.size; ++row) {
      groups[row] = groups_by_key_[std::min(values[row] - least_key_, beyond)];
    }
    // None of the table's keys is NULL.
    if (const bool* nulls = flat.nulls()) {
      for (size_t row = 0; row < key.size; ++row) {
        groups[row] = nulls[row] ? KeyTable::kAbsent : groups[row];
      }
    }
    return groups;
  }
  const std::vector<Vector> canonical = CanonicalKeys(key.columns);
  return grouped_.table->Find(canonical, HashKeys(canonical, key.size));
}

Generator<JoinTable::Pairs> JoinTable::Expand(const Selection& groups,
                                              const std::vector<uint8_t>* is_settled) const {
  Pairs pairs;
  if (grouped_.groups() == grouped_.rows.size()) {
    pairs = UniquePairs(groups);
    if (!pairs.probe.empty()) co_yield std::move(pairs);
    co_return;
  }
  for (uint32_t row = 0; row < groups.size(); ++row) {
    std::span<const uint32_t> rest = RowsOf(groups[row]);
    while (!rest.empty() && (is_settled == nullptr || (*is_settled)[row] == 0)) {
      const size_t count = std::min(rest.size(), kBatchRows - pairs.probe.size());
      pairs.probe.insert(pairs.probe.end(), count, row);
      pairs.build.insert(pairs.build.end(), rest.data(), rest.data() + count);
      rest = rest.subspan(count);
      if (pairs.probe.size() < kBatchRows) continue;
      co_yield std::move(pairs);
      pairs = Pairs();
    }
  }
  if (!pairs.probe.empty()) co_yield std::move(pairs);
}

JoinTable::Pairs JoinTable::UniquePairs(const Selection& groups) const {
  Pairs pairs{AllRows(groups.size()), groups};
  // Often all have a match, since the scan has dropped the others.
  auto count = static_cast<uint32_t>(std::ranges::find(groups, KeyTable::kAbsent) - groups.begin());
  for (uint32_t row = count; row < groups.size(); ++row) {
    pairs.probe[count] = row;
    pairs.build[count] = groups[row];
    count += groups[row] != KeyTable::kAbsent ? 1 : 0;
  }
  pairs.probe.resize(count);
  pairs.build.resize(count);
  if (grouped_.rows.size() == rows_.size) return pairs;
  for (uint32_t& row : pairs.build) row = grouped_.rows[row];
  return pairs;
}

void JoinTable::SortGroups(const std::vector<ExprPtr>& order, EvalContext& context) {
  if (rows_.size == 0) return;
  const Batch keys = EvaluateAll(order, rows_, context);
  order_ = keys.columns[0].Flatten();
  const RowComparator comparator(keys.columns, std::vector<SortOrder>(order.size()));
  for (uint32_t group = 0; group < grouped_.groups(); ++group) {
    std::ranges::sort(grouped_.RowsOf(group),
                      [&](uint32_t a, uint32_t b) { return comparator.Less(a, b); });
  }
}

JoinTable::Pairs JoinTable::FindNearest(const Selection& groups, const Vector& probe,
                                        std::string_view op) const {
  const bool looks_back = op.starts_with('>');
  // The split comes after the equal rows for `>=` and `<`, and before them otherwise.
  const int most_before_split = looks_back == op.ends_with('=') ? 0 : -1;
  Pairs pairs;
  for (uint32_t row = 0; row < groups.size(); ++row) {
    if (probe.IsNull(row)) continue;
    const std::span<const uint32_t> sorted = RowsOf(groups[row]);
    const auto split = std::ranges::partition_point(sorted, [&](uint32_t build) {
      return !order_.IsNull(build) && CompareValues(order_, build, probe, row) <= most_before_split;
    });
    if (looks_back ? split == sorted.begin() : split == sorted.end() || order_.IsNull(*split)) {
      continue;
    }
    pairs.probe.push_back(row);
    pairs.build.push_back(looks_back ? *(split - 1) : *split);
  }
  return pairs;
}

}  // namespace freshet
