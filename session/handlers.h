// How statements and kinds of object plug into the engine. Later layers register theirs at
// start-up, so all of a feature lives in its own folder.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <typeindex>
#include <vector>

#include "catalog/object.h"
#include "planner/binder/binder.h"
#include "session/result.h"

namespace freshet {

class CatalogEdit;
class RemoteWarehouses;
class RunInputs;
class StatementRun;

// How a statement relates to the session's transaction.
enum class Effect : uint8_t {
  kReads,
  kWrites,
  kDefines,    // Commits what came before it, and then itself.
  kControls,   // Ends or rewinds the transaction, so it also runs in a failed one.
  kDelegates,  // Runs other statements, each of which has its own effect.
};

// How a statement or a table function keeps to the session's rights. Until it says, a checked
// session may not use it.
enum class Access : uint8_t {
  kUndeclared,
  kAnyone,      // It concerns only the session itself.
  kByResolver,  // It reaches objects and privileges only through the statement's resolver.
};

// A statement that runs in the place of another.
struct Substitute {
  ast::StatementPtr statement;
  Parameters parameters;
};

template <typename Statement>
struct HandlerOf {
  Effect effect = Effect::kReads;
  std::function<Result(const Statement&, StatementRun&)> run;
  // Gives the result's columns, if any, and infers the parameters' types. It changes nothing. May
  // be empty for a statement with neither.
  std::function<std::optional<Fields>(const Statement&, StatementRun&)> describe;
  // Throws if the statement may not run in a BEGIN block, before anything is committed. May be
  // empty.
  std::function<void(const Statement&, StatementRun&)> check_in_block;
  // Set in place of `run` for a statement that only stands for another.
  std::function<Substitute(const Statement&, StatementRun&)> substitute;
  Access access = Access::kUndeclared;
};
using Handler = HandlerOf<ast::Statement>;

// Rows about objects, for SHOW and DESCRIBE.
struct Listing {
  Fields columns;
  std::function<std::vector<Row>(const Object&, StatementRun&)> rows;
};

// One CREATE ... CLONE.
struct Cloning {
  Version version = 0;                  // Of the rows to take.
  std::map<ObjectId, ObjectId> copies;  // Of all the objects that it clones, by the source's id.
  StatementRun& run;

  // The copy of an object if it has one, else the object itself.
  ObjectId Follow(ObjectId id) const { return copies.contains(id) ? copies.at(id) : id; }
};

// What the statements that all kinds share need to know of one kind. Any member may be empty.
struct KindHooks {
  // Stores an option of CREATE or ALTER ... SET in the object. Returns false if the kind has no
  // such option. Without it, options are refused. COMMENT never comes here.
  std::function<bool(const ast::Option&, Object&, StatementRun&)> set_option;
  // Takes an option that `set_option` knows out of the object's details.
  std::function<void(const std::string& name, Object&)> unset_option;
  // Checks and completes an object that CREATE or ALTER is about to store. `before` is null for a
  // new one.
  std::function<void(Object& object, const Object* before, CatalogEdit&, StatementRun&)> on_store;
  // Throws if DROP may not take the object. Otherwise gives those that go with it, locked.
  std::function<std::vector<ObjectPtr>(const Object&, bool cascades, StatementRun&)> before_drop;
  // Removes what the object has besides its catalog entry, once it can no longer be undropped.
  std::function<void(const Object&, CatalogEdit&)> on_drop;
  // Sees the catalog as a statement that drops or replaces the object leaves it, and may throw.
  std::function<void(const Object&, CatalogEdit&, StatementRun&)> after_drop;
  // Completes the copy, which has a new id, name and place. Returns false to leave it out.
  std::function<bool(const Object& source, Object& copy, const Cloning&)> on_clone;
  // ALTER ... SUSPEND or RESUME, under the object's exclusive lock.
  std::function<void(const Object&, bool suspend, StatementRun&)> set_suspended;
  // ALTER ... REFRESH.
  HandlerOf<ast::Alter> refresh;
  // The object's rows, in FROM.
  std::function<BoundQuery(const ObjectPtr&, Binding&, StatementRun&)> bind;
  // The same, for a plan that is kept. Without it, a statement that reads the object keeps none.
  std::function<BoundQuery(const ObjectPtr&, Binding&, RunInputs&)> bind_with_slots;
  // Set if DML consumes the object by reading it. The statement holds its write lock.
  std::function<void(const Object&, StatementRun&)> consume;
  // For GET_DDL: the object's CREATE statement under the given name, without a semicolon.
  std::function<std::string(const Object&, const std::string& name, const Catalog&)> ddl;
  // For GET_DDL: the texts among its details that `ddl` writes as strings, and that need escapes.
  std::function<std::vector<std::string*>(Object&)> string_literals;
  // Whether SHOW ... ROOT ONLY lists the object.
  std::function<bool(const Object&, const Catalog&)> is_root;
  // The word before the kind under which SHOW lists it, as in SHOW STORAGE INTEGRATIONS.
  std::function<std::string(const Object&)> category;
  Listing show;   // One row for each object.
  Listing terse;  // Without it, SHOW TERSE gives the columns of `show` that name the object.
  std::map<std::string, Listing> show_category;  // For those that differ from `show`.
  Listing describe;                              // Without it, DESCRIBE gives the row of SHOW.
};

// An `unset_option` for details in which each option has its own name for a tag.
template <typename Struct>
void UnsetTagged(const std::string& name, Object& object) {
  ResetTagged(name, object.Edit<Struct>());
}

// PostgreSQL's catalogs, as the statements that read them need them. See BindEnvironment.
struct SystemCatalogHooks {
  std::function<bool(const ast::ObjectName&)> has;
  std::function<BoundQuery(const ast::ObjectName&, Binding&, StatementRun&)> bind;
  std::function<int64_t(Flavor kind, Text name, const StatementRun&)> oid_of_name;
  std::function<std::string(Flavor kind, int64_t oid, const StatementRun&)> name_of_oid;
};

class Handlers {
 public:
  template <typename Statement>
  void Add(HandlerOf<Statement> typed, Access access = Access::kUndeclared) {
    by_type_[typeid(Statement)] = {typed.effect,
                                   Untyped(std::move(typed.run)),
                                   Untyped(std::move(typed.describe)),
                                   Untyped(std::move(typed.check_in_block)),
                                   Untyped(std::move(typed.substitute)),
                                   access};
  }
  // Throws 0A000 if there is none.
  const Handler& For(const ast::Statement& statement) const;

  const std::map<std::type_index, Handler>& statements() const { return by_type_; }

  // By lower-case name: the table functions of the registry, those of `bind_table_function`, and
  // the `live_views`.
  void Declare(const std::string& table_function, Access access) {
    access_by_name_[table_function] = access;
  }
  Access AccessOf(const std::string& table_function) const;

  KindHooks& Kind(ObjectKind kind) { return kinds_[kind]; }
  const KindHooks& Kind(ObjectKind kind) const;

  // Items of FROM that later layers bind. See BindEnvironment.
  template <typename Item>
  using Binder = std::function<BoundQuery(const Item&, Binding&, StatementRun&)>;
  Binder<ast::TableRef> bind_past;
  Binder<ast::StageRef> bind_stage;
  // By lower-case name: the table functions that need their arguments as they were written.
  std::map<std::string, Binder<ast::Call>> bind_table_function;
  void AddTableFunction(const std::string& name, Binder<ast::Call> bind, Access access) {
    bind_table_function[name] = std::move(bind);
    Declare(name, access);
  }
  // Runs the procedure, unless the statement is only being described, and gives its rows. Nothing
  // if the name is no procedure's.
  std::function<std::optional<BoundQuery>(const ast::Call&, Binding&, StatementRun&)>
      bind_table_procedure;
  SystemCatalogHooks system_catalog;
  // By name: the views of those catalogs whose rows a later layer makes, each time they are read.
  std::map<std::string, std::function<std::vector<Row>(const Fields&, StatementRun&)>> live_views;
  // The text of one staged file, for EXECUTE IMMEDIATE FROM.
  std::function<std::string(const ast::StageLocation&, StatementRun&)> read_staged_file;
  // The bytes of a file that a routine lists in IMPORTS. Any thread of the run may call it.
  std::function<std::string(const std::string& location, const Object& routine,
                            const StatementRun&)>
      read_import;
  std::shared_ptr<HandlerRunner> handler_runner;
  std::shared_ptr<const RemoteWarehouses> warehouses;
  std::shared_ptr<const OutsideTables> outside_tables;

 private:
  template <typename Returned, typename Statement>
  static std::function<Returned(const ast::Statement&, StatementRun&)> Untyped(
      std::function<Returned(const Statement&, StatementRun&)> typed) {
    if (!typed) return nullptr;
    return [typed = std::move(typed)](const ast::Statement& statement, StatementRun& run) {
      return typed(static_cast<const Statement&>(statement), run);
    };
  }

  std::map<std::type_index, Handler> by_type_;
  std::map<std::string, Access> access_by_name_;
  std::map<ObjectKind, KindHooks> kinds_;
};

// Throws 42501 if the session is checked and `what` has not declared its access.
void RequireDeclared(Access access, const Rights& rights, std::string_view what);

}  // namespace freshet
