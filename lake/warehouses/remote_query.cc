#include "lake/warehouses/remote_query.h"

#include <chrono>
#include <utility>

#include "absl/strings/str_split.h"
#include "functions/eval_context.h"
#include "lake/warehouses/sent_inputs.h"
#include "lake/warehouses/trino/trino_engine.h"
#include "lake/warehouses/warehouse.h"
#include "session/statement_run.h"
#include "types/log.h"
#include "types/strings.h"

namespace freshet {
namespace {

// An input under the names that users know, as far as the catalog has them. That may be null.
EngineTable ShownTable(const op::Scan& scan, const Catalog* catalog) {
  const ObjectPtr table = catalog != nullptr ? catalog->Find(scan.table) : nullptr;
  EngineTable shown{.name = table ? catalog->QualifiedName(*table) : scan.name};
  for (const StoredColumn& stored : scan.stored) {
    const Column* column = table ? table->ColumnWithId(stored.id) : nullptr;
    shown.columns[stored.id] = column != nullptr ? column->name : Concat("c", stored.id);
  }
  return shown;
}

class WarehouseQuery final : public RemoteQuery {
 public:
  WarehouseQuery(ObjectPtr warehouse, SentPlan sent, const WarehouseServices& services,
                 const AllowedHosts& allowed)
      : warehouse_(std::move(warehouse)),
        engine_(MakeTrinoEngine(AddressOfWarehouse(*warehouse_))),
        sent_(std::move(sent)),
        services_(services),
        allowed_(allowed) {}

  ObjectId warehouse() const override { return warehouse_->id; }

  std::string TrialText(const Catalog* catalog, EvalContext& context) const {
    return engine_->TextOf({WithValuesOfRun(sent_.plan, /*is_trial=*/true, context),
                            [&](const op::Scan& scan) { return ShownTable(scan, catalog); },
                            context.time_settings()});
  }

  std::vector<std::string> Explain(StatementRun& run) const override {
    return absl::StrSplit(
        Concat("Sends this to ", warehouse_->Label(), ", with the inputs as they are published:\n",
               TrialText(&run.catalog(), run.context())),
        '\n');
  }

  RemoteResult Run(const RemoteRequest& request, ColumnPool& columns,
                   StatementRun& run) const override {
    RequireAllowedUrl(AddressOfWarehouse(*warehouse_).endpoint, allowed_);
    Exchange exchange(services_, VolumeOfWarehouse(*warehouse_), run);
    const HeldTable result = Compute(request, exchange, run);
    PlanPtr rows = exchange.Read(result, sent_.plan->columns, columns);
    if (!sent_.order.empty()) rows = MakePlan(op::Sort{sent_.order}, {rows});
    if (request.version_of) exchange.Keep(result);
    return {*result.folder, MakeSelect(rows, sent_.columns),
            Compare(request.last_result, result, exchange, columns, run), result.folder};
  }

 private:
  EngineWait NewWait(StatementRun& run) const {
    const std::chrono::seconds timeout = TimeoutOfWarehouse(*warehouse_);
    return {[this, &run, timeout, end = std::chrono::steady_clock::now() + timeout] {
      run.context().CheckCanceled();
      if (std::chrono::steady_clock::now() < end) return;
      throw SqlError(SqlState::kCanceled, Concat("the query reached the timeout of ",
                                                 warehouse_->Label(), ", ", timeout.count(), " s"));
    }};
  }

  HeldTable Compute(const RemoteRequest& request, Exchange& exchange, StatementRun& run) const {
    const SentInputs inputs(sent_, request, exchange, run);
    HeldTable result = exchange.Expect();
    EngineWait wait = NewWait(run);
    wait.note_query_id = request.note_query_id;
    engine_->WriteResult(
        {WithValuesOfRun(sent_.plan, /*is_trial=*/false, run.context()),
         [&](const op::Scan& scan) { return inputs.TableOf(scan); }, run.context().time_settings()},
        result.table, wait);
    return result;
  }

  // Null if there is no such earlier result.
  PlanPtr Compare(const std::string& last_name, const HeldTable& result, Exchange& exchange,
                  ColumnPool& columns, StatementRun& run) const {
    if (last_name.empty()) return nullptr;
    const std::optional<HeldTable> last = exchange.FindKept(last_name);
    if (!last) return nullptr;
    const HeldTable difference = exchange.Expect();
    try {
      engine_->WriteDifference(TypesOf(sent_.columns), last->table, result.table, difference.table,
                               NewWait(run));
    } catch (const SqlError& error) {
      // The earlier result may have lost files, and then would fail each refresh.
      if (error.state() != kEngineFailed) throw;
      LogWarning(Concat(warehouse_->Label(),
                        " could not compare two results, so one is read whole: ", error.message()));
      return nullptr;
    }
    PlanColumns weighed = sent_.columns;
    weighed.push_back(columns.Add("weight", Type::Integer()));
    return exchange.Read(difference, weighed, columns);
  }

  ObjectPtr warehouse_;
  std::unique_ptr<const QueryEngine> engine_;
  SentPlan sent_;
  const WarehouseServices& services_;
  const AllowedHosts& allowed_;
};

}  // namespace

RemoteQueryPtr MakeRemoteQuery(ObjectPtr warehouse, SentPlan sent, EvalContext& context,
                               const WarehouseServices& services, const AllowedHosts& allowed) {
  auto query =
      std::make_shared<WarehouseQuery>(std::move(warehouse), std::move(sent), services, allowed);
  query->TrialText(nullptr, context);
  return query;
}

}  // namespace freshet
