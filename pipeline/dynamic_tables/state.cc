#include "pipeline/dynamic_tables/state.h"

#include <algorithm>

#include "storage/transaction.h"

namespace freshet {
namespace {

std::string KeyOf(ObjectId table) { return "dynamic table/" + KeyPart(table); }

std::string Encode(const RefreshState& state) {
  ByteWriter out;
  out.Flag(state.data_timestamp.has_value()).Integer(state.data_timestamp.value_or(0));
  out.String(state.fingerprint).Integer(std::ssize(state.inputs));
  for (const auto& [input, version] : state.inputs) out.Integer(input).Integer(version);
  out.Integer(std::ssize(state.hidden_tables));
  for (const ObjectId hidden : state.hidden_tables) out.Integer(hidden);
  state.failures.Write(out);
  state.costs.Write(out.OptionalString(state.error));
  if (!state.remote_result.empty()) out.String(state.remote_result);
  return out.Take();
}

}  // namespace

RefreshState ReadState(ObjectId table, const Transaction& transaction) {
  const std::optional<std::string> bytes = transaction.GetRecord(KeyOf(table));
  if (!bytes) return {};
  ByteReader in(*bytes);
  RefreshState state;
  const bool is_filled = in.Flag();
  const Micros data_timestamp = in.Integer();
  if (is_filled) state.data_timestamp = data_timestamp;
  state.fingerprint = in.String();
  for (int64_t left = in.Integer(); left > 0; --left) {
    const ObjectId input = in.Integer();
    state.inputs[input] = in.Integer();
  }
  state.hidden_tables.resize(in.Integer());
  for (ObjectId& hidden : state.hidden_tables) hidden = in.Integer();
  state.failures = FailureCount::Read(in);
  state.error = in.OptionalString();
  if (!in.AtEnd()) state.costs = RefreshCosts::Read(in);
  if (!in.AtEnd()) state.remote_result = in.String();
  return state;
}

void WriteState(ObjectId table, const std::optional<RefreshState>& state,
                Transaction& transaction) {
  const RefreshState previous = ReadState(table, transaction);
  const RefreshState next = state.value_or(RefreshState());
  for (const auto& [input, version] : previous.inputs) {
    transaction.Pin({table, input}, std::nullopt);
  }
  for (const auto& [input, version] : next.inputs) transaction.Pin({table, input}, version);
  for (const ObjectId hidden : previous.hidden_tables) {
    if (std::ranges::count(next.hidden_tables, hidden) > 0) continue;
    transaction.Lock({hidden, LockRequest::Kind::kSchema}, {});
    transaction.DropTable(hidden);
  }
  transaction.PutRecord(KeyOf(table), state ? std::optional(Encode(*state)) : std::nullopt);
}

}  // namespace freshet
