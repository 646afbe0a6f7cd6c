#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "session/result.h"

namespace freshet {

struct KeptResult {
  Fields columns;
  Batch rows;
  size_t bytes = 0;
};

// Numbers a session's statements, from 1, and keeps their results for RESULT_SCAN. It keeps the
// latest 1,000 that fit in 16 MB together, and none above 4 MB.
class RecentResults {
 public:
  RecentResults();

  int64_t next_number() const { return next_number_; }
  int64_t TakeNumber() { return next_number_++; }
  // The query id of a statement, in the form of a UUID.
  std::string IdOf(int64_t number) const;

  // The same result, which is kept once its rows have been read to their end.
  Result Keep(int64_t number, Result result);
  // Throws if it was not kept.
  std::shared_ptr<const KeptResult> Get(const std::string& id) const;

 private:
  Generator<Batch> Copying(int64_t number, Fields columns, Generator<Batch> rows);
  void Store(int64_t number, KeptResult result);

  uint64_t id_prefix_;
  int64_t next_number_ = 1;
  std::map<int64_t, std::shared_ptr<const KeptResult>> kept_;
  size_t bytes_ = 0;
};

}  // namespace freshet
