// The functions that tell who runs a statement. Each is settled when the statement is bound, since
// a plan is bound again whenever the user or the roles differ. So a policy that asks for a role
// costs nothing for each row, and a dynamic table under it still refreshes incrementally.
#include <set>

#include "absl/strings/str_join.h"
#include "catalog/rights.h"
#include "functions/arguments.h"
#include "functions/operators.h"
#include "functions/vectorize.h"
#include "session/engine.h"
#include "session/shown_names.h"
#include "statements/register.h"
#include "types/json.h"
#include "types/strings.h"
#include "types/variant.h"
#include "types/variant_builder.h"

namespace freshet {
namespace {

const Actors& ActorsOf(const CallSite& call) {
  if (call.actors == nullptr) throw Unsupported(ToUpper(call.name) + " in this place");
  return *call.actors;
}

void AddConstant(const char* name, Type type, std::string (*text_of)(const Actors&, NameCase),
                 FunctionRegistry& registry) {
  registry.AddScalar(name, [type, text_of](const CallSite& call) {
    RequireArguments(call, 0, 0);
    return MakeConstant(Value::Of(type, text_of(ActorsOf(call), call.name_case)));
  });
}

std::string CurrentUser(const Actors& actors, NameCase name_case) {
  const ObjectPtr& user = actors.session->user();
  return user ? ShownName(*user, name_case)
              : ShownName(kSystemUser, /*is_quoted=*/false, name_case);
}

std::string CurrentRole(const Actors& actors, NameCase name_case) {
  return ShownName(actors.session->primary_role(), name_case);
}

// The other type belongs to applications.
std::string RoleType(const Actors& /*actors*/, NameCase /*name_case*/) { return "ROLE"; }

std::string InvokerRole(const Actors& actors, NameCase name_case) {
  return ShownName(actors.invoker->primary_role(), name_case);
}

std::string JsonText(VariantBuilder& builder) {
  std::string text;
  AppendJson(builder.Finish(), TimeZone(), text);
  return text;
}

std::string AvailableRoles(const Actors& actors, NameCase name_case) {
  const Rights& rights = *actors.session;
  RolesById roles = rights.active_roles();
  if (!rights.principal().is_owning_role)
    AddHeldRoles(rights.principal().user, rights.catalog(), roles);
  VariantBuilder array;
  array.BeginArray();
  for (const auto& [id, role] : roles) array.AddString(ShownName(*role, name_case));
  array.EndArray();
  return JsonText(array);
}

std::string SecondaryRoles(const Actors& actors, NameCase name_case) {
  const Rights& rights = *actors.session;
  const Principal& principal = rights.principal();
  std::set<ObjectId> ids = principal.secondary_roles.value_or(std::set<ObjectId>());
  const bool is_all = !principal.secondary_roles && !principal.is_owning_role;
  if (is_all) {
    for (const Grant& held : rights.user()->access.held_roles) ids.insert(held.role);
  }
  std::vector<std::string> names;
  for (const auto& [id, role] : rights.active_roles()) {
    if (ids.contains(id) && id != rights.primary_role().id)
      names.push_back(ShownName(*role, name_case));
  }
  VariantBuilder object;
  object.BeginObject();
  object.AddKey("roles");
  object.AddString(absl::StrJoin(names, ","));
  object.AddKey("value");
  object.AddString(is_all ? "ALL" : absl::StrJoin(names, ","));
  object.EndObject();
  return JsonText(object);
}

// The names are part of the function's detail, so a dynamic table notices when they change.
ExprPtr BindRoleTest(const CallSite& call, const Rights& rights) {
  RequireArguments(call, 1, 1);
  std::set<std::string> names;
  for (const auto& [id, role] : rights.active_roles()) names.insert(ToLower(role->name));
  const auto is_active = [names](Text name) { return names.contains(ToLower(name)); };
  return MakeRowCall({call.name, absl::StrJoin(names, ",")}, TypeId::kBoolean,
                     {AsText(call.arguments[0])}, is_active);
}

}  // namespace

void RegisterRoleFunctions(Engine& engine) {
  FunctionRegistry& registry = engine.functions();
  AddConstant("current_user", Type::Name(), CurrentUser, registry);
  AddConstant("current_role", Type::Name(), CurrentRole, registry);
  AddConstant("current_role_type", TypeId::kText, RoleType, registry);
  AddConstant("invoker_role", Type::Name(), InvokerRole, registry);
  AddConstant("current_available_roles", TypeId::kText, AvailableRoles, registry);
  AddConstant("current_secondary_roles", TypeId::kText, SecondaryRoles, registry);
  registry.AddScalar("is_role_in_session", [](const CallSite& call) {
    return BindRoleTest(call, *ActorsOf(call).session);
  });
  registry.AddScalar("is_granted_to_invoker_role", [](const CallSite& call) {
    return BindRoleTest(call, *ActorsOf(call).invoker);
  });
}

}  // namespace freshet
