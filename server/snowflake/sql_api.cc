#include "server/snowflake/sql_api.h"

#include "server/snowflake/columns.h"
#include "server/snowflake/json_rows.h"
#include "session/engine.h"
#include "types/strings.h"

namespace freshet::snowflake {
namespace {

constexpr const char* kNoSuchStatement = "000709";

LoginRequest CredentialsOf(const WebRequest& request) {
  constexpr std::string_view kScheme = "bearer ";
  if (!ToLower(request.authorization).starts_with(kScheme)) {
    throw Refusal(kWrongPassword, "08004", "The request needs the header Authorization: Bearer.");
  }
  return {.password = request.authorization.substr(kScheme.size()),
          .authenticator = "OAUTH",
          .application = "SQL API",
          .address = request.client_address};
}

Json HeadOf(const Query& query, const char* code, const char* message) {
  return Json::Object({{"code", code},
                       {"sqlState", "00000"},
                       {"message", message},
                       {"statementHandle", query.id()},
                       {"statementStatusUrl", "/api/v2/statements/" + query.id()}});
}

Json MetadataOf(const SpooledResult& result) {
  std::vector<Json> partitions;
  for (const SpooledResult::Chunk& chunk : result.chunks()) {
    partitions.push_back(
        Json::Object({{"rowCount", chunk.rows}, {"uncompressedSize", chunk.bytes}}));
  }
  return Json::Object({{"numRows", result.row_count()},
                       {"format", "jsonv2"},
                       {"rowType", DescribeColumns(result.columns())},
                       {"partitionInfo", Json::Array(partitions)}});
}

WebReply AnswerRunning(const Query& query) {
  return WebReply::OfJson(HeadOf(query, "333334", "Asynchronous execution in progress."), 202);
}

WebReply AnswerPartition(const Query& query, std::chrono::seconds patience, size_t partition) {
  const Outcome* outcome = query.Await(patience);
  if (outcome == nullptr) return AnswerRunning(query);
  if (outcome->error) return SqlApi::Failure(*outcome->error, query.id());
  const SpooledResult& result = *outcome->rows;
  if (partition >= result.chunks().size()) {
    throw Refusal(kNoSuchStatement, "02000", "The result has no such partition.");
  }
  const std::string rows = RowsAsJson(result.Read(partition), result.zone(), Booleans::kWords);
  Json answer = HeadOf(query, "090001", "Statement executed successfully.");
  answer.Add({{"resultSetMetaData", MetadataOf(result)},
              {"data", Json::Verbatim(Concat("[", rows, "]"))}});
  std::vector<Json> handles;
  for (const Outcome::Part& part : outcome->parts) handles.emplace_back(part.query_id);
  if (!handles.empty()) answer.Add({{"statementHandles", Json::Array(handles)}});
  return WebReply::OfJson(std::move(answer));
}

int HttpStatusOf(const Refusal& refusal) {
  if (refusal.code == kWrongPassword) return 401;
  if (refusal.code == kNoSuchStatement) return 404;
  if (refusal.code == kTimedOut) return 408;
  if (refusal.state == "53300") return 429;
  return refusal.state == SqlState::kProtocolViolation.code ? 400 : 422;
}

}  // namespace

WebReply SqlApi::Failure(const Refusal& refusal, const std::string& handle) {
  return WebReply::OfJson(Json::Object({{"code", refusal.code},
                                        {"sqlState", refusal.state},
                                        {"message", refusal.message},
                                        {"statementHandle", handle}}),
                          HttpStatusOf(refusal));
}

WebReply SqlApi::Answer(Call call) {
  const WebRequest& request = call.request;
  const LoginRequest login = CredentialsOf(request);
  const ObjectPtr user = sessions_.Authenticate(login);
  if (call.Is("POST /api/v2/statements") || call.Is("POST /api/v2/statements/")) {
    const QueryPtr query = Submit(*user, login, request);
    if (request.Parameter("async") == "true") return AnswerRunning(*query);
    return AnswerPartition(*query, kPatience, 0);
  }
  const bool cancels = call.Is("POST /api/v2/statements/*/cancel");
  const QueryPtr query = cancels || call.Is("GET /api/v2/statements/*")
                             ? sessions_.queries().Find(call.parts[0], user->id)
                             : nullptr;
  if (!query) throw Refusal(kNoSuchStatement, "02000", "Statement not found.");
  if (cancels) {
    if (query->cancel) query->cancel();
    return WebReply::OfJson(HeadOf(*query, "000604", "SQL execution canceled"));
  }
  const std::string partition = request.Parameter("partition");
  return AnswerPartition(*query, {}, partition.empty() ? 0 : NumberIn(partition));
}

QueryPtr SqlApi::Submit(const Object& user, LoginRequest login, const WebRequest& request) {
  const JsonBody body(request, kMostRequestBytes);
  StatementRequest statement = ReadApiStatement(body.root());
  ReadApiContext(body.root(), login);
  std::string request_id = request.Parameter("requestId");
  if (!request_id.empty()) request_id = Concat(user.id, ":", request_id);

  const std::lock_guard lock(mutex_);
  if (QueryPtr earlier = request_ids_.Find(request_id)) return earlier;
  const ConversationPtr conversation = sessions_.Open(user, login).conversation;
  QueryPtr query = conversation->Submit(std::move(statement), "");
  conversation->CloseAfterwards();
  request_ids_.Note(request_id, query);
  return query;
}

}  // namespace freshet::snowflake
