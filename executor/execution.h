#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "executor/memory_budget.h"
#include "executor/source.h"
#include "executor/worker_pool.h"
#include "functions/eval_context.h"
#include "planner/optimizer/estimator.h"

namespace freshet {

class KeptRows;
class Transaction;

// What all statements share.
struct ExecutorResources {
  ExecutorResources(size_t cores, size_t memory_bytes) : workers(cores), memory(memory_bytes) {}

  WorkerPool workers;
  MemoryBudget memory;
};

// What EXPLAIN ANALYZE shows of one operator. The time includes its inputs', summed over threads.
struct OperatorProfile {
  std::atomic<int64_t> rows = 0;
  std::atomic<int64_t> nanos = 0;
};

// The run state of one statement's plans. It must outlive the sources that it opens. Only the
// statement's own thread opens and drains; the accessors are for any thread.
class Execution {
 public:
  Execution(ExecutorResources& resources, const Transaction& transaction, EvalContext& context)
      : workers_(resources.workers),
        memory_(resources.memory),
        transaction_(transaction),
        context_(context),
        estimator_(transaction) {}

  // The plan as it should run, given the tables' present sizes.
  PlanPtr Optimize(const PlanPtr& plan);
  // `conditions` are hints too: those of a filter just above.
  SourcePtr Open(const PlanPtr& plan, const KeyLookups& lookups = {},
                 const std::vector<ExprPtr>& conditions = {});

  // Calls the task for each index, on all cores if the work is large.
  void ForEach(size_t count, bool is_large, const WorkerPool::Task& task);
  // The same as storage wants it, for work that is large.
  auto OnAllCores() {
    return [this](size_t count, const std::function<void(size_t)>& task) {
      ForEach(count, /*is_large=*/true, [&](size_t index, size_t /*worker*/) { task(index); });
    };
  }
  using Consumer = std::function<void(Batch batch, size_t morsel, size_t worker)>;
  void Drain(Source& source, const Consumer& consume);
  // All the rows, in order, counted against the memory limit.
  std::vector<Batch> Materialize(Source& source);
  // The same as one flat batch.
  Batch Collect(Source& source, const std::vector<Type>& types);
  // The rows as flat batches, such that those whose first `key_count` columns are equal share one.
  std::vector<Batch> Scatter(std::vector<Batch> rows, const std::vector<Type>& types,
                             size_t key_count);

  size_t width() const { return workers_.width(); }
  MemoryBudget::Account& memory() { return memory_; }
  const Transaction& transaction() const { return transaction_; }
  EvalContext& context() const { return context_; }
  Estimator& estimator() { return estimator_; }

  // The rows of tables that passed the scans' key look-ups.
  std::atomic<int64_t>& scanned_rows() { return scanned_rows_; }
  // The processor time so far: that of the statement's own thread, which must be the caller, and
  // that of the others in ForEach(). Only differences mean anything.
  int64_t CpuNanos() const;
  void StartProfiling() { is_profiling_ = true; }
  // Null for an operator that never opened.
  const OperatorProfile* ProfileOf(const PlanPtr& plan) const;

  // The results of op::Shared nodes, and the rows that each op::WorkTable reads now.
  std::map<PlanPtr, std::shared_ptr<const KeptRows>>& shared_results() { return shared_results_; }
  std::map<uint32_t, std::vector<Batch>>& work_tables() { return work_tables_; }

 private:
  WorkerPool& workers_;
  MemoryBudget::Account memory_;
  const Transaction& transaction_;
  EvalContext& context_;
  Estimator estimator_;
  std::atomic<int64_t> scanned_rows_ = 0;
  std::atomic<int64_t> helpers_nanos_ = 0;
  bool is_profiling_ = false;
  std::map<PlanPtr, OperatorProfile> profiles_;
  std::map<PlanPtr, std::shared_ptr<const KeptRows>> shared_results_;
  std::map<uint32_t, std::vector<Batch>> work_tables_;
};

}  // namespace freshet
