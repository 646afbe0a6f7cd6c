// A libFuzzer target for each parser of our own. FUZZ_TARGET names the one to run. Any input may be
// refused, but only with a SqlError, and never with XX000.
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <map>

#include "functions/scalar/number_format.h"
#include "loading/formats/record_reader.h"
#include "loading/parquet/file_reader.h"
#include "parser/parser.h"
#include "parser/routines.h"
#include "parser/script_splitter.h"
#include "pipeline/tasks/cron.h"
#include "server/postgres/copy/client_copy.h"
#include "server/postgres/wire/connection.h"
#include "server/snowflake/arrow_rows.h"
#include "server/snowflake/json_rows.h"
#include "server/snowflake/requests.h"
#include "session/engine.h"
#include "statements/register.h"
#include "tests/fuzz/checks.h"
#include "tests/fuzz/iceberg_targets.h"
#include "types/datetime_format.h"
#include "types/json.h"
#include "types/strings.h"
#include "types/utf8.h"
#include "types/value_text.h"

namespace freshet {
namespace {

// Takes the first byte, whose bits choose options.
uint8_t TakeChoices(Text& input) {
  return input.empty() ? 0 : std::exchange(input, input.substr(1)).front();
}

void FuzzSql(Text input) {
  const uint8_t choices = TakeChoices(input);
  if (!IsValidUtf8(input)) return;
  const ParseOptions options{(choices & 1) != 0, (choices & 2) != 0, (choices & 4) != 0};
  MayRefuse([&] { ParseScript(input, options); });
}

void FuzzScripting(Text input) {
  if (!IsValidUtf8(input)) return;
  MayRefuse([&] { ParseProcedureBody(input, {}); });
  NeedsSplitting(input, {});
  ForEachStatement(
      input, [] { return ParseOptions(); }, [](const ScriptPart&) {});
}

void FuzzCron(Text input) {
  const std::optional<Cron> cron = Cron::Parse(input);
  if (!cron) return;
  const Micros now = 1'900'000'000 * kSecond;
  if (const std::optional<Micros> next = cron->FirstAfter(now)) {
    Require(*next > now && cron->LastIn(now, *next) == next, "the next moment is also the last");
    Require(cron->LongestGap(now) > 0, "a schedule that fires has a gap");
  }
}

// A format, a line break, and a text.
void FuzzFormats(Text input) {
  const Dialect dialect = TakeChoices(input) % 2 == 0 ? Dialect::kSnowflake : Dialect::kPostgres;
  const Text format = input.substr(0, input.find('\n'));
  const Text text = input.substr(std::min(format.size() + 1, input.size()));
  for (const Type type : {Type(TypeId::kDate), Type(TypeId::kTime), Type(TypeId::kTimestampTz),
                          Type(TypeId::kInterval), Type(TypeId::kFloat), Type::Number(30, 9)}) {
    MayRefuse([&] { ValueToText(ParseValue(text, type, TimeZone()), TimeZone()); });
  }
  MayRefuse([&] {
    const DateTimeFormat dates(format, dialect);
    std::string written;
    dates.Append(dates.Parse(text).value_or(Moment()), written);
  });
  MayRefuse([&] {
    const NumberFormat numbers(format, dialect);
    numbers.ToPlainText(text);
    numbers.ToPlainText(numbers.Format({-1234567, 3}));
  });
}

Pieces InPieces(Text bytes, size_t size) {
  for (size_t at = 0; at < bytes.size(); at += size) co_yield std::string(bytes.substr(at, size));
}

// All that a reader made of the bytes, as text.
std::string ReadAll(Text bytes, const FileFormat& format, size_t piece_bytes) {
  std::string seen;
  const RecordLayout layout;
  try {
    const RecordReaderPtr reader = OpenReader(InPieces(bytes, piece_bytes), format, layout);
    for (bool is_last = false; !is_last;) {
      const Records records = reader->Next();
      is_last = records.is_last;
      for (const RecordFault& fault : records.faults) fault.In("file");
      for (size_t row = 0; row < records.fields.size; ++row) {
        for (const Value& value : records.fields.GetRow(row)) {
          seen += ValueToText(value, TimeZone()) + "|";
        }
      }
    }
    return seen;
  } catch (const SqlError& error) {
    Require(error.state() != SqlState::kInternal, error.message());
    return "refused";
  }
}

void ReadCutAnywhere(Text bytes, const FileFormat& format) {
  Require(ReadAll(bytes, format, 3) == ReadAll(bytes, format, kPieceBytes),
          "where a file is cut makes no difference");
}

void FuzzCsv(Text input) {
  const uint8_t choices = TakeChoices(input);
  const auto chooses = [choices](int bit) { return (choices >> bit & 1) != 0; };
  FileFormat format{.replace_invalid_characters = chooses(0), .skip_header = chooses(1) ? 1 : 0};
  if (chooses(2)) format.csv.quote = '"';
  if (chooses(3)) format.csv.escape = '\\';
  if (chooses(4)) format.csv.field_delimiter = "||";
  format.csv.trim_space = chooses(5);
  format.csv.rules = static_cast<CsvSyntax::Rules>((choices >> 6) % 3);
  ReadCutAnywhere(input, format);
}

void FuzzJson(Text input) {
  const uint8_t choices = TakeChoices(input);
  ReadCutAnywhere(input, {.kind = FileFormat::Kind::kJson, .strip_outer_array = choices % 2 == 0});
  JsonParser parser;
  const JsonResult parsed = parser.Parse(input);
  if (!IsValidUtf8(input) || parsed.status != JsonResult::Status::kOk) return;
  std::string written;
  AppendJson(parsed.value, TimeZone(), written);
  Require(parser.Parse(written).status == JsonResult::Status::kOk, "JSON reads back");
}

// Refuses much, so that a size which a file only claims costs nothing.
class SmallMemory final : public MemoryLender {
 public:
  std::shared_ptr<const void> Lend(size_t bytes) const override {
    if (bytes > (16 << 20)) throw SqlError(SqlState::kOutOfMemory, "out of memory");
    return nullptr;
  }
};

void FuzzParquet(Text input) {
  constexpr int kMostBatches = 20;
  const auto read = [input](int64_t offset, size_t count) {
    Require(offset >= 0 && offset + count <= input.size(), "a range lies within the file");
    return std::string(input.substr(offset, count));
  };
  MayRefuse([&] {
    const parquet::FileReader file({std::ssize(input), read}, {});
    const SmallMemory memory;
    const std::vector<bool> all(file.schema().columns.size(), true);
    for (size_t group = 0; group < file.row_groups().size(); ++group) {
      Generator<parquet::ReadRows> batches = file.Read(group, all, memory);
      for (int count = 0; count < kMostBatches; ++count) {
        const std::optional<parquet::ReadRows> batch = batches.Next();
        if (!batch) break;
        for (const Value& value : batch->rows.GetRow(0)) ValueToText(value, TimeZone());
      }
    }
  });
}

// A server without stages or pipelines, so no input can make it reach outside its folder.
class WireServer final : public ConnectionHost {
 public:
  WireServer() {
    RegisterCoreStatements(engine_);
    RegisterCopyFromClient(engine_.handlers());
    RegisterCopyToClient(engine_.handlers());
  }

  // Returns the start of what it answered.
  std::string Converse(const std::string& sent) {
    std::array<int, 2> ends{};
    Require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0, "a socket pair");
    Require(write(ends[0], sent.data(), sent.size()) == std::ssize(sent), "the input fits");
    shutdown(ends[0], SHUT_WR);
    Transport transport(ends[1], nullptr);
    Connection(transport, engine_, *this).Serve();
    std::string answer(64 << 10, '\0');
    answer.resize(std::max<ssize_t>(read(ends[0], answer.data(), answer.size()), 0));
    close(ends[0]);
    return answer;
  }

 private:
  void Cancel(BackendKey /*key*/) override {}
  const Logins& logins() const override { return logins_; }
  void TakePlace() override {}

  Engine engine_{{.data_folder = std::filesystem::temp_directory_path() / Concat("wire-", getpid()),
                  .memory_limit_bytes = 256 << 20,
                  .disk = {.syncs = false}}};
  Logins logins_{{}};
};

// Most inputs follow a login, with a time-out for whatever they run.
void FuzzWire(Text input) {
  static auto* const server = new WireServer();
  using namespace std::string_literals;
  const std::string login = "\0\0\0\x2c\0\3\0\0user\0freshet\0statement_timeout\0"s + "200\0\0"s;
  const std::string sent = Concat(TakeChoices(input) == 0 ? "" : login, input);
  Require(server->Converse(sent).find("\0CXX000\0"s) == std::string::npos, "no internal error");
}

// A request of Snowflake's protocol. What it binds must be fit to send back, in either format.
void FuzzSnowflake(Text input) {
  const int choices = TakeChoices(input);
  std::optional<std::string> body(input);
  const WebRequest request{.query = std::string(input.substr(0, input.find('{'))),
                           .headers = {{"content-encoding", choices & 1 ? "gzip" : ""}},
                           .read_piece = [&] { return std::exchange(body, std::nullopt); }};
  MayRefuse([&] {
    if (choices & 2) {
      snowflake::ReadDriverLogin(request);
      return;
    }
    for (const Row& row : snowflake::ReadDriverStatement(request).bindings) {
      Fields columns;
      std::vector<bool> is_wide;
      for (const Value& value : row) {
        columns.push_back({"bound", value.type()});
        is_wide.push_back(value.type().id == TypeId::kNumber);
      }
      const Batch rows = ToBatch(columns, {row});
      snowflake::RowsAsArrow(rows, columns, is_wide, TimeZone());
      const std::string json =
          snowflake::RowsAsJson(rows, TimeZone(), snowflake::Booleans::kDigits);
      Require(JsonParser().Parse(json).value.size() == row.size(), "a row is a JSON array");
    }
  });
}

}  // namespace
}  // namespace freshet

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  using namespace freshet;
  static const auto target =
      std::map<std::string, void (*)(Text)>{
          {"sql", FuzzSql},
          {"scripting", FuzzScripting},
          {"cron", FuzzCron},
          {"formats", FuzzFormats},
          {"csv", FuzzCsv},
          {"json", FuzzJson},
          {"wire", FuzzWire},
          {"parquet", FuzzParquet},
          {"snowflake", FuzzSnowflake},
          {"avro", FuzzAvro},
          {"iceberg", FuzzIcebergMetadata},
      }
          .at(std::getenv("FUZZ_TARGET"));
  target({bytes, size});
  return 0;
}
