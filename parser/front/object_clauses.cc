#include "parser/front/object_clauses.h"

#include <algorithm>

#include "parser/ast/access.h"
#include "parser/ast/governance.h"
#include "parser/front/object_kinds.h"
#include "parser/grammar/grammar.h"
#include "parser/tokens/option_syntax.h"
#include "types/strings.h"

namespace freshet {
namespace {

using ast::ObjectKind;

// An option whose value is whatever follows the words that name it.
ast::Option ReadUnnamedOption(Cursor& cursor, std::string name) {
  const size_t offset = cursor.offset();
  return {std::move(name), ReadOptionValue(cursor), offset};
}

// START [WITH] [=] n or INCREMENT [BY] [=] n.
bool ReadSequenceOption(Cursor& cursor, ast::Options& options) {
  if (cursor.AcceptAny({"order", "noorder", "with"})) return true;
  if (!cursor.IsAny({"start", "increment"})) return false;
  std::string name = cursor.Next().text;
  cursor.AcceptAny({"with", "by"});
  cursor.Accept("=");
  options.push_back(ReadUnnamedOption(cursor, std::move(name)));
  return true;
}

bool ReadDynamicTableOption(Cursor& cursor, ast::Options& options) {
  const size_t offset = cursor.offset();
  if (cursor.Is("refresh using")) throw Unsupported("REFRESH USING").At(offset);
  if (cursor.Accept("lag =")) {
    options.push_back(ReadUnnamedOption(cursor, "target_lag"));
  } else if (cursor.Accept("backfill from")) {
    options.push_back(ReadUnnamedOption(cursor, "backfill_from"));
  } else if (cursor.AcceptAny({"immutable where", "frozen where"})) {
    options.push_back(
        MakeOption("immutable_where", ReadStoredExpr(cursor.ReadGroup()).text, offset));
  } else {
    return cursor.Accept("require user");
  }
  return true;
}

// An account object may have clauses of any form, such as TRIGGERS ON 80 PERCENT DO NOTIFY.
void ReadAccountOptions(Cursor& cursor, ast::Options& options) {
  while (!cursor.AtEnd()) {
    RefusePolicies(cursor);
    if (AtOption(cursor) && cursor.Peek(2).kind != TokenKind::kVariable) {
      options.push_back(ReadOption(cursor));
    } else if (cursor.Is("password") && cursor.Peek(1).kind == TokenKind::kString) {
      options.push_back(ReadUnnamedOption(cursor, cursor.Next().text));
    } else if (!ReadTags(cursor, options)) {
      cursor.Skip();
    }
  }
}

bool ReadOneOption(Cursor& cursor, ObjectKind kind, ast::Options& options) {
  const size_t offset = cursor.offset();
  if (ReadRowPolicyClause(cursor, options)) return true;
  RefusePolicies(cursor);
  if (kind == ObjectKind::kSequence && ReadSequenceOption(cursor, options)) return true;
  if (kind == ObjectKind::kDynamicTable && ReadDynamicTableOption(cursor, options)) return true;
  if (cursor.Is("partition by") &&
      (kind == ObjectKind::kTable || kind == ObjectKind::kDynamicTable)) {
    throw Unsupported("PARTITION BY of a table").At(offset);
  }
  if (AtOption(cursor)) {
    options.push_back(ReadOption(cursor));
  } else if (cursor.Is("comment") && cursor.Peek(1).kind == TokenKind::kString) {
    options.push_back(ReadUnnamedOption(cursor, cursor.Next().text));
  } else if (kind == ObjectKind::kTag && cursor.Is("allowed_values")) {
    options.push_back(ReadAllowedValues(cursor));
  } else if (cursor.Accept("cluster by")) {
    cursor.Accept("linear");
    const std::string keys = ReadStoredExpr(cursor.ReadGroup()).text;
    options.push_back(MakeOption("cluster_by", Concat("(", keys, ")"), offset));
  } else if (cursor.Accept("execute as user")) {
    options.push_back(ReadUnnamedOption(cursor, "execute_as_user"));
  } else if (cursor.Accept("copy grants")) {
    options.push_back(MakeOption(ast::kCopyGrantsOption, "", offset));
  } else if (cursor.Accept("with managed access")) {
    options.push_back(MakeOption(ast::kManagedAccessOption, "", offset));
  } else if (ast::IsPolicy(kind) && cursor.Accept("body")) {
    options.push_back(MakeOption("body", ReadPolicyBody(cursor).text, offset));
  } else {
    return ReadTags(cursor, options) || cursor.AcceptAny({"copy tags", "on commit preserve rows"});
  }
  return true;
}

}  // namespace

void ReadObjectOptions(Cursor& cursor, ObjectKind kind, ast::Options& options) {
  if (IsAccountKind(kind)) return ReadAccountOptions(cursor, options);
  while (ReadOneOption(cursor, kind, options)) cursor.Accept(",");
  // Options apply in order, and a TARGET_LAG enables the scheduler unless SCHEDULER says otherwise.
  std::stable_partition(options.begin(), options.end(),
                        [](const ast::Option& o) { return o.name != "scheduler"; });
}

std::vector<std::string> ReadOptionNames(Cursor& cursor) {
  std::vector<std::string> names;
  do {
    if (cursor.AcceptAny({"immutable where", "frozen where", "immutable", "frozen"})) {
      names.emplace_back("immutable_where");
    } else if (cursor.Accept("execute as user")) {
      names.emplace_back("execute_as_user");
    } else {
      names.push_back(ToLower(cursor.ReadIdentifier().text));
    }
  } while (cursor.Accept(","));
  return names;
}

bool ReadTags(Cursor& cursor, ast::Options& options) {
  if (!cursor.IsAny({"with tag (", "tag ("})) return false;
  cursor.ReadUntil({"("});
  for (Cursor item : cursor.ReadGroup().Items()) {
    const ast::ObjectName tag = item.ReadObjectName();
    item.Expect("=");
    options.push_back(MakeOption(ast::kTagOption, ReadOptionValue(item).text, tag.offset()));
    options.back().value.name = tag;
    item.ExpectEnd();
  }
  return true;
}

ast::Option ReadAllowedValues(Cursor& cursor) {
  ast::Option option{"allowed_values", {.kind = ast::OptionValue::Kind::kList}, cursor.offset()};
  cursor.Expect("allowed_values");
  do {
    option.value.list.push_back(
        {.kind = ast::OptionValue::Kind::kString, .text = cursor.ReadString()});
  } while (cursor.Peek(1).kind == TokenKind::kString && cursor.Accept(","));
  return option;
}

void RefusePolicies(const Cursor& cursor) {
  Cursor ahead = cursor;
  ahead.AcceptAny({"with", "add", "set", "unset", "drop"});
  if (ahead.Is("data metric function"))
    throw Unsupported("DATA METRIC FUNCTION here").At(ahead.offset());
  for (const char* kind : {"masking", "row access", "aggregation", "projection", "join", "privacy",
                           "authentication", "password", "session", "packages", "feature"}) {
    if (!ahead.Is(Concat(kind, " policy"))) continue;
    throw Unsupported(Concat(ToUpper(kind), " POLICY here")).At(ahead.offset());
  }
}

void StartStoredText(const Cursor& cursor) {
  ParseOptions& options = cursor.statement().options;
  options.has_parameters = options.in_script = false;
}

ast::StoredExpr ReadStoredExpr(Cursor range) {
  StartStoredText(range);
  return {std::string(range.Text()), ReadExpression(range)};
}

ast::StoredQuery ReadStoredQuery(Cursor range) {
  StartStoredText(range);
  return {std::string(range.Text()), ReadQuery(range)};
}

}  // namespace freshet
