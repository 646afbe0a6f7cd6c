#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "loading/files/allowed_hosts.h"
#include "types/error.h"
#include "types/type.h"

struct pg_conn;

namespace freshet {

inline constexpr SqlState kUpstreamFailure{"08006"};
inline constexpr SqlState kSlotInUse{"55006"};

// A place in PostgreSQL's write-ahead log.
using Lsn = uint64_t;
// To and from the form 16/B374D848. Any other text is 0.
Lsn ParseLsn(const std::string& text);
std::string LsnText(Lsn position);

struct UpstreamAddress {
  std::string host;
  int64_t port = 5432;
  std::string user = "postgres";
  std::string database;  // By default, the user's name.
  std::string ssl_mode = "prefer";
  std::string authority;  // Certificates in PEM.
  std::string password;

  // Throws 22023 for what libpq would read as something else, and 42501 unless the host is allowed.
  void Check(const AllowedHosts& allowed) const;

  static void Tags(const auto& tag) {
    tag("host", &UpstreamAddress::host);
    tag("port", &UpstreamAddress::port);
    tag("user", &UpstreamAddress::user);
    tag("database", &UpstreamAddress::database);
    tag("ssl_mode", &UpstreamAddress::ssl_mode);
    tag("authority", &UpstreamAddress::authority);
    tag("password", &UpstreamAddress::password);
  }
};

// libpq takes from PG* variables whatever it is not told. Requires: no other thread has started.
void ForgetPostgresVariables();

// A connection to PostgreSQL: the only door to libpq. Values come as text, with ISO dates in UTC.
// The upstream's errors keep their SQLSTATE if it is one that a user or a caller acts on.
class Upstream {
 public:
  enum class Mode : uint8_t { kQueries, kReplication };
  // NULL is the empty string.
  using Rows = std::vector<std::vector<std::string>>;

  // `check` is called several times a second while it waits, and throws to end the wait.
  Upstream(const UpstreamAddress& address, const AllowedHosts& allowed, Mode mode,
           std::function<void()> check);

  int major_version() const;
  // One statement. After a COPY or START_REPLICATION, data follows.
  Rows Run(const std::string& sql);

  bool is_copying() const { return is_copying_; }
  // The next row or message, which lasts until the next call. Nothing if none has come in that
  // time, or if the data has ended.
  std::optional<Text> ReadCopyData(std::chrono::milliseconds patience);
  // Unlike the others, this may be called from a second thread.
  void SendCopyData(Text bytes);

 private:
  void AwaitLogin();
  // Returns whether the socket became ready.
  bool Poll(int16_t events, std::chrono::milliseconds patience);
  bool AwaitCopyData(std::chrono::milliseconds patience);
  void Receive();
  Rows ReadResults();
  SqlError Failure(SqlState state, std::string message) const;

  std::string label_;
  std::function<void()> check_;
  std::shared_ptr<pg_conn> connection_;
  std::unique_ptr<char, void (*)(void*)> message_;
  bool is_copying_ = false;
  std::mutex mutex_;  // Guards the connection while it is copying.
};

// In double quotes.
std::string UpstreamName(const std::string& name);

}  // namespace freshet
