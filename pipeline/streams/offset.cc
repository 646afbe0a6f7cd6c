#include "pipeline/streams/offset.h"

#include "pipeline/streams/streams.h"
#include "storage/bytes.h"
#include "storage/transaction.h"

namespace freshet {
namespace {

std::string KeyOf(const Object& stream) { return "stream/" + KeyPart(stream.id); }

}  // namespace

StreamOffset ReadOffset(const Object& stream, const Transaction& transaction) {
  const std::optional<std::string> bytes = transaction.GetCommittedRecord(KeyOf(stream));
  if (!bytes) throw SqlError(SqlState::kUndefinedTable, stream.Label() + " was dropped");
  ByteReader in(*bytes);
  return {in.Integer(), in.Integer(), in.Flag()};
}

void WriteOffset(const Object& stream, const std::optional<StreamOffset>& offset,
                 Transaction& transaction) {
  std::optional<std::string> bytes;
  std::optional<Version> pinned;
  if (offset) {
    bytes = ByteWriter()
                .Integer(offset->version)
                .Integer(offset->set_at)
                .Flag(offset->shows_initial_rows)
                .Take();
    pinned = offset->version;
  }
  transaction.PutRecord(KeyOf(stream), bytes);
  for (const ObjectId table : TablesOfStream(stream)) transaction.Pin({stream.id, table}, pinned);
}

}  // namespace freshet
