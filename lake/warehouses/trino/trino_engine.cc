#include "lake/warehouses/trino/trino_engine.h"

#include <utility>

#include "lake/warehouses/trino/client.h"
#include "lake/warehouses/trino/queries.h"
#include "lake/warehouses/trino/values.h"
#include "types/strings.h"

namespace freshet {
namespace {

// Trino takes a million by default, and the tables' real names are longer than those of a trial.
constexpr size_t kLongestQueryText = 900'000;

class TrinoEngine final : public QueryEngine {
 public:
  explicit TrinoEngine(EngineAddress address) : address_(std::move(address)) {}

  std::string TextOf(const EngineQuery& query) const override {
    std::string text = trino::QueryText(address_.catalog, query);
    if (text.size() <= kLongestQueryText) return text;
    throw CannotSend(Concat("a query of more than ", kLongestQueryText, " characters"));
  }

  void WriteResult(const EngineQuery& query, const EngineTable& target,
                   const EngineWait& wait) const override {
    Create(target, TextOf(query), wait);
  }

  void WriteDifference(const std::vector<Type>& types, const EngineTable& before,
                       const EngineTable& after, const EngineTable& target,
                       const EngineWait& wait) const override {
    Create(target, trino::DifferenceText(address_.catalog, types, before, after), wait);
  }

 private:
  void Create(const EngineTable& table, const std::string& query, const EngineWait& wait) const {
    trino::RunStatement(address_,
                        Concat("CREATE TABLE ", trino::TableName(address_.catalog, table),
                               " WITH (format = 'PARQUET', location = ",
                               trino::TextLiteral(table.location), ") AS\n", query),
                        wait);
  }

  EngineAddress address_;
};

}  // namespace

std::unique_ptr<const QueryEngine> MakeTrinoEngine(EngineAddress address) {
  return std::make_unique<TrinoEngine>(std::move(address));
}

}  // namespace freshet
