#pragma once

#include "server/net/web.h"
#include "server/snowflake/query_log.h"

namespace freshet::snowflake {

// Tokens do not expire, but drivers want a figure.
inline constexpr int kValiditySeconds = 4 * 3600;

// Drivers try again after most other statuses, some without end. So all of these have status 200.
WebReply Success(const Json& data, const Json& code = {});
WebReply Failure(const Refusal& refusal, const std::string& query_id = "");

// For a login.
WebReply AnswerOpened(const std::string& token, const SessionState& state);

Refusal UnknownQuery();
// Its result or its error. If it has not ended in time, where to ask again.
WebReply AnswerQuery(const Query& query, std::chrono::seconds patience, const WebRequest& request);
// For a query that the client does not wait for.
WebReply AnswerStarted(const Query& query);
// Whether it runs, has succeeded or has failed. `query` may be null.
WebReply AnswerStatus(const Query* query);
// One chunk after the first. `query` may be null.
WebReply AnswerChunk(const Query* query, size_t chunk);

}  // namespace freshet::snowflake
