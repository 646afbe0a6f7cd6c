#include "session/recent_results.h"

#include <random>
#include <utility>

#include "absl/strings/str_format.h"
#include "types/error.h"
#include "types/strings.h"
#include "types/value_text.h"
#include "types/vector_builder.h"

namespace freshet {
namespace {

constexpr size_t kMostResults = 1000;
constexpr size_t kMostBytesOfOne = 4 << 20;
constexpr size_t kMostBytes = 16 << 20;

uint64_t RandomPrefix() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>()(device);
}

// What Snowflake gives for a statement without rows: DML's count, or else a status.
KeptResult Summary(const std::string& tag) {
  static constexpr std::pair<std::string_view, const char*> kCounts[] = {
      {"INSERT ", "number of rows inserted"},
      {"UPDATE ", "number of rows updated"},
      {"DELETE ", "number of rows deleted"},
      {"MERGE ", "number of rows merged"}};
  Fields columns = {{"status", TypeId::kText}};
  Value value = Value::String(tag);
  for (const auto& [verb, name] : kCounts) {
    if (!tag.starts_with(verb)) continue;
    columns = {{name, Type::Integer()}};
    value = Value::Integer(std::stoll(tag.substr(tag.rfind(' '))));
  }
  return {columns, ToBatch(columns, {{value}})};
}

}  // namespace

RecentResults::RecentResults() : id_prefix_(RandomPrefix()) {}

std::string RecentResults::IdOf(int64_t number) const {
  return absl::StrFormat("%08x-%04x-%04x-0000-%012x", id_prefix_ >> 32, id_prefix_ >> 16 & 0xffff,
                         id_prefix_ & 0xffff, number);
}

Result RecentResults::Keep(int64_t number, Result result) {
  if (result.columns) {
    result.rows = Copying(number, *result.columns, std::move(result.rows));
  } else {
    Store(number, Summary(result.tag));
  }
  return result;
}

// The rows are copied because a batch may hold on to far more memory than it shows.
Generator<Batch> RecentResults::Copying(int64_t number, Fields columns, Generator<Batch> rows) {
  std::vector<Type> types;
  for (const Field& column : columns) types.push_back(column.type);
  std::optional<BatchBuilder> copy(types);
  while (std::optional<Batch> batch = rows.Next()) {
    if (copy) copy->Append(*batch);
    if (copy && copy->bytes() > kMostBytesOfOne) copy.reset();
    co_yield std::move(*batch);
  }
  if (copy) Store(number, {std::move(columns), copy->View(), copy->bytes()});
}

void RecentResults::Store(int64_t number, KeptResult result) {
  bytes_ += result.bytes;
  kept_[number] = std::make_shared<const KeptResult>(std::move(result));
  while (kept_.size() > kMostResults || bytes_ > kMostBytes) {
    bytes_ -= kept_.begin()->second->bytes;
    kept_.erase(kept_.begin());
  }
}

std::shared_ptr<const KeptResult> RecentResults::Get(const std::string& id) const {
  for (const auto& [number, result] : kept_) {
    if (EqualsIgnoreCase(IdOf(number), id)) return result;
  }
  throw SqlError(SqlState::kUndefinedObject,
                 Concat("the result of query ", QuotedValue(id), " is not available"))
      .Detail(
          "A session keeps the results of its own latest statements that succeeded, up to 4 MB "
          "each.");
}

}  // namespace freshet
