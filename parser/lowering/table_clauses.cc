#include "parser/lowering/table_clauses.h"

#include "parser/grammar/grammar.h"
#include "parser/lowering/lowering.h"

namespace freshet {
namespace {

constexpr std::pair<std::string_view, ast::TimePoint::Kind> kPointKinds[] = {
    {"timestamp =>", ast::TimePoint::Kind::kTimestamp},
    {"offset =>", ast::TimePoint::Kind::kOffset},
    {"statement =>", ast::TimePoint::Kind::kStatement},
    {"stream =>", ast::TimePoint::Kind::kStream},
};

ast::TimePoint ReadPointArgument(Cursor& cursor, int depth_limit) {
  Cursor inside = cursor.ReadGroup();
  for (const auto& [phrase, kind] : kPointKinds) {
    if (inside.Accept(phrase)) return {.kind = kind, .value = ReadExpression(inside, depth_limit)};
  }
  throw inside.SyntaxError().Hint("A point in time is a TIMESTAMP, OFFSET, STATEMENT or STREAM.");
}

ast::Changes ReadChangesKind(Cursor inside) {
  inside.Expect("information =>");
  const ast::Changes changes{.append_only = inside.Accept("append_only")};
  if (!changes.append_only) inside.Expect("default");
  inside.ExpectEnd();
  return changes;
}

// [method] (size [ROWS]) [SEED (n)]
ast::Sample ReadSample(Cursor& cursor, int depth_limit) {
  cursor.AcceptAny({"bernoulli", "row", "system", "block"});
  Cursor inside = cursor.ReadGroup();
  ast::Sample sample{.size = ReadExpression(inside.ReadUntil({"rows"}), depth_limit)};
  sample.counts_rows = inside.Accept("rows");
  inside.ExpectEnd();
  if (cursor.IsAny({"seed (", "repeatable ("})) {
    cursor.Next();
    sample.seed = ReadExpression(cursor.ReadGroup(), depth_limit);
  }
  return sample;
}

// value [AS alias], ...
std::vector<ast::Argument> ReadAliasedValues(const Cursor& list, int depth_limit) {
  if (list.AtEnd()) throw list.SyntaxError();
  std::vector<ast::Argument> values;
  for (Cursor item : list.Items()) {
    ast::Argument& value = values.emplace_back();
    value.value = ReadExpression(item.ReadUntil({"as"}), depth_limit);
    if (item.Accept("as")) value.name = item.ReadIdentifier();
    item.ExpectEnd();
  }
  return values;
}

// ANY [ORDER BY key [ASC | DESC] [NULLS FIRST | NULLS LAST], ...], after its first word.
std::vector<ast::OrderItem> ReadOrderOfAny(Cursor cursor, int depth_limit) {
  std::vector<ast::OrderItem> items;
  if (cursor.AtEnd()) return items;
  cursor.Expect("order by");
  for (Cursor item : cursor.Items()) {
    const Cursor key = item.ReadUntil({"asc", "desc", "nulls first", "nulls last"});
    ast::OrderItem& order = items.emplace_back(ast::OrderItem{ReadExpression(key, depth_limit)});
    order.descending = !item.Accept("asc") && item.Accept("desc");
    if (item.Is("nulls first")) order.nulls_first = true;
    if (item.Is("nulls last")) order.nulls_first = false;
    item.AcceptAny({"nulls first", "nulls last"});
    item.ExpectEnd();
  }
  return items;
}

ast::Pivot ReadPivot(Cursor inside, int depth_limit) {
  ast::Pivot pivot{.aggregate = ReadExpression(inside.ReadUntil({"as", "for"}), depth_limit)};
  if (inside.Accept("as")) pivot.aggregate_alias = inside.ReadIdentifier();
  inside.Expect("for");
  pivot.column = ReadExpression(inside.ReadUntil({"in"}), depth_limit);
  inside.Expect("in");
  Cursor values = inside.ReadGroup();
  if (values.Accept("any")) {
    pivot.any_order = ReadOrderOfAny(values, depth_limit);
  } else if (IsQuery(values)) {
    pivot.query = ReadQuery(values, depth_limit);
  } else {
    pivot.values = ReadAliasedValues(values, depth_limit);
  }
  if (inside.Accept("default on null")) {
    pivot.default_value = ReadExpression(inside.ReadGroup(), depth_limit);
  }
  inside.ExpectEnd();
  return pivot;
}

ast::Unpivot ReadUnpivot(Cursor& cursor, int depth_limit) {
  cursor.Accept("exclude nulls");
  ast::Unpivot unpivot{.include_nulls = cursor.Accept("include nulls")};
  Cursor inside = cursor.ReadGroup();
  unpivot.value_column = inside.ReadIdentifier();
  inside.Expect("for");
  unpivot.name_column = inside.ReadIdentifier();
  inside.Expect("in");
  unpivot.columns = ReadAliasedValues(inside.ReadGroup(), depth_limit);
  inside.ExpectEnd();
  return unpivot;
}

}  // namespace

bool AtTimeTravel(const Cursor& cursor) {
  return cursor.Peek(3).Is("=>") && cursor.IsAny({"at (", "before (", "changes ("});
}

std::optional<ast::TimePoint> TryReadTimePoint(Cursor& cursor, int depth_limit) {
  if (!cursor.IsAny({"at (", "before ("})) return std::nullopt;
  const bool before = cursor.Next().Is("before");
  ast::TimePoint point = ReadPointArgument(cursor, depth_limit);
  point.before = before;
  return point;
}

void ReadTimeTravel(Cursor& cursor, int depth_limit, ast::TableRef& table) {
  if (!AtTimeTravel(cursor)) return;
  if (cursor.Accept("changes")) table.changes = ReadChangesKind(cursor.ReadGroup());
  table.point = TryReadTimePoint(cursor, depth_limit);
  if (!table.point) throw cursor.SyntaxError().Hint("CHANGES needs AT or BEFORE.");
  if (table.changes && cursor.Is("end (")) {
    cursor.Next();
    table.changes->end = ReadPointArgument(cursor, depth_limit);
  }
}

bool AtTableClause(const Cursor& cursor) {
  if (cursor.IsAny({"sample", "tablesample"}))
    return cursor.Peek(1).Is("(") || cursor.Peek(2).Is("(");
  return cursor.IsAny(
      {"pivot (", "unpivot (", "unpivot include", "unpivot exclude", "match_condition ("});
}

TableClause ReadTableClause(Cursor& cursor, int depth_limit) {
  const Token& keyword = cursor.Next();
  if (keyword.Is("pivot")) return ReadPivot(cursor.ReadGroup(), depth_limit);
  if (keyword.Is("unpivot")) return ReadUnpivot(cursor, depth_limit);
  if (keyword.Is("match_condition")) {
    return MatchCondition{ReadExpression(cursor.ReadGroup(), depth_limit)};
  }
  return ReadSample(cursor, depth_limit);
}

}  // namespace freshet
