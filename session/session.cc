#include "session/session.h"

#include <memory>
#include <utility>

#include "session/engine.h"
#include "session/statement_run.h"
#include "types/log.h"
#include "types/strings.h"
#include "types/value_text.h"

namespace freshet {
namespace {

// Keeps the statement's state alive while its rows are read.
Generator<Batch> RowsOf(std::unique_ptr<StatementRun> owned_run, Generator<Batch> owned_rows) {
  // As locals, these are destroyed in the right order, and as soon as the rows end.
  const std::unique_ptr<StatementRun> run = std::move(owned_run);
  {
    Generator<Batch> rows = std::move(owned_rows);
    while (std::optional<Batch> batch = rows.Next()) co_yield std::move(*batch);
  }
  run->Finish();
}

}  // namespace

ast::TransactionMode DefaultMode(const Settings& settings) {
  using Isolation = ast::TransactionMode::Isolation;
  const bool repeats = settings.Get("default_transaction_isolation") == "repeatable read";
  return {repeats ? Isolation::kRepeatableRead : Isolation::kReadCommitted,
          settings.IsOn("default_transaction_read_only")};
}

Session::Session(Engine& engine, Client& client)
    : engine_(engine),
      client_(client),
      id_(engine.NewSessionId()),
      database_(kDefaultDatabase),
      block_(engine.store()) {}

Session::~Session() {
  try {
    block_.RollBack();
    engine_.DropTemporaryObjects(id_);
  } catch (...) {
    LogWarning("could not drop temporary objects: " + CurrentError().message());
  }
}

ParsedScript Session::Parse(std::string_view text, bool has_parameters) {
  ParseOptions options = settings_.parse_options();
  options.has_parameters = has_parameters;
  ParsedScript script = ParseScript(text, options);
  if (script.backslash_warning && settings_.dialect() == Dialect::kSnowflake) {
    NotifyOnce("backslash", Severity::kWarning, *script.backslash_warning);
  }
  return script;
}

std::optional<Fields> Session::Describe(const ast::Statement& statement, Parameters& parameters) {
  if (const ast::StatementPtr resolved = ResolveNames(statement)) {
    return Describe(*resolved, parameters);
  }
  const Handler& handler = engine_.handlers().For(statement);
  Admit(statement, handler.effect == Effect::kControls ? Effect::kControls : Effect::kReads);
  std::optional<Fields> columns;
  if (handler.describe) {
    StatementRun run(*this, block_.ForStatement(), parameters);
    columns = handler.describe(statement, run);
    parameters = run.parameters();
  }
  for (std::optional<Type>& type : parameters.types) type = type.value_or(TypeId::kText);
  return columns;
}

Result Session::Execute(const ast::Statement& statement, Parameters parameters) {
  if (const ast::StatementPtr resolved = ResolveNames(statement)) {
    return Execute(*resolved, std::move(parameters));
  }
  const Handler& handler = engine_.handlers().For(statement);
  if (handler.check_in_block && block_.status() == TransactionStatus::kInBlock) {
    StatementRun check(*this, block_.ForStatement());
    handler.check_in_block(statement, check);
  }
  Admit(statement, handler.effect);
  auto run = std::make_unique<StatementRun>(*this, block_.ForStatement(), std::move(parameters));
  const int64_t number = results_.TakeNumber();
  Result result = results_.Keep(number, handler.run(statement, *run));
  if (handler.effect == Effect::kDefines) {
    block_.CommitWork();
    block_.Renew();
  }
  if (result.columns) {
    result.rows = RowsOf(std::move(run), std::move(result.rows));
  } else {
    run->Finish();
  }
  return result;
}

ast::StatementPtr Session::ResolveNames(const ast::Statement& statement) const {
  const auto* named = dynamic_cast<const ast::NamedByVariable*>(&statement);
  if (named == nullptr) return nullptr;
  const auto text_of = [this](const std::string& name) {
    return ValueToText(Variable(name), settings_.time_zone());
  };
  return ResolveVariableNames(*named, text_of, settings_.parse_options());
}

const Value& Session::Variable(const std::string& name) const {
  const auto found = variables_.find(ToLower(name));
  if (found != variables_.end()) return found->second;
  throw SqlError(SqlState::kUndefinedObject,
                 Concat("session variable ", Quoted("$" + name), " does not exist"));
}

void Session::Admit(const ast::Statement& statement, Effect effect) {
  if (effect == Effect::kControls) return;
  if (block_.status() == TransactionStatus::kFailed) {
    throw SqlError(
        SqlState::kFailedTransaction,
        "current transaction is aborted, commands ignored until end of transaction block");
  }
  if (effect == Effect::kReads) return;
  const bool is_idle = block_.status() == TransactionStatus::kIdle;
  if (is_idle ? settings_.IsOn("default_transaction_read_only") : block_.is_read_only()) {
    throw SqlError(SqlState::kReadOnlyTransaction, "cannot write in a read-only transaction")
        .At(statement.offset);
  }
  if (effect == Effect::kDefines) {
    block_.CommitWork();
  } else if (is_idle && !settings_.IsParameterTrue("autocommit")) {
    block_.Begin(DefaultMode(settings_));
  }
}

void Session::EndRequest() {
  if (block_.status() == TransactionStatus::kIdle) block_.Commit();
}

void Session::CheckCanceled() const {
  if (is_terminated_) throw SqlError(kAdminShutdown, "the session is being closed");
  if (is_canceled_) throw SqlError(SqlState::kCanceled, "canceling statement due to user request");
}

void Session::UseDatabase(const std::string& name) {
  const ast::ObjectName wanted{{{.text = name, .quoted = true}}};
  database_ = engine_.catalogs().Latest()->Get(ObjectKind::kDatabase, wanted, {})->name;
}

void Session::Use(const Object& object, const Catalog& catalog) {
  const std::vector<std::string> path = catalog.PathOf(object);
  database_ = path[0];
  const bool is_default = path.size() == 1 || path[1] == kDefaultSchema;
  settings_.Set("search_path",
                is_default ? kDefaultSchema : Concat(SqlName(path[1]), ", ", kDefaultSchema));
}

std::string Session::Setting(std::string_view name) const {
  const bool is_idle = block_.status() == TransactionStatus::kIdle;
  if (EqualsIgnoreCase(name, "transaction_isolation")) {
    if (is_idle) return settings_.Get("default_transaction_isolation");
    return block_.is_repeatable_read() ? "repeatable read" : "read committed";
  }
  if (EqualsIgnoreCase(name, "transaction_read_only")) {
    if (is_idle) return settings_.Get("default_transaction_read_only");
    return block_.is_read_only() ? "on" : "off";
  }
  return settings_.Get(name);
}

void Session::ChangeSetting(const std::string& name, const std::optional<std::string>& value,
                            bool is_local) {
  const std::string previous = settings_.Get(name);
  settings_.Set(name, value);
  if (is_local) block_.AtEnd([this, name, previous] { settings_.Set(name, previous); });
}

NameScope Session::scope() const { return {database_, settings_.search_path(), id_}; }

void Session::NotifyOnce(const std::string& key, Severity severity, const SqlError& message) {
  if (notified_.insert(key).second) client_.Notify(severity, message);
}

}  // namespace freshet
