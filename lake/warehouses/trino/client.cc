#include "lake/warehouses/trino/client.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "lake/warehouses/trino/values.h"
#include "loading/files/http_transfer.h"
#include "types/json.h"
#include "types/strings.h"
#include "types/utf8.h"

namespace freshet::trino {
namespace {

constexpr SqlState kLoginRefused{"28000"};
constexpr Text kStatementPath = "/v1/statement";
constexpr int kMostTries = 5;
constexpr std::chrono::milliseconds kFirstPause{100};
constexpr int64_t kSecondsToCancel = 2;
constexpr size_t kLongestMessage = 500;
constexpr size_t kLongestQueryId = 100;

// Trino's names for what a local run may meet too.
SqlState StateOfError(Text name) {
  if (name == "DIVISION_BY_ZERO") return SqlState::kDivisionByZero;
  if (name == "NUMERIC_VALUE_OUT_OF_RANGE") return SqlState::kNumericOutOfRange;
  if (name == "INVALID_CAST_ARGUMENT" || name == "INVALID_FUNCTION_ARGUMENT") {
    return SqlState::kInvalidParameter;
  }
  return kEngineFailed;
}

Text TextIn(Variant object, Text key) {
  const Variant value = object.Find(key);
  return value.kind() == VariantKind::kString ? value.string() : "";
}

SqlError ErrorOf(Variant error) {
  const Text whole = TextIn(error, "message");
  const Text message = FirstCharacters(whole.substr(0, whole.find('\n')), kLongestMessage);
  for (const SqlState state :
       {SqlState::kFeatureNotSupported, SqlState::kCardinalityViolation, SqlState::kStringTooLong,
        SqlState::kNumericOutOfRange, SqlState::kDatetimeOverflow, SqlState::kDivisionByZero,
        SqlState::kInvalidText}) {
    const std::string mark = Concat(kFailureMark, state.code, " ");
    if (message.starts_with(mark)) return {state, std::string(message.substr(mark.size()))};
  }
  return {StateOfError(TextIn(error, "errorName")), Concat("the query failed on Trino: ", message)};
}

SqlError StrangeAnswer(const EngineAddress& address) {
  return {SqlState::kProtocolViolation,
          Concat("the answer of ", address.endpoint, " is not one of Trino's")};
}

class Statement {
 public:
  Statement(const EngineAddress& address, const EngineWait& wait)
      : address_(address), wait_(wait) {}

  void Run(const std::string& sql) {
    HttpRequest request = RequestOf("POST", kStatementPath);
    request.text = sql;
    // The catalog takes one commit for each table, and nothing would read the statistics.
    request.headers.push_back(Concat("X-Trino-Session: ", address_.catalog,
                                     ".collect_extended_statistics_on_write=false"));
    request.headers.emplace_back("Content-Type: text/plain; charset=utf-8");
    try {
      Read(Send(request));
      while (!next_path_.empty()) Read(Send(RequestOf("GET", next_path_)));
    } catch (...) {
      Cancel();
      throw;
    }
  }

 private:
  HttpRequest RequestOf(const char* method, Text path) const {
    HttpRequest request{
        .method = method,
        .url = Concat(address_.endpoint, path),
        .headers = {"X-Trino-User: " + address_.user, "X-Trino-Source: freshet",
                    "X-Trino-Time-Zone: UTC", "X-Trino-Language: en-US", "Expect:"}};
    if (!address_.password.empty()) {
      request.headers.push_back("Authorization: Basic " +
                                absl::Base64Escape(Concat(address_.user, ":", address_.password)));
    }
    return request;
  }

  // Any request may be repeated: Trino starts a statement only when its first `nextUri` is read.
  std::string Send(const HttpRequest& request) const {
    for (int tries = 1;; ++tries) {
      HttpTransfer transfer(request, wait_.check_canceled);
      std::string body = transfer.ReadRest();
      const int status = transfer.status();
      const bool broke_off = !transfer.failure().empty();
      if (!broke_off && status == 200) return body;
      if (status == 401 || status == 403) {
        throw SqlError(kLoginRefused, Concat(address_.endpoint, " refused the warehouse's login"));
      }
      const bool may_pass = broke_off ? transfer.failure_may_pass()
                                      : status == 429 || (status >= 502 && status <= 504);
      if (!may_pass || tries == kMostTries) {
        throw SqlError(SqlState::kIoError,
                       Concat("could not reach Trino at ", address_.endpoint, ": ",
                              broke_off ? transfer.failure() : Concat("HTTP status ", status)));
      }
      for (int pauses = 0; pauses < tries * tries; ++pauses) {
        std::this_thread::sleep_for(kFirstPause);
        wait_.check_canceled();
      }
    }
  }

  void Read(const std::string& body) {
    JsonParser parser;
    const JsonResult parsed = parser.Parse(body);
    if (parsed.status != JsonResult::Status::kOk || !IsValidUtf8(body))
      throw StrangeAnswer(address_);
    const Variant answer = parsed.value;
    const Text id = TextIn(answer, "id");
    if (id.empty() || id.size() > kLongestQueryId) throw StrangeAnswer(address_);
    if (next_path_.empty() && wait_.note_query_id) wait_.note_query_id(std::string(id));
    next_path_ = PathOf(TextIn(answer, "nextUri"));
    if (const Variant error = answer.Find("error"); error.is_object()) throw ErrorOf(error);
    if (next_path_.empty() && TextIn(answer.Find("stats"), "state") != "FINISHED") {
      throw StrangeAnswer(address_);
    }
  }

  std::string PathOf(Text uri) const {
    if (uri.empty()) return "";
    const size_t start = uri.find(Concat(kStatementPath, "/"));
    if (start == Text::npos || !std::ranges::all_of(uri, absl::ascii_isgraph) ||
        uri.find("..", start) != Text::npos) {
      throw StrangeAnswer(address_);
    }
    return std::string(uri.substr(start));
  }

  // If this does not arrive, Trino drops the query once nobody has asked after it for a while.
  void Cancel() const {
    if (next_path_.empty()) return;
    HttpRequest request = RequestOf("DELETE", next_path_);
    request.timeout_seconds = kSecondsToCancel;
    HttpTransfer(request, [] {}).ReadRest();
  }

  const EngineAddress& address_;
  const EngineWait& wait_;
  std::string next_path_;  // Empty unless the statement is under way.
};

}  // namespace

void RunStatement(const EngineAddress& address, const std::string& sql, const EngineWait& wait) {
  Statement(address, wait).Run(sql);
}

}  // namespace freshet::trino
