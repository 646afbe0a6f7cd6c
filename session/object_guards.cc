#include "session/object_guards.h"

#include <algorithm>

#include "catalog/account.h"
#include "catalog/catalog_edit.h"
#include "session/session.h"
#include "session/statement_run.h"
#include "types/strings.h"

namespace freshet {
namespace {

std::vector<Grant> FutureGrantsIn(const Object& container, ObjectKind kind,
                                  const Catalog& catalog) {
  std::vector<Grant> grants;
  for (const FutureGrant& future : container.access.future_grants) {
    if (future.kind == ast::KindName(kind) && catalog.Find(future.grant.role)) {
      grants.push_back(future.grant);
    }
  }
  return grants;
}

// The account's, and those of the nearest schema or database that has any for the kind.
std::vector<Grant> FutureGrantsFor(const Object& object, const Catalog& catalog) {
  std::vector<Grant> grants = FutureGrantsIn(*AccountOf(catalog), object.kind, catalog);
  for (ObjectPtr above = catalog.Find(object.parent); above; above = catalog.Find(above->parent)) {
    const std::vector<Grant> nearest = FutureGrantsIn(*above, object.kind, catalog);
    grants.insert(grants.end(), nearest.begin(), nearest.end());
    if (!nearest.empty()) break;
  }
  return grants;
}

const Column& ColumnForPolicy(const ast::Identifier& name, const Object& relation) {
  const std::optional<size_t> position = relation.FindColumn(name);
  if (!position) {
    throw SqlError(SqlState::kUndefinedColumn, Concat("column ", Quoted(name.text), " of ",
                                                      relation.Label(), " does not exist"))
        .At(name.offset);
  }
  const Column& column = relation.columns[*position];
  if (!column.computed.empty()) throw Unsupported("a policy on a virtual column").At(name.offset);
  return column;
}

PolicyUse UseOfPolicy(const Object& policy, const std::vector<ast::Identifier>& columns,
                      const Object& relation) {
  if (columns.size() != policy.columns.size()) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   Concat(policy.Label(), " takes ", policy.columns.size(),
                          " columns, but is given ", columns.size()));
  }
  PolicyUse use{policy.id};
  for (const Column& parameter : policy.columns) {
    const Column& column = ColumnForPolicy(columns[use.columns.size()], relation);
    if (column.type().id != parameter.type().id) {
      throw SqlError(
          SqlState::kDatatypeMismatch,
          Concat("column ", Quoted(column.name), " is of type ", column.type().ToString(), ", but ",
                 policy.Label(), " takes ", parameter.type().ToString()));
    }
    use.columns.push_back(column.name);
  }
  return use;
}

// The one that the change would replace or detach, or null.
const PolicyUse* PolicyInPlace(const ast::PolicyChange& change, const Object& relation) {
  const ObjectAccess& access = relation.access;
  if (change.kind == ObjectKind::kRowAccessPolicy) {
    return access.row_policy ? &*access.row_policy : nullptr;
  }
  return access.MaskOf(ColumnForPolicy(change.columns.front(), relation).name);
}

void CheckTakesPolicies(const Object& relation) {
  RefusePolicyIfPublished(relation);
  const ObjectKind kind = relation.kind;
  if (kind == ObjectKind::kTable || kind == ObjectKind::kView) return;
  if (kind != ObjectKind::kDynamicTable) throw Unsupported("a policy on " + relation.Label());
}

}  // namespace

void RefusePolicyIfPublished(const Object& relation) {
  if (!IsManagedIceberg(relation)) return;
  throw Unsupported(Concat("a policy on Iceberg ", relation.Label()))
      .Detail("Other engines read its files, which obey no policy.")
      .Hint("Publish a dynamic Iceberg table of what everyone may see.");
}

ObjectAccess FirstAccessOf(const Object& object, const Catalog& catalog, const StatementRun& run) {
  ObjectAccess access{.owner = run.rights().primary_role().id,
                      .is_trusted = !run.rights().is_checked()};
  if (object.session != 0) return access;
  for (Grant grant : FutureGrantsFor(object, catalog)) {
    grant.created_on = object.created_on;
    const auto is_same = [&](const Grant& other) {
      return other.role == grant.role && other.privilege == grant.privilege;
    };
    if (grant.privilege == privilege::kOwnership) {
      access.owner = grant.role;
    } else if (std::ranges::none_of(access.grants, is_same)) {
      access.grants.push_back(std::move(grant));
    }
  }
  for (Grant& grant : access.grants) grant.granted_by = access.owner;
  return access;
}

ast::Options WithoutGuardOptions(ast::Options options) {
  std::erase_if(options, [](const ast::Option& option) {
    return option.name == ast::kCopyGrantsOption || option.name == ast::kManagedAccessOption ||
           !PoliciesIn({option}).empty();
  });
  return options;
}

std::vector<ast::PolicyChange> PoliciesIn(const ast::Options& options) {
  std::vector<ast::PolicyChange> changes;
  for (const ast::Option& option : options) {
    for (const ObjectKind kind : {ObjectKind::kMaskingPolicy, ObjectKind::kRowAccessPolicy}) {
      if (option.name != ast::KindName(kind)) continue;
      // It replaces one that the object has from its source, or from before OR ALTER.
      ast::PolicyChange change{.kind = kind, .policy = option.value.name, .force = true};
      for (const ast::OptionValue& column : option.value.list) {
        change.columns.push_back(column.name.last());
      }
      changes.push_back(std::move(change));
    }
  }
  return changes;
}

void ChangePolicy(const ast::PolicyChange& change, ObjectId id, CatalogEdit& edit,
                  const StatementRun& run) {
  const ObjectPtr relation = edit.catalog().Find(id);
  CheckTakesPolicies(*relation);
  const Resolver resolver(edit.catalog(), nullptr, run.environment().actors().current);
  const ObjectPtr policy =
      change.policy.empty()
          ? nullptr
          : resolver.Get(change.kind, change.policy, run.session().scope(), privilege::kAny);
  const PolicyUse* present = PolicyInPlace(change, *relation);
  resolver.RequireApply(change.kind,
                        policy    ? policy->id
                        : present ? present->policy
                                  : 0,
                        *relation);
  const bool is_another = present != nullptr && policy && present->policy != policy->id;
  if (is_another && change.attaches && !change.force) {
    throw SqlError(SqlState::kDuplicateObject,
                   Concat(relation->Label(), " already has a ", ast::KindName(change.kind),
                          change.kind == ObjectKind::kMaskingPolicy ? " on that column" : ""))
        .Hint("Detach that one first. For a masking policy, FORCE replaces it.");
  }
  if (!change.attaches && policy && (present == nullptr || is_another)) {
    throw SqlError(SqlState::kUndefinedObject,
                   Concat(policy->Label(), " is not attached to ", relation->Label()));
  }
  if (is_another) resolver.RequireApply(change.kind, present->policy, *relation);

  std::optional<PolicyUse> use;
  if (change.attaches) use = UseOfPolicy(*policy, change.columns, *relation);
  edit.EditAccess(id, [&](ObjectAccess& access) {
    if (change.kind == ObjectKind::kRowAccessPolicy) {
      access.row_policy = use;
      return;
    }
    std::erase_if(access.masks, [&](const PolicyUse& mask) {
      return present != nullptr && mask.columns.front() == present->columns.front();
    });
    if (use) access.masks.push_back(*use);
  });
}

void FollowColumns(const Object& from, const Object& to, ObjectAccess& access) {
  // Only a table's columns can be renamed, and only theirs have ids that last.
  const auto successor = [&](const std::string& name) -> const Column* {
    const auto named = [&](const Object& relation) {
      const auto found = std::ranges::find(relation.columns, name, &Column::name);
      return found == relation.columns.end() ? nullptr : &*found;
    };
    if (from.kind != ObjectKind::kTable || named(from) == nullptr) return named(to);
    return to.ColumnWithId(named(from)->stored.id);
  };
  const auto follow = [&](PolicyUse& use) {
    for (std::string& name : use.columns) {
      const Column* column = successor(name);
      if (column == nullptr) {
        throw SqlError(kDependentObjects,
                       Concat("a policy reads column ", Quoted(name), " of ", to.Label()))
            .Hint("Detach the policy first.");
      }
      name = column->name;
    }
  };
  std::erase_if(access.masks,
                [&](const PolicyUse& mask) { return successor(mask.columns.front()) == nullptr; });
  std::ranges::for_each(access.masks, follow);
  if (access.row_policy) follow(*access.row_policy);
}

void RequireTrueValues(const Object& table, const Column* column, const StatementRun& run) {
  const Resolver resolver = run.resolver();
  const ObjectAccess& access = resolver.AccessOf(table);
  if (access.row_policy) {
    resolver.RequireApply(ObjectKind::kRowAccessPolicy, access.row_policy->policy, table);
  }
  for (const PolicyUse& mask : access.masks) {
    if (column != nullptr && column->computed.empty() && mask.columns.front() != column->name)
      continue;
    resolver.RequireApply(ObjectKind::kMaskingPolicy, mask.policy, table);
  }
}

}  // namespace freshet
