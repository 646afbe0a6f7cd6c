#pragma once

#include <map>
#include <vector>

#include "lake/warehouses/exchange.h"
#include "lake/warehouses/sent_plan.h"
#include "session/remote.h"

namespace freshet {

// The inputs of one run of a sent plan, as tables that the engine can read while this lives.
//
// A table is published, so that only its changes are written. A computed input is copied, as is a
// temporary table and one that the statement's own transaction has changed. An external table's
// files stay where they are, if the engine can read them.
class SentInputs {
 public:
  SentInputs(const SentPlan& sent, const RemoteRequest& request, Exchange& exchange,
             StatementRun& run);

  const EngineTable& TableOf(const op::Scan& scan) const { return tables_.at(scan.table).table; }

 private:
  HeldTable Provide(const op::Scan& scan);

  const SentPlan& sent_;
  const RemoteRequest& request_;
  Exchange& exchange_;
  StatementRun& run_;
  std::map<ObjectId, HeldTable> tables_;
  std::vector<HeldTable> values_of_files_;
};

}  // namespace freshet
