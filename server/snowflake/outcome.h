#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/snowflake/errors.h"
#include "server/snowflake/spooled_result.h"
#include "types/json_text.h"

namespace freshet {
class Session;
}

namespace freshet::snowflake {

// Its `statementTypeId`, by which a driver knows how to read the result.
enum class StatementType : uint16_t {
  kQuery = 0x1000,
  kInsert = 0x3100,
  kUpdate = 0x3200,
  kDelete = 0x3300,
  kMerge = 0x3400,
  kMultiInsert = 0x3500,
  kCopyIn = 0x3600,
  kCopyOut = 0x3700,
  kAlterSession = 0x4100,
  kUse = 0x4300,
  kShow = 0x4400,
  kDescribe = 0x4500,
  kList = 0x4701,
  kTransaction = 0x5000,
  kDdl = 0x6000,
  kGet = 0x7101,
  kPut = 0x7102,
  kRemove = 0x7103,
  kSeveral = 0xA000,
};

// One that runs others counts as a query, until its result says more.
StatementType TypeOf(const ast::Statement& statement);
StatementType TypeOf(const ast::Statement& statement, const Result& result);

// What a driver is told of its session, at the login and after each statement.
struct SessionState {
  static SessionState Of(const Session& session);

  int64_t id = 0;
  std::optional<std::string> database;
  std::optional<std::string> schema;
  std::optional<std::string> warehouse;
  std::string role;
  Json parameters;
};

struct Transfer;

// How a request ended.
struct Outcome {
  struct Part {
    std::string query_id;
    StatementType type;
  };

  std::optional<Refusal> error;  // With one, the rest is unset.
  StatementType type = StatementType::kQuery;
  SpooledPtr rows;
  bool is_arrow = false;
  std::optional<ChangedRows> changed;
  size_t parameter_count = 0;
  bool takes_lists = false;
  std::shared_ptr<const Transfer> transfer;  // Of PUT and GET.
  std::vector<Part> parts;                   // Of several statements.
  SessionState session;
};

}  // namespace freshet::snowflake
