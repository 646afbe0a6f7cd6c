#include "storage/store.h"

#include <unistd.h>

#include <catch2/catch.hpp>
#include <random>
#include <thread>

#include "storage/transaction.h"
#include "types/error.h"

namespace freshet {
namespace {

constexpr ObjectId kTable = 1'000'000;
constexpr PinName kPin{1'000'001, kTable};

using Numbers = std::set<int64_t>;

StoredColumn NumberColumn() { return {1, Type::Integer()}; }

// A store on a scratch folder, with one table of distinct numbers.
struct Fixture {
  Fixture() { Reopen(); }
  ~Fixture() {
    store.reset();
    std::filesystem::remove_all(folder);
  }

  void Reopen() {
    store.reset();
    store = std::make_unique<Store>(folder, clock);
  }

  void Insert(Transaction& transaction, size_t count, Numbers& model) {
    Vector numbers = Vector::Allocate(Type::Integer(), count);
    for (size_t row = 0; row < count; ++row) {
      model.insert(numbers.mutable_data<int64_t>()[row] = ++last_number);
    }
    TableWriter writer(*store, kTable, {NumberColumn()});
    writer.Insert({{numbers}, count});
    transaction.Adopt({&writer, 1});
  }

  // Visits each row's number and address.
  static void Visit(const Transaction& transaction, RowSet rows,
                    const std::function<void(int64_t, int64_t)>& visit) {
    const std::vector<StoredColumn> columns = {NumberColumn(), AddressColumn()};
    for (const PartitionScan& scan : transaction.Scan(kTable, rows)) {
      Generator<Batch> batches = scan.Read(columns);
      while (const std::optional<Batch> batch = batches.Next()) {
        for (size_t row = 0; row < batch->size; ++row) {
          visit(batch->columns[0].Get<int64_t>(row), batch->columns[1].Get<int64_t>(row));
        }
      }
    }
  }

  static void DeleteMultiples(Transaction& transaction, int64_t factor, Numbers& model) {
    transaction.Lock({kTable, LockRequest::Kind::kWrite}, {});
    transaction.ReadAt(transaction.store().Latest());
    std::vector<int64_t> addresses;
    Visit(transaction, {}, [&](int64_t number, int64_t address) {
      if (number % factor == 0 && model.erase(number) > 0) addresses.push_back(address);
    });
    transaction.Delete(kTable, addresses);
  }

  bool Holds(RowSet rows, const Numbers& expected) const {
    std::vector<int64_t> found;
    Visit(Transaction(*store), rows,
          [&](int64_t number, int64_t /*address*/) { found.push_back(number); });
    std::ranges::sort(found);
    return std::ranges::equal(found, expected);
  }

  size_t StoredRows() const {
    size_t rows = 0;
    for (const Partition& partition : store->FindTable(kTable)->ClosedPartitions()) {
      rows += partition.segment->rows();
    }
    return rows;
  }

  std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("freshet-store-" + std::to_string(getpid()));
  Clock clock{/*is_manual=*/false};
  std::unique_ptr<Store> store;
  int64_t last_number = 0;
};

Numbers Minus(const Numbers& a, const Numbers& b) {
  Numbers rest;
  std::ranges::set_difference(a, b, std::inserter(rest, rest.end()));
  return rest;
}

}  // namespace

TEST_CASE_METHOD(Fixture, "snapshots and intervals survive rollbacks, compaction and restarts") {
  std::mt19937 random(GENERATE(1, 2, 3));
  constexpr size_t kSizes[] = {1, 40, 900, 3000, 3000, 9000};
  Numbers present;
  Numbers pinned;
  Version pinned_at = 0;
  for (int step = 0; step < 50; ++step) {
    auto transaction = std::make_unique<Transaction>(*store);
    for (size_t writes = 1 + random() % 3; writes > 0; --writes) {
      const size_t mark = transaction->Mark();
      Numbers changed = present;
      if (random() % 3 == 0) {
        DeleteMultiples(*transaction, static_cast<int64_t>(1 + random() % 7), changed);
      } else {
        Insert(*transaction, kSizes[random() % std::size(kSizes)], changed);
      }
      random() % 5 == 0 ? transaction->RollBackTo(mark) : present.swap(changed);
    }
    const Version version = transaction->Commit();
    if (step % 12 == 0) {
      transaction->Pin(kPin, pinned_at = version);
      transaction->Commit();
      pinned = present;
    }
    transaction.reset();
    if (random() % 3 == 0) store->AwaitUpkeep();
    if (random() % 10 == 0) Reopen();
    const Version now = store->Latest()->version;
    REQUIRE(Holds({}, present));
    REQUIRE(Holds(RowSet::AsOf(pinned_at), pinned));
    REQUIRE(Holds({RowSet::Kind::kLost, pinned_at, now}, Minus(pinned, present)));
    REQUIRE(Holds({RowSet::Kind::kGained, pinned_at, now}, Minus(present, pinned)));
  }
}

TEST_CASE_METHOD(Fixture, "dead rows and their files go once the last pin does") {
  Numbers model;
  const auto commit = [&](const std::function<void(Transaction&)>& write) {
    {
      Transaction transaction(*store);
      write(transaction);
      transaction.Commit();
    }
    store->AwaitUpkeep();
  };
  commit([&](Transaction& transaction) { Insert(transaction, 100'000, model); });
  commit([&](Transaction& transaction) { transaction.Pin(kPin, store->Latest()->version); });
  commit([&](Transaction& transaction) { DeleteMultiples(transaction, 2, model); });
  CHECK(StoredRows() == 100'000);
  commit([&](Transaction& transaction) { transaction.Pin(kPin, std::nullopt); });
  CHECK(StoredRows() == 50'000);
  CHECK(Holds({}, model));
  commit([&](Transaction& transaction) { transaction.DropTable(kTable); });
  CHECK(store->disk().ListPartitions().empty());
}

TEST_CASE("of two owners that wait for each other, the later one fails") {
  LockManager manager;
  LockManager::Owner first(manager, /*is_background=*/false);
  LockManager::Owner second(manager, /*is_background=*/false);
  first.Acquire({.object = 1}, {});
  second.Acquire({.object = 2}, {});
  std::atomic<bool> is_waiting = false;
  std::jthread other(
      [&] { first.Acquire({.object = 2}, {.check_canceled = [&] { is_waiting = true; }}); });
  while (!is_waiting) std::this_thread::yield();
  CHECK_THROWS_WITH(second.Acquire({.object = 1}, {}), Catch::Contains("deadlock"));
  second.ReleaseAll();
}

}  // namespace freshet
