#include "server/snowflake/requests.h"

#include "loading/files/compression.h"
#include "server/snowflake/bindings.h"
#include "types/json.h"
#include "types/strings.h"
#include "types/time_zone.h"
#include "types/utf8.h"

namespace freshet::snowflake {
namespace {

SqlError TooLarge(size_t most_bytes) {
  return {SqlState::kLimitExceeded,
          Concat("a request may have at most ", most_bytes >> 20, " MiB, packed or unpacked")};
}

std::string Unpacked(const WebRequest& request, size_t most_bytes) {
  std::optional<std::string> body = request.ReadBody(most_bytes);
  if (!body) throw TooLarge(most_bytes);
  const std::string encoding = ToLower(request.Header("content-encoding"));
  if (encoding.empty() || encoding == "identity") return *std::move(body);
  if (encoding != "gzip") throw Unsupported("a Content-Encoding other than gzip");
  body = Joined(Decompress(OnePiece(*std::move(body)), Compression::kGzip), most_bytes);
  if (!body) throw TooLarge(most_bytes);
  return *std::move(body);
}

bool IsTrueIn(Variant object, Text key) { return EqualsIgnoreCase(TextIn(object, key), "true"); }

ParameterTexts ReadParameters(Variant object) {
  ParameterTexts parameters;
  for (size_t i = 0; object.is_object() && i < object.size(); ++i) {
    const Variant value = object.value(i);
    if (value.is_null() || value.is_container()) continue;
    parameters[ToLower(object.key(i))] = TextIn(object, object.key(i));
  }
  return parameters;
}

StatementRequest ReadStatement(Variant body, Text sql_key) {
  if (body.Find(sql_key).kind() != VariantKind::kString) {
    throw SqlError(SqlState::kProtocolViolation, Concat("the request has no ", Quoted(sql_key)));
  }
  if (!TextIn(body, "bindStage").empty()) {
    throw Unsupported("binding values through a stage")
        .Hint("Leave CLIENT_STAGE_ARRAY_BINDING_THRESHOLD as the server sets it.");
  }
  StatementRequest statement{.sql = TextIn(body, sql_key),
                             .parameters = ReadParameters(body.Find("parameters"))};
  ReadBindings(body.Find("bindings"), statement);
  return statement;
}

std::string NameInQuery(const WebRequest& request, std::string_view parameter) {
  std::string name = request.Parameter(parameter);
  if (IsValidUtf8(name)) return name;
  throw SqlError(SqlState::kInvalidEncoding, Concat(parameter, " is not valid UTF-8"));
}

}  // namespace

JsonBody::JsonBody(const WebRequest& request, size_t most_bytes) {
  const std::string text = Unpacked(request, most_bytes);
  if (!IsValidUtf8(text)) throw SqlError(SqlState::kInvalidEncoding, "the request is not UTF-8");
  JsonParser parser({.allow_duplicate_keys = true});
  const JsonResult parsed = parser.Parse(text);
  if (parsed.status != JsonResult::Status::kOk || !parsed.value.is_object()) {
    throw SqlError(SqlState::kProtocolViolation, "the request's body is not a JSON object")
        .Detail(parsed.error);
  }
  bytes_ = parsed.value.bytes();
}

std::string TextIn(Variant object, Text key) {
  const Variant value = object.Find(key);
  if (value.is_container()) {
    throw SqlError(SqlState::kProtocolViolation, Concat(Quoted(key), " must be a string"));
  }
  std::string text;
  if (!value.is_hole() && !value.is_null()) AppendVariantText(value, TimeZone(), text);
  if (text.find('\0') == std::string::npos) return text;
  throw SqlError(SqlState::kInvalidEncoding, Concat(Quoted(key), " holds a NUL character"));
}

LoginRequest ReadDriverLogin(const WebRequest& request) {
  const JsonBody body(request, kMostLoginBytes);
  const Variant data = body.root().Find("data");
  const std::string password = TextIn(data, "PASSWORD");
  return {.user = TextIn(data, "LOGIN_NAME"),
          .password = password.empty() ? TextIn(data, "TOKEN") : password,
          .authenticator = ToUpper(TextIn(data, "AUTHENTICATOR")),
          .application = TextIn(data, "CLIENT_APP_ID"),
          .database = NameInQuery(request, "databaseName"),
          .schema = NameInQuery(request, "schemaName"),
          .warehouse = NameInQuery(request, "warehouse"),
          .role = NameInQuery(request, "roleName"),
          .parameters = ReadParameters(data.Find("SESSION_PARAMETERS")),
          .address = request.client_address};
}

StatementRequest ReadDriverStatement(const WebRequest& request) {
  const JsonBody body(request, kMostRequestBytes);
  StatementRequest statement = ReadStatement(body.root(), "sqlText");
  statement.describes_only = IsTrueIn(body.root(), "describeOnly");
  statement.is_async = IsTrueIn(body.root(), "asyncExec");
  statement.takes_files = !statement.is_async;
  return statement;
}

StatementRequest ReadApiStatement(Variant body) {
  StatementRequest statement = ReadStatement(body, "statement");
  if (const std::string seconds = TextIn(body, "timeout"); !seconds.empty()) {
    statement.parameters["statement_timeout_in_seconds"] = seconds;
  }
  return statement;
}

void ReadApiContext(Variant body, LoginRequest& login) {
  login.database = TextIn(body, "database");
  login.schema = TextIn(body, "schema");
  login.warehouse = TextIn(body, "warehouse");
  login.role = TextIn(body, "role");
}

}  // namespace freshet::snowflake
