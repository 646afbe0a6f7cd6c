#include "session/objects.h"

#include <utility>

#include "catalog/fed_tables.h"
#include "catalog/retention.h"
#include "parser/ast/governance.h"
#include "session/dropped_objects.h"
#include "session/engine.h"
#include "session/object_guards.h"
#include "session/session.h"
#include "session/tag_values.h"
#include "types/strings.h"

namespace freshet {
namespace {

void AddLocks(const Object& object, const Catalog& catalog, std::vector<LockRequest>& locks) {
  locks.push_back(ExclusiveLock(object));
  if (object.kind != ObjectKind::kDatabase && object.kind != ObjectKind::kSchema) return;
  for (const ObjectPtr& child : catalog.Children(object.id, kEverySession))
    AddLocks(*child, catalog, locks);
}

// What a name means may change while its lock is awaited, so it is sought again until it holds.
ObjectPtr FindAndLock(const std::function<ObjectPtr()>& find, StatementRun& run) {
  while (true) {
    const CatalogPtr seen = run.shared_catalog();
    ObjectPtr object = find();
    if (!object) return nullptr;
    std::vector<LockRequest> locks;
    AddLocks(*object, *seen, locks);
    run.locks().Take(std::move(locks));
    if (run.shared_catalog() == seen) return object;
  }
}

std::string WithArticle(ObjectKind kind) {
  const std::string_view name = ast::KindName(kind);
  return Concat(name.find_first_of("aei") == 0 ? "an " : "a ", name);
}

Micros UndropPeriodOf(const Object& object, const Catalog& catalog) {
  static constexpr ObjectKind kKept[] = {ObjectKind::kDatabase, ObjectKind::kSchema,
                                         ObjectKind::kTable, ObjectKind::kDynamicTable};
  const bool is_kept = object.session == 0 && std::ranges::count(kKept, object.kind) > 0;
  return is_kept ? RetentionOf(object, catalog) : 0;
}

}  // namespace

const KindHooks& HooksOf(ObjectKind kind, const StatementRun& run) {
  return std::as_const(run.engine().handlers()).Kind(kind);
}

NameScope DdlScope(const StatementRun& run) {
  NameScope scope = run.session().scope();
  const ObjectPtr current = run.resolver().CurrentSchema(scope);
  scope.schemas.clear();
  if (current) scope.schemas.push_back(current->name);
  return scope;
}

ObjectPtr FindObject(ObjectKind kind, const ast::ObjectName& name, bool if_exists,
                     StatementRun& run, Privilege needed) {
  const NameScope scope = DdlScope(run);
  if (if_exists && !run.resolver().Find(kind, name, scope)) {
    run.Notify(Severity::kNotice, Concat(ast::KindName(kind), " ", Quoted(name.ToString()),
                                         " does not exist, skipping"));
    return nullptr;
  }
  ObjectPtr object = run.resolver().Get(kind, name, scope, needed);
  if (object->kind == kind) return object;
  throw SqlError(
      SqlState::kWrongObjectType,
      Concat(Quoted(object->name), " is ", WithArticle(object->kind), ", not ", WithArticle(kind)))
      .At(name.offset());
}

ObjectPtr GetNamed(ObjectKind kind, std::string_view name, const StatementRun& run,
                   Privilege needed) {
  try {
    ObjectPtr found =
        run.resolver().Get(kind, ParseObjectName(name), run.session().scope(), needed);
    if (found->kind == kind) return found;
    throw SqlError(SqlState::kWrongObjectType,
                   Concat(found->Label(), " is not ", WithArticle(kind)));
  } catch (SqlError& error) {
    error.WithoutPosition();
    throw;
  }
}

ObjectPtr LockObject(ObjectKind kind, const ast::ObjectName& name, bool if_exists,
                     StatementRun& run, Privilege needed) {
  return FindAndLock([&] { return FindObject(kind, name, if_exists, run, needed); }, run);
}

Version EditCatalog(StatementRun& run, const std::function<void(CatalogEdit&)>& change) {
  const Version version = run.engine().EditCatalog(run.transaction(), change);
  run.MoveToLatestSnapshot();
  return version;
}

SqlError NoSuchOption(ObjectKind kind, std::string_view name) {
  return {SqlState::kSyntaxError, Concat(WithArticle(kind), " has no option ", ToUpper(name))};
}

void SetOptions(const ast::Options& options, Object& object, StatementRun& run) {
  const KindHooks& hooks = HooksOf(object.kind, run);
  for (const ast::Option& option : options) {
    try {
      if (option.name == "comment") {
        object.comment = option.AsText();
      } else if (option.name == ast::kTagOption) {
        SetTag(option.value.name, option.value.text, object.tags, run);
      } else if (!hooks.set_option || !hooks.set_option(option, object, run)) {
        throw NoSuchOption(object.kind, option.name);
      }
    } catch (SqlError& error) {
      error.At(option.offset);
      throw;
    }
  }
}

void StoreObject(Object object, const Object* before, CatalogEdit& edit, StatementRun& run,
                 Alters alters) {
  const KindHooks& hooks = HooksOf(object.kind, run);
  if (before != nullptr) RefuseReshapingIfFed(*before, object);
  if (hooks.on_store) hooks.on_store(object, before, edit, run);
  // A metric goes with any of its columns.
  std::erase_if(object.metrics, [&](const MetricUse& metric) {
    return std::ranges::any_of(
        metric.columns, [&](StoredColumnId id) { return object.ColumnWithId(id) == nullptr; });
  });
  edit.Put(object);
  if (before == nullptr) return;
  edit.EditAccess(object.id, [&](ObjectAccess& access) {
    FollowColumns(*before, object, access);
    if (alters == Alters::kDefinition && run.rights().is_checked()) access.is_trusted = false;
  });
}

void Distrust(ObjectId id, CatalogEdit& edit, const StatementRun& run) {
  if (!run.rights().is_checked()) return;
  for (const ObjectPtr& each : WithContents(edit.catalog().Find(id), edit.catalog())) {
    edit.EditAccess(each->id, [](ObjectAccess& access) { access.is_trusted = false; });
  }
}

void AlterObject(ObjectId id, const std::function<void(Object&)>& change, StatementRun& run,
                 Alters alters) {
  EditCatalog(run, [&](CatalogEdit& edit) {
    const ObjectPtr before = edit.catalog().Find(id);
    Object object = *before;
    change(object);
    StoreObject(std::move(object), before.get(), edit, run, alters);
  });
}

std::vector<ObjectPtr> WithContents(const ObjectPtr& object, const Catalog& catalog) {
  std::vector<ObjectPtr> objects = {object};
  for (size_t i = 0; i < objects.size(); ++i) {
    std::ranges::copy(catalog.Children(objects[i]->id, kEverySession), std::back_inserter(objects));
  }
  return objects;
}

void DropObject(ObjectId id, const Handlers& handlers, CatalogEdit& edit) {
  const ObjectPtr object = edit.catalog().Find(id);
  if (!object) return;
  if (const Micros period = UndropPeriodOf(*object, edit.catalog()); period > 0) {
    for (const ObjectPtr& content : WithContents(object, edit.catalog())) {
      if (content->session != 0) DropObject(content->id, handlers, edit);
    }
    return SetAside(WithContents(object, edit.catalog()), period, edit);
  }
  const std::vector<ObjectPtr> doomed = WithContents(object, edit.catalog());
  std::for_each(doomed.rbegin(), doomed.rend(), [&](const ObjectPtr& each) {
    if (const auto& on_drop = handlers.Kind(each->kind).on_drop) on_drop(*each, edit);
    edit.Erase(each->id);
  });
}

void DropObject(ObjectId id, CatalogEdit& edit, StatementRun& run) {
  const ObjectPtr object = edit.catalog().Find(id);
  if (!object) return;
  const std::vector<ObjectPtr> doomed = WithContents(object, edit.catalog());
  DropObject(id, run.engine().handlers(), edit);
  for (const ObjectPtr& each : doomed) {
    if (const auto& after_drop = HooksOf(each->kind, run).after_drop) after_drop(*each, edit, run);
  }
}

void AddBuiltInSchemas(const Object& database, CatalogEdit& edit, const StatementRun* run) {
  for (const char* name : {"information_schema", kDefaultSchema}) {
    Object schema{.id = edit.transaction().store().NewId(),
                  .kind = ObjectKind::kSchema,
                  .parent = database.id,
                  .name = name,
                  .created_on = database.created_on};
    if (run != nullptr) schema.access = FirstAccessOf(schema, edit.catalog(), *run);
    edit.Put(std::move(schema));
  }
}

std::string ActionOn(std::string_view verb, ObjectKind kind) {
  return Concat(verb, " ", ToUpper(ast::KindName(kind)));
}

Creation::Creation(const ast::Create& statement, StatementRun& run)
    : statement_(statement), run_(run) {
  const ast::CreateMode& mode = statement.mode;
  const bool takes_over = mode.or_replace || mode.or_alter;
  existing_ = FindHolder();
  const bool stays =
      existing_ && (mode.if_not_exists || mode.or_alter) && run.resolver().Sees(*existing_);
  const ObjectId parent = run.resolver().ParentFor(statement.kind, statement.name, DdlScope(run));
  const bool needs_no_create =
      statement.kind == ObjectKind::kTable &&
      (mode.temporary || (mode.iceberg && run.rights().PrimaryHas(*run.catalog().Find(parent),
                                                                  privilege::kCreateIcebergTable)));
  if (needs_no_create) run.resolver().Require(*run.catalog().Find(parent), privilege::kUsage);
  if (!needs_no_create && !stays) run.resolver().RequireCreate(statement.kind, parent);
  if (takes_over) {
    const auto find_own = [&] {
      ObjectPtr holder = FindHolder();
      if (holder) run.resolver().Require(*holder, privilege::kOwnership);
      return holder;
    };
    existing_ = FindAndLock(find_own, run);
  }
  if (is_needless()) {
    run.Notify(Severity::kNotice, existing_->Label() + " already exists, skipping");
    return;
  }
  if (existing_ && (!takes_over || existing_->kind != statement.kind)) {
    throw AlreadyExists(*existing_).At(statement.name.offset());
  }
  if (const auto& before_drop = HooksOf(statement.kind, run).before_drop;
      before_drop && existing_ && altered() == nullptr) {
    before_drop(*existing_, /*cascades=*/false, run);
  }
  object_ = {.id = altered() != nullptr ? existing_->id : run.engine().store().NewId(),
             .kind = statement.kind,
             .parent = parent,
             .name = statement.name.last().text,
             .is_quoted = statement.name.last().quoted,
             .session = mode.temporary ? run.session().id() : 0,
             .is_transient = mode.transient,
             .created_on = run.now(),
             .created_after = run.transaction().snapshot()->version};
  if (altered() != nullptr) {
    object_.created_on = existing_->created_on;
    object_.created_after = existing_->created_after;
    object_.tags = existing_->tags;
    object_.metrics = existing_->metrics;
    object_.metric_schedule = existing_->metric_schedule;
  }
  if (mode.iceberg) object_.iceberg.emplace();
  SetAccess();
  SetOptions(WithoutGuardOptions(statement.options), object_, run);
}

void Creation::SetAccess() {
  ObjectAccess& access = object_.access;
  access = altered() != nullptr ? existing_->access : FirstAccessOf(object_, run_.catalog(), run_);
  access.is_trusted = !run_.rights().is_checked();
  access.is_secure = statement_.mode.secure;
  access.is_managed = ast::FindOption(statement_.options, ast::kManagedAccessOption) != nullptr;
  if (existing_ && altered() == nullptr) TakeGrantsFrom(*existing_);
}

void Creation::TakeGrantsFrom(const Object& source) {
  if (ast::FindOption(statement_.options, ast::kCopyGrantsOption) == nullptr) return;
  object_.access.grants = run_.resolver().AccessOf(source).grants;
}

ObjectPtr Creation::FindHolder() const {
  NameScope scope = DdlScope(run_);
  if (!statement_.mode.temporary) scope.session = 0;
  // The name is taken even by an object that the session cannot see.
  const ObjectPtr holder = Resolver(run_.catalog()).Find(statement_.kind, statement_.name, scope);
  // A temporary object hides a permanent one, and does not replace it.
  return holder && holder->session == scope.session ? holder : nullptr;
}

Result Creation::Commit(const std::function<void(CatalogEdit&)>& also) {
  for (Column& column : object_.columns) {
    const auto former =
        altered() != nullptr ? existing_->FindColumn({column.name, true}) : std::nullopt;
    if (former) column.tags.merge(TagValues(existing_->columns[*former].tags));
  }
  EditCatalog(run_, [&](CatalogEdit& edit) {
    if (existing_ && altered() == nullptr) DropObject(existing_->id, edit, run_);
    StoreObject(object_, altered(), edit, run_);
    edit.EditAccess(object_.id, [&](ObjectAccess& access) {
      access.is_trusted = object_.access.is_trusted;
      access.is_secure = object_.access.is_secure;
      access.is_managed = object_.access.is_managed;
    });
    if (also) also(edit);
    for (const ast::PolicyChange& change : PoliciesIn(statement_.options)) {
      ChangePolicy(change, object_.id, edit, run_);
    }
  });
  const Object& role = run_.rights().primary_role();
  if (object_.access.is_trusted && !object_.definition.empty() && role.name != kAccountAdmin) {
    run_.Notify(
        Severity::kNotice,
        Concat(object_.Label(), " is trusted, so it runs without the limits of ", role.Label(),
               "; to define it with them, first run USE SECONDARY ROLES NONE"));
  }
  return result();
}

}  // namespace freshet
