#include "pipeline/sources/upstream.h"

#include <libpq-fe.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "types/strings.h"
#include "types/utf8.h"

namespace freshet {
namespace {

constexpr SqlState kCannotConnect{"08001"};
constexpr std::chrono::milliseconds kUpstreamCheckPeriod(200);
constexpr std::chrono::microseconds kGatheringPause(500);
constexpr std::chrono::seconds kLoginTimeout(15);
// In place of the files that libpq would read from the home folder of the server's user.
constexpr const char* kNoFile = "/nonexistent/freshet";
constexpr const char* kSystemAuthorities = "/etc/ssl/certs/ca-certificates.crt";
constexpr const char* kUpstreamSettings =
    "-c DateStyle=ISO -c IntervalStyle=postgres -c TimeZone=UTC -c bytea_output=hex "
    "-c extra_float_digits=3 -c row_security=off -c search_path=pg_catalog "
    "-c standard_conforming_strings=on -c statement_timeout=0 -c lock_timeout=0 "
    "-c idle_in_transaction_session_timeout=0";

std::string HostAndPort(const UpstreamAddress& address) {
  const bool is_ipv6 = address.host.find(':') != std::string::npos;
  return Concat(is_ipv6 ? "[" : "", address.host, is_ipv6 ? "]:" : ":", address.port);
}

SqlState StateOfResult(const PGresult* result) {
  const char* code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  for (const SqlState known : {kSlotInUse, SqlState::kInsufficientPrivilege, SqlState::kWrongState,
                               SqlState::kUndefinedObject}) {
    if (code != nullptr && known.code == code) return known;
  }
  return kUpstreamFailure;
}

PGconn* StartConnecting(const UpstreamAddress& address, Upstream::Mode mode,
                        const std::string& authority_file) {
  const std::vector<std::pair<const char*, std::string>> options = {
      {"host", address.host},
      {"port", Concat(address.port)},
      {"user", address.user},
      {"dbname", address.database},
      {"password", address.password},
      {"sslmode", address.ssl_mode},
      {"sslrootcert", authority_file},
      {"replication", mode == Upstream::Mode::kReplication ? "database" : "false"},
      {"application_name", "freshet"},
      {"client_encoding", "UTF8"},
      {"options", kUpstreamSettings},
      {"keepalives_idle", "30"},
      {"keepalives_interval", "10"},
      {"gssencmode", "disable"},
      {"passfile", kNoFile},
      {"sslcert", kNoFile},
      {"sslkey", kNoFile},
      {"sslcrl", kNoFile}};
  std::vector<const char*> names;
  std::vector<const char*> values;
  for (const auto& [name, value] : options) {
    names.push_back(name);
    values.push_back(value.c_str());
  }
  names.push_back(nullptr);
  values.push_back(nullptr);
  return PQconnectStartParams(names.data(), values.data(), /*expand_dbname=*/0);
}

}  // namespace

Lsn ParseLsn(const std::string& text) {
  const std::pair<std::string, std::string> halves = absl::StrSplit(text, '/');
  uint32_t high = 0;
  uint32_t low = 0;
  const bool is_valid =
      absl::SimpleHexAtoi(halves.first, &high) && absl::SimpleHexAtoi(halves.second, &low);
  return is_valid ? Lsn{high} << 32 | low : 0;
}

std::string LsnText(Lsn position) {
  return absl::StrFormat("%X/%X", position >> 32, position & UINT32_MAX);
}

std::string UpstreamName(const std::string& name) {
  return Concat("\"", absl::StrReplaceAll(name, {{"\"", "\"\""}}), "\"");
}

void UpstreamAddress::Check(const AllowedHosts& allowed) const {
  const auto is_of_host = [](char c) {
    return absl::ascii_isalnum(c) || Text(".-_:").find(c) != Text::npos;
  };
  if (host.empty() || !std::ranges::all_of(host, is_of_host)) {
    throw SqlError(SqlState::kInvalidParameter, "HOST must be one host name or IP address");
  }
  if (port < 1 || port > UINT16_MAX) {
    throw SqlError(SqlState::kInvalidParameter, "PORT must be from 1 to 65535");
  }
  if (database.find('=') != std::string::npos || database.find("://") != std::string::npos) {
    throw SqlError(SqlState::kInvalidParameter, "DATABASE must be a name, not a connection string");
  }
  RequireAllowedHost(HostAndPort(*this), allowed);
}

void ForgetPostgresVariables() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const Text variable = *entry;
    if (variable.starts_with("PG")) names.emplace_back(variable.substr(0, variable.find('=')));
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}

Upstream::Upstream(const UpstreamAddress& address, const AllowedHosts& allowed, Mode mode,
                   std::function<void()> check)
    : label_("PostgreSQL at " + HostAndPort(address)),
      check_(std::move(check)),
      message_(nullptr, PQfreemem) {
  address.Check(allowed);
  // libpq reads certificates only from a file.
  const int file = memfd_create("authority", MFD_CLOEXEC);
  const absl::Cleanup close_file = [file] { close(file); };
  const std::string& pem = address.authority;
  if (write(file, pem.data(), pem.size()) != std::ssize(pem)) {
    throw SqlError(SqlState::kIoError, "could not hand the certificate authority to libpq");
  }
  const char* fallback = address.ssl_mode.starts_with("verify") ? kSystemAuthorities : kNoFile;
  connection_.reset(
      StartConnecting(address, mode, pem.empty() ? fallback : Concat("/proc/self/fd/", file)),
      PQfinish);
  if (!connection_) throw std::bad_alloc();
  PQsetNoticeProcessor(
      connection_.get(), [](void* /*state*/, const char* /*notice*/) {}, nullptr);
  AwaitLogin();
}

void Upstream::AwaitLogin() {
  const auto deadline = std::chrono::steady_clock::now() + kLoginTimeout;
  for (auto step = PGRES_POLLING_WRITING; step != PGRES_POLLING_OK;) {
    if (step == PGRES_POLLING_FAILED || PQstatus(connection_.get()) == CONNECTION_BAD) {
      throw Failure(kCannotConnect, PQerrorMessage(connection_.get()));
    }
    if (std::chrono::steady_clock::now() > deadline) throw Failure(kCannotConnect, "no answer");
    if (Poll(step == PGRES_POLLING_READING ? POLLIN : POLLOUT, kUpstreamCheckPeriod)) {
      step = PQconnectPoll(connection_.get());
    }
  }
}

int Upstream::major_version() const { return PQserverVersion(connection_.get()) / 10'000; }

bool Upstream::Poll(int16_t events, std::chrono::milliseconds patience) {
  check_();
  pollfd socket{PQsocket(connection_.get()), events, 0};
  return poll(&socket, 1, static_cast<int>(std::min(patience, kUpstreamCheckPeriod).count())) > 0;
}

void Upstream::Receive() {
  const std::lock_guard lock(mutex_);
  if (PQconsumeInput(connection_.get()) == 1) return;
  throw Failure(kUpstreamFailure, PQerrorMessage(connection_.get()));
}

Upstream::Rows Upstream::Run(const std::string& sql) {
  if (PQsendQuery(connection_.get(), sql.c_str()) == 1) return ReadResults();
  throw Failure(kUpstreamFailure, PQerrorMessage(connection_.get()));
}

Upstream::Rows Upstream::ReadResults() {
  Rows rows;
  std::optional<SqlError> error;
  while (true) {
    while (PQisBusy(connection_.get()) == 1) {
      if (Poll(POLLIN, kUpstreamCheckPeriod)) Receive();
    }
    const std::unique_ptr<PGresult, void (*)(PGresult*)> result(PQgetResult(connection_.get()),
                                                                PQclear);
    if (!result) break;
    const ExecStatusType status = PQresultStatus(result.get());
    const std::lock_guard lock(mutex_);
    is_copying_ = status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH;
    if (is_copying_) return {};
    if (status == PGRES_COPY_IN) throw Failure(kUpstreamFailure, "it ended the replication");
    if (status == PGRES_FATAL_ERROR && !error) {
      error = Failure(StateOfResult(result.get()), PQresultErrorMessage(result.get()));
    }
    for (int row = 0; row < PQntuples(result.get()); ++row) {
      rows.emplace_back();
      for (int i = 0; i < PQnfields(result.get()); ++i) {
        rows.back().emplace_back(PQgetvalue(result.get(), row, i));
      }
    }
  }
  if (error) throw SqlError(*error);
  return rows;
}

// The upstream sends each change by itself. Waking for each would cost both sides more than the
// change does, so it first lets some gather.
bool Upstream::AwaitCopyData(std::chrono::milliseconds patience) {
  if (Poll(POLLIN, {})) return true;
  std::this_thread::sleep_for(kGatheringPause);
  return Poll(POLLIN, patience);
}

std::optional<Text> Upstream::ReadCopyData(std::chrono::milliseconds patience) {
  while (is_copying_) {
    std::unique_lock lock(mutex_);
    char* bytes = nullptr;
    const int size = PQgetCopyData(connection_.get(), &bytes, /*async=*/1);
    is_copying_ = size >= 0;
    lock.unlock();
    if (size > 0) {
      message_.reset(bytes);
      return Text(bytes, size);
    }
    if (size < -1) throw Failure(kUpstreamFailure, PQerrorMessage(connection_.get()));
    if (size < 0) {
      ReadResults();
    } else if (AwaitCopyData(patience)) {
      Receive();
    } else {
      break;
    }
  }
  return std::nullopt;
}

// The reading thread meets any failure too.
void Upstream::SendCopyData(Text bytes) {
  const std::lock_guard lock(mutex_);
  if (!is_copying_) return;
  PQputCopyData(connection_.get(), bytes.data(), static_cast<int>(bytes.size()));
  PQflush(connection_.get());
}

SqlError Upstream::Failure(SqlState state, std::string message) const {
  message = message.substr(0, message.find('\n'));
  if (!IsValidUtf8(message)) message = absl::CHexEscape(message);
  return {state, Concat(label_, ": ", message)};
}

}  // namespace freshet
