#include "server/snowflake/driver_answers.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "server/snowflake/arrow_rows.h"
#include "server/snowflake/columns.h"
#include "server/snowflake/json_rows.h"
#include "server/snowflake/transfers.h"
#include "types/strings.h"

namespace freshet::snowflake {
namespace {

constexpr const char* kStillRunning = "333333";
constexpr const char* kRunningDetached = "333334";

WebReply AskAgain(const Query& query, const char* code) {
  return Success(Json::Object({{"queryId", query.id()},
                               {"getResultUrl", Concat("/queries/", query.id(), "/result")}}),
                 code);
}

std::string EncodeChunk(const Outcome& outcome, size_t chunk) {
  const SpooledResult& result = *outcome.rows;
  const Batch rows = result.Read(chunk);
  if (!outcome.is_arrow) return RowsAsJson(rows, result.zone(), Booleans::kDigits);
  return rows.size == 0 ? "" : RowsAsArrow(rows, result.columns(), result.is_wide(), result.zone());
}

void AddRows(const Query& query, const Outcome& outcome, const std::string& origin, Json& data) {
  const SpooledResult& result = *outcome.rows;
  data.Add({{"rowtype", DescribeColumns(result.columns())},
            {"total", result.row_count()},
            {"returned", result.row_count()},
            {"queryResultFormat", outcome.is_arrow ? "arrow" : "json"}});
  const std::string first = EncodeChunk(outcome, 0);
  if (outcome.is_arrow) {
    data.Add({{"rowsetBase64", Json::Verbatim(Quoted(absl::Base64Escape(first)))}});
  } else {
    data.Add({{"rowset", Json::Verbatim(Concat("[", first, "]"))}});
  }
  std::vector<Json> chunks;
  for (size_t i = 1; i < result.chunks().size(); ++i) {
    const SpooledResult::Chunk& chunk = result.chunks()[i];
    chunks.push_back(
        Json::Object({{"url", Concat(origin, "/results/", query.id(), "/", query.secret(), "/", i)},
                      {"rowCount", chunk.rows},
                      {"uncompressedSize", chunk.bytes},
                      {"compressedSize", chunk.piece.bytes}}));
  }
  if (chunks.empty()) return;
  // Without headers of its own, a driver sends those of S3's encryption.
  data.Add({{"chunks", Json::Array(chunks)},
            {"chunkHeaders", Json::Object({{"Cache-Control", "no-store"}})}});
}

void AddParts(const std::vector<Outcome::Part>& parts, Json& data) {
  std::vector<std::string> ids;
  std::vector<int> types;
  for (const Outcome::Part& part : parts) {
    ids.push_back(part.query_id);
    types.push_back(static_cast<int>(part.type));
  }
  data.Add({{"resultIds", absl::StrJoin(ids, ",")}, {"resultTypes", absl::StrJoin(types, ",")}});
}

}  // namespace

WebReply Success(const Json& data, const Json& code) {
  return WebReply::OfJson(
      Json::Object({{"success", true}, {"code", code}, {"message", Json()}, {"data", data}}));
}

WebReply Failure(const Refusal& refusal, const std::string& query_id) {
  const Json data = Json::Object(
      {{"queryId", query_id}, {"sqlState", refusal.state}, {"errorCode", refusal.code}});
  return WebReply::OfJson(Json::Object(
      {{"success", false}, {"code", refusal.code}, {"message", refusal.message}, {"data", data}}));
}

WebReply AnswerOpened(const std::string& token, const SessionState& state) {
  return Success(Json::Object({{"token", token},
                               {"masterToken", token},
                               {"validityInSeconds", kValiditySeconds},
                               {"masterValidityInSeconds", kValiditySeconds},
                               {"sessionId", state.id},
                               {"serverVersion", "9.0.0"},
                               {"parameters", state.parameters},
                               {"sessionInfo", Json::Object({{"databaseName", state.database},
                                                             {"schemaName", state.schema},
                                                             {"warehouseName", state.warehouse},
                                                             {"roleName", state.role}})}}));
}

Refusal UnknownQuery() {
  return {"000709", "02000", "Statement not found, or its result is no longer kept."};
}

WebReply AnswerStarted(const Query& query) { return AskAgain(query, kRunningDetached); }

WebReply AnswerQuery(const Query& query, std::chrono::seconds patience, const WebRequest& request) {
  const Outcome* outcome = query.Await(patience);
  if (outcome == nullptr) return AskAgain(query, kStillRunning);
  if (outcome->error) return Failure(*outcome->error, query.id());
  Json data = Json::Object({{"queryId", query.id()},
                            {"statementTypeId", static_cast<int>(outcome->type)},
                            {"version", 1},
                            {"numberOfBinds", outcome->parameter_count},
                            {"arrayBindSupported", outcome->takes_lists},
                            {"parameters", outcome->session.parameters},
                            {"finalDatabaseName", outcome->session.database},
                            {"finalSchemaName", outcome->session.schema},
                            {"finalWarehouseName", outcome->session.warehouse},
                            {"finalRoleName", outcome->session.role}});
  AddRows(query, *outcome, request.Origin(), data);
  if (const std::optional<ChangedRows>& changed = outcome->changed) {
    data.Add({{"stats", Json::Object({{"numRowsInserted", changed->inserted.value_or(0)},
                                      {"numRowsUpdated", changed->updated.value_or(0)},
                                      {"numRowsDeleted", changed->deleted.value_or(0)}})}});
  }
  if (!outcome->parts.empty()) AddParts(outcome->parts, data);
  if (outcome->transfer) outcome->transfer->AddInstructions(request.Origin(), data);
  return Success(data);
}

WebReply AnswerStatus(const Query* query) {
  if (query == nullptr) return Success(Json::Object({{"queries", Json::Array({})}}));
  const Outcome* outcome = query->Await();
  Json status = Json::Object({{"id", query->id()}});
  Json data = Json::Object({});
  if (outcome != nullptr && outcome->error) {
    status.Add({{"status", "FAILED_WITH_ERROR"},
                {"errorCode", outcome->error->code},
                {"errorMessage", outcome->error->message}});
    data.Add({{"sqlState", outcome->error->state}});
  } else {
    status.Add({{"status", outcome == nullptr ? "RUNNING" : "SUCCESS"}});
  }
  data.Add({{"queries", Json::Array({status})}});
  return Success(data);
}

WebReply AnswerChunk(const Query* query, size_t chunk) {
  const Outcome* outcome = query != nullptr ? query->Await() : nullptr;
  if (outcome == nullptr || outcome->error || chunk >= outcome->rows->chunks().size()) {
    return {404, "there is no such chunk, or its result is no longer kept\n"};
  }
  return {200, EncodeChunk(*outcome, chunk), "application/octet-stream"};
}

}  // namespace freshet::snowflake
