#include "storage/store.h"

#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <future>
#include <numeric>
#include <random>
#include <set>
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
    store = std::make_unique<Store>(folder, clock, options);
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

  // Commits, and lets upkeep finish.
  void Write(const std::function<void(Transaction&)>& write) const {
    {
      Transaction transaction(*store);
      write(transaction);
      transaction.Commit();
    }
    store->AwaitUpkeep();
  }

  bool Holds(RowSet rows, const Numbers& expected) const {
    return Holds(Transaction(*store), rows, expected);
  }
  static bool Holds(const Transaction& transaction, RowSet rows, const Numbers& expected) {
    std::vector<int64_t> found;
    Visit(transaction, rows, [&](int64_t number, int64_t /*address*/) { found.push_back(number); });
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
  StoreOptions options;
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
      if (random() % 4 == 0) store->AwaitUpkeep();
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

TEST_CASE_METHOD(Fixture, "new files can be read before their commit, and go with a rollback") {
  options.disk.cache_bytes = 0;
  Reopen();
  Numbers model;
  Transaction transaction(*store);
  Insert(transaction, 3 * kPartitionRows, model);
  CHECK(store->disk().ListPartitions().empty());
  auto other_reader = std::async(std::launch::async, [&] { return Holds(transaction, {}, model); });
  CHECK(Holds(transaction, {}, model));
  CHECK(other_reader.get());
  CHECK(store->disk().ListPartitions().size() == 3);
  Insert(transaction, kPartitionRows, model);
  transaction.RollBack();
  CHECK(store->disk().ListPartitions().empty());
  CHECK(std::filesystem::is_empty(folder / "scratch"));
}

TEST_CASE_METHOD(Fixture, "dead rows and their files go once the last pin does") {
  Numbers model;
  Write([&](Transaction& transaction) { Insert(transaction, 100'000, model); });
  Write([&](Transaction& transaction) { transaction.Pin(kPin, store->Latest()->version); });
  Write([&](Transaction& transaction) { DeleteMultiples(transaction, 2, model); });
  CHECK(StoredRows() == 100'000);
  Write([&](Transaction& transaction) { transaction.Pin(kPin, std::nullopt); });
  CHECK(StoredRows() == 50'000);
  CHECK(Holds({}, model));
  Write([&](Transaction& transaction) { transaction.DropTable(kTable); });
  CHECK(store->disk().ListPartitions().empty());
}

TEST_CASE_METHOD(Fixture, "an open transaction's deletes follow the rows that compaction moves") {
  Numbers model;
  const auto insert = [&](Transaction& transaction) { Insert(transaction, 9000, model); };
  Write(insert);
  Write([&](Transaction& transaction) { DeleteMultiples(transaction, 11, model); });
  Transaction open(*store);
  DeleteMultiples(open, 3, model);
  for (int round = 0; round < 3; ++round) Write(insert);
  CHECK(store->FindTable(kTable)->ClosedPartitions().size() == 1);
  open.ReadAt(store->Latest());
  CHECK(Holds(open, {}, model));
  DeleteMultiples(open, 5, model);
  open.Commit();
  CHECK(Holds({}, model));
}

TEST_CASE_METHOD(Fixture, "a narrowed snapshot holds back only the rows that it sees") {
  const auto replace_all = [&](Numbers& model) {
    Write([&](Transaction& transaction) {
      DeleteMultiples(transaction, 1, model);
      Insert(transaction, 40'000, model);
    });
  };
  Numbers model;
  replace_all(model);
  const Numbers seen = model;
  Transaction idle(*store);
  idle.ReadAt(store->holds().Narrow(idle.snapshot(), Snapshot::Holds::kOwnRows));
  for (int round = 0; round < 4; ++round) replace_all(model);
  CHECK(StoredRows() == 80'000);
  CHECK(Holds(idle, {}, seen));
  idle.ReadAt(store->holds().Narrow(idle.snapshot(), Snapshot::Holds::kNoRows));
  store->AwaitUpkeep();
  CHECK(StoredRows() == 40'000);
}

TEST_CASE_METHOD(Fixture, "retained rows merge, and leave memory") {
  options.tail_bytes = 16 << 10;
  Reopen();
  Numbers model;
  Write([&](Transaction& transaction) { Insert(transaction, 20'000, model); });
  const Numbers pinned = model;
  const Version pinned_at = store->Latest()->version;
  Write([&](Transaction& transaction) { transaction.Pin(kPin, pinned_at); });
  for (int64_t factor = 200; factor > 0; --factor) {
    Write([&](Transaction& transaction) { DeleteMultiples(transaction, factor, model); });
    REQUIRE(store->FindTable(kTable)->memory_bytes() <= options.tail_bytes);
  }
  CHECK(store->FindTable(kTable)->ClosedPartitions().size() < 8);
  Reopen();
  CHECK(Holds(RowSet::AsOf(pinned_at), pinned));
  CHECK(Holds({RowSet::Kind::kLost, pinned_at, store->Latest()->version}, pinned));
  CHECK(Holds({}, {}));
}

TEST_CASE_METHOD(Fixture, "a failure after a commit is stored stops the process") {
  Numbers model;
  store.reset();
  const pid_t child = fork();
  if (child == 0) {
    Reopen();
    store->OnCommit([](const auto& /*tables*/) { throw std::bad_alloc(); });
    Transaction transaction(*store);
    Insert(transaction, 1, model);
    try {
      transaction.Commit();
    } catch (const std::bad_alloc&) {
    }
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  CHECK(WEXITSTATUS(status) == EXIT_FAILURE);
  Reopen();
  CHECK(Holds({}, {1}));
}

TEST_CASE("positions keep their order through runs and their encoding") {
  std::mt19937 random(GENERATE(1, 2, 3));
  std::vector<uint32_t> starts(kPartitionRows / 8);
  std::iota(starts.begin(), starts.end(), 0);
  std::shuffle(starts.begin() + 100, starts.end(), random);
  Positions positions;
  std::vector<uint32_t> expected;
  for (const uint32_t start : starts) {
    for (uint32_t offset = random() % 8; offset < 8; offset += 1 + random() % 8 / 7) {
      positions.Add(expected.emplace_back(8 * start + offset));
    }
  }
  std::vector<uint32_t> found;
  Positions::Decode(positions.Encode()).ForEach([&](uint32_t each) { found.push_back(each); });
  CHECK(found == expected);
  CHECK(positions.size() == expected.size());
  CHECK(positions.bytes() < 2 * expected.size());
}

TEST_CASE("of two owners that wait for each other, the later one fails") {
  LockManager manager;
  LockManager::Owner first(manager);
  LockManager::Owner second(manager);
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
