#include "session/engine.h"

#include <sched.h>
#include <unistd.h>

#include <fstream>
#include <utility>

#include "catalog/retention.h"
#include "executor/execution.h"
#include "session/activity.h"
#include "session/first_roles.h"
#include "session/objects.h"
#include "session/sequences.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr const char* kClockRecord = "clock";

size_t UsableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

// Hidden tables have no past worth keeping.
Micros RetentionOfRows(ObjectId table, const Snapshot& latest) {
  const CatalogPtr catalog = CatalogOf(latest);
  const ObjectPtr object = catalog->Find(table);
  return object ? RetentionOf(*object, *catalog) : 0;
}

// Operators count what they hold, not their scratch copies, so half is left over for those.
size_t DefaultMemoryLimit() {
  size_t bytes = static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGE_SIZE);
  if (size_t of_container = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> of_container) {
    bytes = std::min(bytes, of_container);
  }
  return bytes / 2;
}

StoreOptions StoreOptionsOf(const EngineOptions& engine) {
  StoreOptions store{.disk = engine.disk, .retention = RetentionOfRows};
  const size_t limit = engine.memory_limit_bytes.value_or(DefaultMemoryLimit());
  store.disk.cache_bytes = std::min(store.disk.cache_bytes, limit / 4);
  store.disk.index_bytes = std::min(store.disk.index_bytes, limit / 8);
  store.tail_bytes = std::min(store.tail_bytes, limit / 8);
  store.transaction_bytes = limit / 4;
  return store;
}

}  // namespace

Engine::Engine(EngineOptions options)
    : options_(std::move(options)),
      clock_(options_.manual_clock.has_value()),
      store_(options_.data_folder, clock_, StoreOptionsOf(options_)),
      catalogs_(store_),
      resources_(std::make_unique<ExecutorResources>(
          UsableCores(), options_.memory_limit_bytes.value_or(DefaultMemoryLimit()))),
      sequences_(std::make_unique<Sequences>(store_)),
      activity_(std::make_unique<Activity>(clock_, options_.data_folder / "history")) {
  // Ids go on from those in the history, for as long as clients can hold them.
  last_session_id_ = activity_->LastSessionId() % (INT32_MAX / 2);
  PrepareFolder();
  AddFirstRoles(*this);
  // The built-in ones lie in a layer that knows no catalog.
  for (const FunctionListing& function : functions_.List()) {
    if (function.kind == "table") handlers_.Declare(function.name, Access::kAnyone);
  }
}

Engine::~Engine() = default;

void Engine::PrepareFolder() {
  const std::string kind = clock_.is_manual() ? "manual" : "real";
  Transaction transaction(store_);
  const std::optional<std::string> stored = transaction.GetRecord(kClockRecord);
  if (stored && *stored != kind) {
    throw SqlError(SqlState::kWrongState,
                   Concat("data folder ", Quoted(options_.data_folder.string()),
                          " was made with the ", *stored, " clock: start the server ",
                          clock_.is_manual() ? "without" : "with", " --manual-clock"));
  }
  if (stored) return;
  if (options_.manual_clock) clock_.AdvanceTo(*options_.manual_clock);
  transaction.PutRecord(kClockRecord, kind);
  EditCatalog(transaction, [this](CatalogEdit& edit) {
    const Object database{.id = store_.NewId(),
                          .kind = ObjectKind::kDatabase,
                          .name = kDefaultDatabase,
                          .created_on = clock_.Now()};
    edit.Put(database);
    AddBuiltInSchemas(database, edit, nullptr);
  });
}

Version Engine::EditCatalog(Transaction& transaction,
                            const std::function<void(CatalogEdit&)>& change) {
  CatalogEdit edit(catalogs_, transaction);
  change(edit);
  const Version version = edit.Commit();
  if (catalog_listener_) catalog_listener_();
  return version;
}

void Engine::DropTemporaryObjects(int64_t session) {
  const std::vector<ObjectPtr> doomed = catalogs_.Latest()->Temporary(session);
  if (doomed.empty()) return;
  Transaction transaction(store_);
  for (const ObjectPtr& object : doomed) transaction.Lock(ExclusiveLock(*object), {});
  EditCatalog(transaction, [&](CatalogEdit& edit) {
    for (const ObjectPtr& object : doomed) DropObject(object->id, handlers_, edit);
  });
}

}  // namespace freshet
