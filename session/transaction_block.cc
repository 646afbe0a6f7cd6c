#include "session/transaction_block.h"

#include <algorithm>
#include <utility>

#include "types/strings.h"

namespace freshet {
namespace {
constexpr SqlState kInvalidSavepoint{"3B001"};
}

const std::shared_ptr<Transaction>& TransactionBlock::ForStatement() {
  if (!transaction_) {
    transaction_ = std::make_shared<Transaction>(store_);
  } else if (!is_repeatable_read_) {
    transaction_->ReadAt(store_.Latest());
  }
  return transaction_;
}

Version TransactionBlock::StreamEnd() const {
  return (stream_end_ ? stream_end_ : transaction_->snapshot())->version;
}

void TransactionBlock::FixStreamEnd() {
  if (!stream_end_) stream_end_ = transaction_->snapshot();
}

void TransactionBlock::Begin(const ast::TransactionMode& mode) {
  if (status_ != TransactionStatus::kIdle) return;
  SetMode(mode);
  status_ = TransactionStatus::kInBlock;
  ForStatement();
  FixStreamEnd();
}

void TransactionBlock::SetMode(const ast::TransactionMode& mode) {
  using Isolation = ast::TransactionMode::Isolation;
  if (mode.isolation == Isolation::kSerializable) {
    throw Unsupported("the isolation level SERIALIZABLE").Hint("Use REPEATABLE READ.");
  }
  if (mode.isolation) is_repeatable_read_ = mode.isolation == Isolation::kRepeatableRead;
  if (mode.read_only) is_read_only_ = *mode.read_only;
}

void TransactionBlock::CommitWork() {
  for (Savepoint& savepoint : savepoints_) savepoint.mark = 0;
  if (status_ == TransactionStatus::kIdle) stream_end_ = nullptr;
  if (const std::shared_ptr<Transaction> ending = std::exchange(transaction_, nullptr)) {
    ending->Commit();
  }
}

void TransactionBlock::Renew() {
  stream_end_ = nullptr;
  if (status_ == TransactionStatus::kIdle) return;
  ForStatement();
  FixStreamEnd();
}

void TransactionBlock::Commit() {
  try {
    if (status_ != TransactionStatus::kFailed) CommitWork();
  } catch (...) {
    RollBack();
    throw;
  }
  RollBack();
}

void TransactionBlock::RollBack() {
  if (transaction_) transaction_->RollBack();
  transaction_ = nullptr;
  stream_end_ = nullptr;
  status_ = TransactionStatus::kIdle;
  is_repeatable_read_ = is_read_only_ = false;
  savepoints_.clear();
  for (; !at_end_.empty(); at_end_.pop_back()) at_end_.back()();
}

void TransactionBlock::Fail() {
  if (status_ == TransactionStatus::kIdle) return RollBack();
  status_ = TransactionStatus::kFailed;
  if (savepoints_.empty() && transaction_) transaction_->RollBack();
}

void TransactionBlock::AddSavepoint(const std::string& name) {
  if (status_ == TransactionStatus::kIdle) {
    throw SqlError(SqlState::kNoActiveTransaction, "SAVEPOINT can only be used in a transaction");
  }
  savepoints_.push_back({name, ForStatement()->Mark()});
}

void TransactionBlock::ReleaseSavepoint(const std::string& name) {
  savepoints_.erase(FindSavepoint(name), savepoints_.end());
}

void TransactionBlock::RollBackToSavepoint(const std::string& name) {
  savepoints_.erase(FindSavepoint(name) + 1, savepoints_.end());
  ForStatement()->RollBackTo(savepoints_.back().mark);
  status_ = TransactionStatus::kInBlock;
}

auto TransactionBlock::FindSavepoint(const std::string& name) -> std::vector<Savepoint>::iterator {
  const auto newest =
      std::ranges::find(savepoints_.rbegin(), savepoints_.rend(), name, &Savepoint::name);
  if (newest == savepoints_.rend()) {
    throw SqlError(kInvalidSavepoint, Concat("savepoint ", Quoted(name), " does not exist"));
  }
  return newest.base() - 1;
}

}  // namespace freshet
