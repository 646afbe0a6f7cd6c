#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "types/error.h"

namespace freshet {

class Transaction;
struct Object;
struct ReplayableResult;

enum class Severity : uint8_t { kNotice, kWarning };

// Whom a session works for. Only the thread that runs a statement calls it. This base class is the
// client of background work: it ignores notices and has no data to copy.
class Client {
 public:
  virtual ~Client() = default;

  virtual void Notify(Severity /*severity*/, const SqlError& /*message*/) {}

  // Hears of each transaction that a statement is about to run in.
  virtual void NoteTransaction(Transaction& /*transaction*/) {}
  // Hears of the relations that a statement which writes is about to read and change.
  virtual void NoteWrite(const std::vector<std::shared_ptr<const Object>>& /*reads*/,
                         const std::vector<int64_t>& /*written*/, Transaction& /*transaction*/) {}

  // The warehouse on another engine that runs the queries of its writes, if there is one.
  virtual std::optional<std::string> RemoteWarehouse() const { return std::nullopt; }
  // Hears that engine's id of each query.
  virtual void NoteRemoteQuery(const std::string& /*id*/) {}

  // For RESULT_SCAN: the result of a statement, if the client's protocol has kept it. Else null.
  virtual std::shared_ptr<const ReplayableResult> FindResult(const std::string& /*query_id*/) {
    return nullptr;
  }

  // Asks for the data of COPY ... FROM STDIN.
  virtual void StartCopyIn(size_t /*columns*/, bool /*is_binary*/) {
    throw Unsupported("COPY FROM STDIN here");
  }
  // The next piece, cut anywhere, or nothing at the end. Throws if the client gives up.
  virtual std::optional<std::string> ReadCopyData() { return std::nullopt; }

  // Announces the data of COPY ... TO STDOUT, which then goes a row at a time.
  virtual void StartCopyOut(size_t /*columns*/, bool /*is_binary*/) {
    throw Unsupported("COPY TO STDOUT here");
  }
  virtual void SendCopyData(std::string_view /*row*/) {}
  virtual void EndCopyOut() {}
};

}  // namespace freshet
