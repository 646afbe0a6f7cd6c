// CREATE ... CLONE. It copies definitions, and each kind's hook takes over what else the source
// has. A table shares its source's files, so no row is copied.
#include "catalog/earlier_definitions.h"
#include "pipeline/streams/past_moment.h"
#include "pipeline/time_travel/clone_access.h"
#include "pipeline/time_travel/clone_references.h"
#include "pipeline/time_travel/time_travel.h"
#include "session/dropped_objects.h"
#include "session/engine.h"
#include "session/object_guards.h"
#include "session/objects.h"
#include "session/session.h"
#include "types/strings.h"

namespace freshet {
namespace {

bool HasRows(const Object& object) {
  return object.kind == ObjectKind::kTable || object.kind == ObjectKind::kDynamicTable;
}

bool IsContainer(ObjectKind kind) {
  return kind == ObjectKind::kDatabase || kind == ObjectKind::kSchema;
}

ObjectPtr FindSource(const ast::CreateClone& statement, StatementRun& run) {
  ObjectPtr source = run.resolver().Get(statement.kind, statement.source, run.session().scope(),
                                        NeededToClone(statement.kind));
  const bool freezes =
      statement.kind == ObjectKind::kTable && source->kind == ObjectKind::kDynamicTable;
  if (source->kind != statement.kind && !freezes) {
    throw SqlError(SqlState::kWrongObjectType,
                   Concat(source->Label(), " is not a ", ast::KindName(statement.kind)))
        .At(statement.source.offset());
  }
  if (statement.mode.or_alter) throw Unsupported("CREATE OR ALTER with CLONE");
  if (statement.point && !HasRows(*source) && !IsContainer(source->kind)) {
    throw Unsupported(Concat("a clone of a ", ast::KindName(source->kind), " at a past moment"));
  }
  return source;
}

// The catalog as it was, less what has been dropped since and is no longer kept.
Catalog CatalogAt(const PastMoment& moment, const StatementRun& run) {
  Catalog catalog = run.catalog();
  std::vector<ObjectPtr> earlier;
  const auto is_later = [&](const Object& object, const Catalog& holders) {
    const ObjectPtr parent = holders.Find(object.parent);
    return !ExistedAt(object, moment) && !(parent && HasRows(*parent));
  };
  for (const ObjectPtr& database : run.catalog().All(ObjectKind::kDatabase)) {
    for (const ObjectPtr& object : WithContents(database, run.catalog())) {
      const bool was_there = !is_later(*object, run.catalog());
      if (was_there && !object->altered_on) continue;
      catalog.Erase(object->id);
      if (was_there) earlier.push_back(object);
    }
  }
  for (const DroppedObject& dropped : ListDropped(run.transaction())) {
    if (dropped.dropped_after < moment.version) continue;
    for (const Object& object : dropped.objects) {
      earlier.push_back(std::make_shared<const Object>(object));
    }
  }
  for (const ObjectPtr& latest : earlier) {
    const ObjectPtr object = DefinitionAt(latest, moment.version, run.transaction());
    const ObjectPtr holder =
        catalog.FindIn(object->parent, object->kind, {object->name, true}, object->session);
    const bool is_name_free = !holder || holder->session != object->session;
    if (is_name_free && !is_later(*object, catalog)) catalog.Put(object);
  }
  return catalog;
}

bool CanClone(const Object& table, const PastMoment& moment, const ast::CreateClone& statement,
              const StatementRun& run) {
  try {
    // Its present retention decides.
    const ObjectPtr present = run.catalog().Find(table.id);
    RequirePast(present ? *present : table, moment, run);
    return true;
  } catch (SqlError& error) {
    if (statement.skips_forgotten_tables) return false;
    error.Hint("IGNORE TABLES WITH INSUFFICIENT DATA RETENTION leaves such tables out.");
    throw;
  }
}

// The source and what it contains, less what is temporary.
std::vector<ObjectPtr> ObjectsToClone(const ObjectPtr& source, const ast::CreateClone& statement,
                                      const std::optional<PastMoment>& moment,
                                      const Catalog& catalog, const StatementRun& run) {
  std::vector<ObjectPtr> objects;
  std::set<ObjectId> taken;
  for (const ObjectPtr& object : WithContents(source, catalog)) {
    if (object != source) {
      if (!taken.contains(object->parent)) continue;
      const bool is_of_table = HasRows(*catalog.Find(object->parent));
      if (!is_of_table && !run.rights().Has(*object, NeededToClone(object->kind))) continue;
      if (object->session != 0 && !HasRows(*catalog.Find(object->parent))) continue;
      if (moment && HasRows(*object) && !CanClone(*object, *moment, statement, run)) continue;
    }
    taken.insert(object->id);
    objects.push_back(object);
  }
  return objects;
}

// The source's definition under what the statement itself says.
Object CopyOfSource(const Object& source, const Object& written, const ast::Options& options,
                    StatementRun& run) {
  Object copy = written;
  copy.columns = source.columns;
  copy.last_column_id = source.last_column_id;
  copy.constraints = source.constraints;
  if (!copy.comment) copy.comment = source.comment;
  copy.tags.merge(TagValues(source.tags));
  if (source.kind != written.kind) return copy;
  if (source.iceberg) copy.iceberg = source.iceberg;
  copy.definition = source.definition;
  copy.is_transient |= source.is_transient;
  copy.frozen_where = source.frozen_where;
  copy.cluster_by = source.cluster_by;
  copy.parameters = source.parameters;
  copy.details = source.details;
  SetOptions(WithoutGuardOptions(options), copy, run);
  return copy;
}

Object CopyOfContent(const Object& content, const Object& top, const Cloning& cloning) {
  Object copy = content;
  copy.id = cloning.Follow(content.id);
  copy.parent = cloning.Follow(content.parent);
  copy.session = top.session;
  copy.created_on = top.created_on;
  copy.created_after = top.created_after;
  copy.altered_on.reset();
  const auto follow = [&](TagValues& tags) {
    TagValues followed;
    for (const auto& [tag, value] : tags) followed[cloning.Follow(tag)] = value;
    tags = std::move(followed);
  };
  follow(copy.tags);
  for (Column& column : copy.columns) follow(column.tags);
  for (MetricUse& metric : copy.metrics) metric.is_suspended = true;
  return copy;
}

Result Clone(const ast::CreateClone& statement, StatementRun& run) {
  Creation creation(statement, run);
  if (creation.is_needless()) return creation.result();
  ObjectPtr source = FindSource(statement, run);
  Binding binding = run.NewBinding();
  if (source->kind != statement.kind)
    run.environment().BindRelation(source, binding);  // It must be filled.
  std::optional<PastMoment> moment;
  if (statement.point) {
    moment = Resolve(*statement.point, binding, run);
    RequirePast(*source, *moment, run);
    source = DefinitionAt(source, moment->version, run.transaction());
  }

  const Catalog catalog = moment ? CatalogAt(*moment, run) : run.catalog();
  const std::vector<ObjectPtr> originals = ObjectsToClone(source, statement, moment, catalog, run);
  Cloning cloning{moment ? moment->version : run.transaction().snapshot()->version, {}, run};
  for (const ObjectPtr& original : originals) {
    cloning.copies[original->id] =
        original == source ? creation.object().id : run.engine().store().NewId();
  }
  creation.TakeGrantsFrom(*source);
  std::vector<Object> copies;
  for (const ObjectPtr& original : originals) {
    Object copy = original == source
                      ? CopyOfSource(*source, creation.object(), statement.options, run)
                      : CopyOfContent(*original, creation.object(), cloning);
    CloneAccess(*original, /*is_top=*/original == source, copy, cloning);
    const auto& on_clone = HooksOf(copy.kind, run).on_clone;
    if (!on_clone || on_clone(*original, copy, cloning)) {
      copies.push_back(std::move(copy));
    } else if (original == source) {
      throw Unsupported("a clone of " + source->Label());
    }
  }

  creation.object() = copies[0];
  // The contents may name each other, so all are in place before any is checked.
  creation.Commit([&](CatalogEdit& edit) {
    for (const Object& copy : std::span(copies).subspan(1)) edit.Put(copy);
    for (const Object& copy : std::span(copies).subspan(1)) StoreObject(copy, nullptr, edit, run);
    for (const ObjectPtr& original : originals) {
      if (original->kind != ObjectKind::kTable) continue;
      Object copy = *edit.catalog().Find(cloning.Follow(original->id));
      FollowReferences(*original, catalog, copy, edit.catalog(), cloning);
      edit.Put(std::move(copy));
    }
  });
  if (IsContainer(source->kind) && run.session().settings().dialect() == Dialect::kSnowflake) {
    run.session().Use(copies[0], run.catalog());
  }
  return creation.result();
}

}  // namespace

void RegisterClone(Engine& engine) {
  engine.handlers().Add<ast::CreateClone>({Effect::kDefines, Clone}, Access::kByResolver);
}

}  // namespace freshet
