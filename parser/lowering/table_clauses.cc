#include "parser/lowering/table_clauses.h"

#include "parser/lowering/lowering.h"
#include "parser/lowering/match_recognize.h"

namespace freshet {
namespace {

constexpr std::pair<std::string_view, ast::TimePoint::Kind> kPointKinds[] = {
    {"timestamp =>", ast::TimePoint::Kind::kTimestamp},
    {"offset =>", ast::TimePoint::Kind::kOffset},
    {"statement =>", ast::TimePoint::Kind::kStatement},
    {"stream =>", ast::TimePoint::Kind::kStream},
};

ast::TimePoint ReadPointArgument(Cursor& cursor, const NestedReader& nested) {
  Cursor inside = cursor.ReadGroup();
  for (const auto& [phrase, kind] : kPointKinds) {
    if (inside.Accept(phrase)) return {.kind = kind, .value = nested.expression(inside)};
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
ast::Sample ReadSample(Cursor& cursor, const NestedReader& nested) {
  cursor.AcceptAny({"bernoulli", "row", "system", "block"});
  Cursor inside = cursor.ReadGroup();
  ast::Sample sample{.size = nested.expression(inside.ReadUntil({"rows"}))};
  sample.counts_rows = inside.Accept("rows");
  inside.ExpectEnd();
  if (cursor.IsAny({"seed (", "repeatable ("})) {
    cursor.Next();
    sample.seed = nested.expression(cursor.ReadGroup());
  }
  return sample;
}

// value [AS alias], ...
std::vector<ast::Argument> ReadAliasedValues(const Cursor& list, const NestedReader& nested) {
  if (list.AtEnd()) throw list.SyntaxError();
  std::vector<ast::Argument> values;
  for (Cursor item : list.Items()) {
    ast::Argument& value = values.emplace_back();
    value.value = nested.expression(item.ReadUntil({"as"}));
    if (item.Accept("as")) value.name = item.ReadIdentifier();
    item.ExpectEnd();
  }
  return values;
}

ast::Pivot ReadPivot(Cursor inside, const NestedReader& nested) {
  ast::Pivot pivot{.aggregate = nested.expression(inside.ReadUntil({"as", "for"}))};
  if (inside.Accept("as")) pivot.aggregate_alias = inside.ReadIdentifier();
  inside.Expect("for");
  pivot.column = nested.expression(inside.ReadUntil({"in"}));
  inside.Expect("in");
  Cursor values = inside.ReadGroup();
  if (values.Accept("any")) {
    pivot.any_order = ReadOrderBy(values, nested);
  } else if (IsQuery(values)) {
    pivot.query = nested.query(values);
  } else {
    pivot.values = ReadAliasedValues(values, nested);
  }
  if (inside.Accept("default on null")) {
    pivot.default_value = nested.expression(inside.ReadGroup());
  }
  inside.ExpectEnd();
  return pivot;
}

ast::Unpivot ReadUnpivot(Cursor& cursor, const NestedReader& nested) {
  cursor.Accept("exclude nulls");
  ast::Unpivot unpivot{.include_nulls = cursor.Accept("include nulls")};
  Cursor inside = cursor.ReadGroup();
  unpivot.value_column = inside.ReadIdentifier();
  inside.Expect("for");
  unpivot.name_column = inside.ReadIdentifier();
  inside.Expect("in");
  unpivot.columns = ReadAliasedValues(inside.ReadGroup(), nested);
  inside.ExpectEnd();
  return unpivot;
}

}  // namespace

bool AtTimeTravel(const Cursor& cursor) {
  return cursor.Peek(3).Is("=>") && cursor.IsAny({"at (", "before (", "changes ("});
}

std::optional<ast::TimePoint> TryReadTimePoint(Cursor& cursor, const NestedReader& nested) {
  if (!cursor.IsAny({"at (", "before ("})) return std::nullopt;
  const bool before = cursor.Next().Is("before");
  ast::TimePoint point = ReadPointArgument(cursor, nested);
  point.before = before;
  return point;
}

void ReadTimeTravel(Cursor& cursor, const NestedReader& nested, ast::TableRef& table) {
  if (!AtTimeTravel(cursor)) return;
  if (cursor.Accept("changes")) table.changes = ReadChangesKind(cursor.ReadGroup());
  table.point = TryReadTimePoint(cursor, nested);
  if (!table.point) throw cursor.SyntaxError().Hint("CHANGES needs AT or BEFORE.");
  if (table.changes && cursor.Is("end (")) {
    cursor.Next();
    table.changes->end = ReadPointArgument(cursor, nested);
  }
}

std::vector<ast::OrderItem> ReadOrderBy(Cursor cursor, const NestedReader& nested) {
  std::vector<ast::OrderItem> items;
  if (cursor.AtEnd()) return items;
  cursor.Expect("order by");
  for (Cursor item : cursor.Items()) {
    const Cursor key = item.ReadUntil({"asc", "desc", "nulls first", "nulls last"});
    ast::OrderItem& order = items.emplace_back(ast::OrderItem{nested.expression(key)});
    order.descending = !item.Accept("asc") && item.Accept("desc");
    if (item.Is("nulls first")) order.nulls_first = true;
    if (item.Is("nulls last")) order.nulls_first = false;
    item.AcceptAny({"nulls first", "nulls last"});
    item.ExpectEnd();
  }
  return items;
}

bool AtTableClause(const Cursor& cursor) {
  if (cursor.IsAny({"sample", "tablesample"})) {
    return cursor.Peek(1).Is("(") || cursor.Peek(2).Is("(");
  }
  return cursor.IsAny({"pivot (", "unpivot (", "unpivot include", "unpivot exclude",
                       "match_condition (", "match_recognize (", "resample ( using"});
}

TableClause ReadTableClause(Cursor& cursor, const NestedReader& nested) {
  const Token& keyword = cursor.Next();
  if (keyword.Is("resample")) throw Unsupported("RESAMPLE").At(keyword.offset);
  if (keyword.Is("pivot")) return ReadPivot(cursor.ReadGroup(), nested);
  if (keyword.Is("match_recognize")) return ReadMatchRecognize(cursor.ReadGroup(), nested);
  if (keyword.Is("unpivot")) return ReadUnpivot(cursor, nested);
  if (keyword.Is("match_condition")) {
    return MatchCondition{nested.expression(cursor.ReadGroup())};
  }
  return ReadSample(cursor, nested);
}

}  // namespace freshet
