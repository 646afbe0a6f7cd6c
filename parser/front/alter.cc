// The head of every ALTER, and the actions that all kinds of object share.
#include "parser/front/front.h"
#include "parser/front/object_clauses.h"
#include "parser/front/object_kinds.h"
#include "parser/tokens/option_syntax.h"
#include "types/strings.h"

namespace freshet {
namespace {

using Action = ast::Alter::Action;
using ast::ObjectKind;

bool AtActionWithoutEffect(const Cursor& cursor) {
  return cursor.IsAny({"set tag", "unset tag", "add search optimization",
                       "drop search optimization", "suspend recluster", "resume recluster"});
}

bool ReadSharedAction(Cursor& cursor, ast::Alter& alter) {
  if (cursor.Accept("rename to")) {
    alter.action = Action::kRename;
    alter.other = cursor.ReadObjectName();
    if (const std::string& old_name = alter.name.last().text; ast::IsRoutine(alter.kind)) {
      alter.other.parts.back().text += old_name.substr(old_name.rfind('('));
    }
  } else if (cursor.Accept("swap with")) {
    alter.action = Action::kSwap;
    alter.other = cursor.ReadObjectName();
  } else if (cursor.Accept("set") || cursor.Is("cluster by") ||
             (alter.kind == ObjectKind::kUser && cursor.IsAny({"password", "with"})) ||
             (alter.kind == ObjectKind::kSequence && cursor.Is("increment"))) {
    if (cursor.AtEnd()) throw cursor.SyntaxError();
    alter.action = Action::kSet;
    ReadObjectOptions(cursor, alter.kind, alter.options);
  } else if (alter.kind == ObjectKind::kTag && cursor.IsAny({"add", "drop"})) {
    const std::string verb = cursor.Next().text;
    alter.options.push_back(ReadAllowedValues(cursor));
    alter.options.back().name = Concat(verb, " allowed_values");
  } else if (cursor.Accept("unset")) {
    alter.action = Action::kUnset;
    alter.unset = ReadOptionNames(cursor);
  } else if (cursor.Accept("drop clustering key")) {
    alter.action = Action::kUnset;
    alter.unset = {"cluster_by"};
  } else if (alter.kind == ObjectKind::kSecret && cursor.Is("as")) {
    alter.action = Action::kSet;
    alter.options = {ReadSecretValue(cursor)};
  } else if (alter.kind == ObjectKind::kSource && cursor.Accept("resync")) {
    alter.action = Action::kRefresh;
    alter.options = {MakeOption("resync", "true", cursor.offset())};
  } else if (cursor.Accept("suspend")) {
    alter.action = Action::kSuspend;
  } else if (cursor.AcceptAny({"resume if suspended", "resume"})) {
    alter.action = Action::kResume;
  } else if (cursor.AcceptAny({"refresh copy session", "refresh"})) {
    alter.action = Action::kRefresh;
    const bool takes_path =
        alter.kind == ObjectKind::kExternalTable || alter.kind == ObjectKind::kTable;
    if (takes_path && !cursor.AtEnd()) {
      const size_t offset = cursor.offset();
      alter.options.push_back({"subpath", ReadOptionValue(cursor), offset});
    } else if (alter.kind != ObjectKind::kDynamicTable) {
      ReadObjectOptions(cursor, alter.kind, alter.options);
    }
  } else {
    return false;
  }
  return true;
}

// Only its parameters have an effect: not its tags, nor the accounts that have a name.
NewStatement ReadAlterAccount(Cursor& cursor) {
  RefusePolicies(cursor);
  if (!cursor.IsAny({"set", "unset"}) || AtActionWithoutEffect(cursor)) {
    return MakeNoEffect(cursor, "ALTER ACCOUNT");
  }
  auto alter = std::make_shared<ast::Alter>();
  alter->kind = ObjectKind::kAccount;
  if (cursor.Next().Is("unset")) {
    alter->action = Action::kUnset;
    alter->unset = ReadOptionNames(cursor);
    return alter;
  }
  if (cursor.AtEnd()) throw cursor.SyntaxError();
  alter->options = ReadOptions(cursor);
  return alter;
}

}  // namespace

NewStatement ReadAlter(Cursor& cursor) {
  if (cursor.Accept("account")) return ReadAlterAccount(cursor);
  if (NewStatement skipped = TrySkipDatabaseRole(cursor, "ALTER")) return skipped;
  auto alter = std::make_shared<ast::Alter>();
  alter->kind = ReadKind(cursor);
  const std::string tag = Concat("ALTER ", ToUpper(ast::KindName(alter->kind)));
  alter->if_exists = cursor.Accept("if exists");
  // Without a name these mean the session's own warehouse or user.
  if (IsAccountKind(alter->kind) && cursor.IsAny({"set", "unset", "suspend", "resume"})) {
    const bool has_effect = alter->kind == ObjectKind::kUser && !AtActionWithoutEffect(cursor);
    if (has_effect && ReadSharedAction(cursor, *alter)) return alter;
    return MakeNoEffect(cursor, tag);
  }
  alter->name = ReadNameOf(alter->kind, cursor);
  if (alter->kind == ObjectKind::kDynamicTable && cursor.Accept(",")) {
    alter->more_names = cursor.ReadObjectNames();
    if (!cursor.Is("refresh")) throw cursor.SyntaxError();
  }
  if (NewStatement tags = TryReadSetTags(cursor, *alter)) return tags;
  if (NewStatement metrics = TryReadAlterMetrics(cursor, *alter)) return metrics;
  if (NewStatement access = TryReadAlterAccess(cursor, *alter)) return access;
  RefusePolicies(cursor);
  if (AtActionWithoutEffect(cursor)) return MakeNoEffect(cursor, tag);
  if (cursor.Is("owner to")) {
    return MakeNoEffect(cursor, tag, "the owner is unchanged: GRANT OWNERSHIP changes it");
  }
  if (ReadSharedAction(cursor, *alter)) return alter;
  if (cursor.Is("convert to managed")) throw Unsupported("CONVERT TO MANAGED").At(cursor.offset());
  if (alter->kind == ObjectKind::kUser)
    throw Unsupported("this form of ALTER USER").At(cursor.offset());
  if (IsAccountKind(alter->kind)) return MakeNoEffect(cursor, tag);
  if (alter->kind == ObjectKind::kTask) return ReadAlterTask(cursor, *alter);
  if (alter->kind == ObjectKind::kAlert) return ReadAlterAlert(cursor, *alter);
  if (alter->kind == ObjectKind::kExternalTable && cursor.IsAny({"add", "remove", "drop"})) {
    throw Unsupported("changing an external table's files, partitions or columns by hand")
        .Hint("REFRESH lists the files again, and CREATE OR REPLACE changes the columns.")
        .At(cursor.offset());
  }
  const bool is_of_columns =
      alter->kind == ObjectKind::kDynamicTable && cursor.IsAny({"alter", "modify"});
  if (alter->kind != ObjectKind::kTable && !is_of_columns) throw cursor.SyntaxError();
  auto table = std::make_shared<ast::AlterTable>();
  table->if_exists = alter->if_exists;
  table->name = std::move(alter->name);
  table->actions = ReadAlterTableActions(cursor);
  return table;
}

}  // namespace freshet
