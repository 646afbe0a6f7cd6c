// What DDL does to an object's access: its first owner and grants, and its policies.
#pragma once

#include <vector>

#include "catalog/object.h"
#include "parser/ast/access.h"

namespace freshet {

class CatalogEdit;
class StatementRun;

inline constexpr SqlState kDependentObjects{"2BP01"};

// Of a new object: the primary role owns it, and it has the future grants of its place.
ObjectAccess FirstAccessOf(const Object& object, const Catalog& catalog, const StatementRun& run);

// Leaves out the clauses of CREATE that concern access, which are no kind's own options.
ast::Options WithoutGuardOptions(ast::Options options);
// Those of the options that attach a policy.
std::vector<ast::PolicyChange> PoliciesIn(const ast::Options& options);
// Throws 0A000 for a managed Iceberg table.
void RefusePolicyIfPublished(const Object& relation);
// Attaches or detaches a policy, if the session may. Requires: the relation is in the edit.
void ChangePolicy(const ast::PolicyChange& change, ObjectId relation, CatalogEdit& edit,
                  const StatementRun& run);

// Makes the policies that suit one definition of a relation suit another. A mask goes with its
// column. Throws 2BP01 if a column is gone that a policy still reads.
void FollowColumns(const Object& from, const Object& to, ObjectAccess& access);

// Throws 42501 unless the session could detach the policies that hide values of the table. With a
// column, only those that concern it.
void RequireTrueValues(const Object& table, const Column* column, const StatementRun& run);

}  // namespace freshet
