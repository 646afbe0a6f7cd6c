#include "lake/warehouses/external_files.h"

#include <algorithm>
#include <set>
#include <utility>

#include "executor/execution.h"
#include "loading/external/external_tables.h"
#include "loading/parquet/file_reader.h"
#include "loading/stages/file_listing.h"
#include "planner/conditions.h"
#include "planner/member_reads.h"
#include "session/statement_run.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr int kIcebergTimeDigits = 6;

// The columns of an external table in terms of its source of files.
struct SourcedColumns {
  PlanPtr listing;
  std::vector<ExprPtr> listed;  // Over that: each file's key and its size.
  std::vector<std::pair<StoredColumn, Field>> members;
  std::vector<std::pair<StoredColumn, ExprPtr>> of_files;  // Over the listing.
};

std::optional<SourcedColumns> TraceColumns(PlanPtr plan, const std::vector<StoredColumn>& columns) {
  std::vector<ExprPtr> exprs = RefsTo(plan->columns);
  while (const auto* project = plan->As<op::Project>()) {
    for (ExprPtr& expr : exprs) expr = Substitute(expr, plan->columns, project->exprs);
    plan = plan->inputs[0];
  }
  const auto* source = plan->As<op::TableCall>();
  if (source == nullptr) return std::nullopt;
  const std::vector<ExprPtr>& arguments = source->call.arguments;
  SourcedColumns traced{plan->inputs[0], {arguments.front(), arguments.back()}};
  std::set<std::string> names;
  for (size_t i = 0; i < exprs.size(); ++i) {
    const std::optional<MemberRead> read = AsMemberRead(*exprs[i]);
    if (read && read->record == AddedColumns(*plan).front().id &&
        names.insert(ToLower(read->member.name)).second) {
      traced.members.emplace_back(columns[i], read->member);
    } else if (IsOver(*exprs[i], *traced.listing)) {
      traced.of_files.emplace_back(columns[i], exprs[i]);
    } else {
      return std::nullopt;
    }
  }
  return traced;
}

// Empty if Iceberg has none that is stored so.
std::string IcebergTypeOf(const parquet::Leaf& leaf) {
  using parquet::Meaning;
  using parquet::Storage;
  const parquet::SchemaElement& element = leaf.element;
  if (element.meaning == Meaning::kNone) {
    if (element.storage == Storage::kInt32) return "int";
    if (element.storage == Storage::kInt64) return "long";
    if (element.storage == Storage::kFloat) return "float";
    if (element.storage == Storage::kDouble) return "double";
    return element.storage == Storage::kBoolean ? "boolean" : "";
  }
  const bool is_plain =
      element.meaning == Meaning::kString || element.meaning == Meaning::kDate ||
      element.meaning == Meaning::kDecimal ||
      (element.meaning == Meaning::kTimestamp && element.unit != parquet::TimeUnit::kNanos);
  return is_plain ? iceberg::TypeFor(leaf.type).value_or("") : "";
}

// The engine's cast of a number is Freshet's. Any other value must stay as it is.
bool IsReadAsItIs(Type stored, Type declared) {
  if (stored.id != declared.id || declared.IsCollated()) return false;
  return HasSeconds(declared.id) ? declared.fraction_digits() >= kIcebergTimeDigits
                                 : declared.length == 0;
}

// Notes the member's type, which is empty until a file has it. Returns false unless this file
// agrees. An engine matches names in any case, and Freshet exactly.
bool NoteMember(const parquet::Schema& file, const Field& member, std::string& type) {
  for (const parquet::Node& column : file.columns) {
    if (column.field_id) return false;
    if (!EqualsIgnoreCase(column.name, member.name)) continue;
    if (column.name != member.name || column.kind != parquet::Node::Kind::kValue) return false;
    const parquet::Leaf& leaf = file.leaves[column.first_leaf];
    const std::string own = IcebergTypeOf(leaf);
    if (own.empty() || !IsReadAsItIs(leaf.type, member.type)) return false;
    if (type.empty()) type = own;
    if (type != own) return false;
  }
  return true;
}

Generator<Batch> EachOf(std::vector<Batch> batches) {
  for (Batch& batch : batches) co_yield std::move(batch);
}

class FilePasser {
 public:
  FilePasser(const ObjectPtr& table, SourcedColumns columns, Exchange& exchange, StatementRun& run)
      : table_(table), columns_(std::move(columns)), exchange_(exchange), run_(run) {
    for (const auto& [column, member] : columns_.members) {
      schema_.push_back({column.id, Concat("c", column.id)});
      mapping_.push_back({column.id, {member.name}});
    }
  }

  std::optional<PassedFiles> TryPass() {
    const StageContext context{
        run_.engine(), run_.shared_catalog(), {}, [this] { run_.context().CheckCanceled(); }};
    const Location location = ListedLocation(table_, "", context);
    std::vector<Batch> listed = ReadListing();
    for (Batch& batch : listed) {
      Vector urls = Vector::Allocate(TypeId::kText, batch.size);
      for (size_t row = 0; row < batch.size; ++row) {
        const std::optional<std::string> url =
            exchange_.volume().UrlOf(location, std::string(batch.columns[0].Get<Text>(row)));
        if (!url || !TryAdd(*url, batch.columns[1].Get<int64_t>(row))) return std::nullopt;
        urls.mutable_data<Text>()[row] = urls.CopyString(*url);
      }
      batch.columns[1] = std::move(urls);
      batch.columns.erase(batch.columns.begin());
    }
    if (files_.empty()) return PassedFiles{{{.is_empty = true}}};
    CompleteSchema();
    PassedFiles passed{exchange_.Gather(schema_, std::move(files_), mapping_)};
    if (!columns_.of_files.empty()) AddValuesOfFiles(std::move(listed), passed);
    return passed;
  }

 private:
  // Each file's key and size, and then its values.
  std::vector<Batch> ReadListing() {
    std::vector<ExprPtr> exprs = columns_.listed;
    for (const auto& [column, value] : columns_.of_files) exprs.push_back(value);
    PlanColumns added;
    for (const ExprPtr& expr : exprs)
      added.push_back({static_cast<ColumnId>(added.size()), expr->type});
    Execution& execution = run_.execution();
    return execution.Materialize(
        *execution.Open(MakePlan(op::Project{exprs}, {columns_.listing}, added)));
  }

  bool TryAdd(const std::string& url, int64_t size) {
    run_.context().CheckCanceled();
    parquet::FileBytes bytes = exchange_.volume().Open(url, size);
    iceberg::ContentFile file{.url = url, .bytes = bytes.size};
    const parquet::FileReader reader =
        BlamingFile(url, [&] { return parquet::FileReader(std::move(bytes), {}); });
    for (size_t i = 0; i < schema_.size(); ++i) {
      if (!NoteMember(reader.schema(), columns_.members[i].second, schema_[i].type)) return false;
    }
    file.rows = reader.FirstRowOf(reader.row_groups().size());
    if (file.rows > 0) files_.push_back(std::move(file));
    return true;
  }

  // A column that no file has is NULL in any type.
  void CompleteSchema() {
    for (size_t i = 0; i < schema_.size(); ++i) {
      if (!schema_[i].type.empty()) continue;
      schema_[i].type = iceberg::TypeFor(columns_.members[i].second.type).value();
    }
    if (schema_.empty()) schema_.push_back({kUrlColumn + 1, "nothing", "boolean"});
  }

  void AddValuesOfFiles(std::vector<Batch> listed, PassedFiles& passed) {
    std::vector<StoredColumn> columns = {{kUrlColumn, TypeId::kText}};
    for (const auto& [column, value] : columns_.of_files) columns.push_back(column);
    passed.values = exchange_.Copy(table_->Label(), columns, EachOf(std::move(listed)));
    EngineTable& files = passed.files.table;
    const EngineTable& values = passed.values->table;
    files.file_values = {values.name, values.columns.at(kUrlColumn)};
    files.columns.insert(values.columns.begin(), values.columns.end());
  }

  static constexpr StoredColumnId kUrlColumn = 1'000'000;  // Beyond those of any table.

  const ObjectPtr& table_;
  SourcedColumns columns_;
  Exchange& exchange_;
  StatementRun& run_;
  iceberg::Schema schema_;  // Of the members.
  iceberg::NameMapping mapping_;
  std::vector<iceberg::ContentFile> files_;
};

}  // namespace

std::optional<PassedFiles> TryPassFiles(const ObjectPtr& table, const PlanPtr& rows,
                                        const std::vector<StoredColumn>& columns,
                                        Exchange& exchange, StatementRun& run) {
  const FileFormat format = FormatOfExternalTable(*table);
  const bool changes_text =
      format.csv.trim_space || !format.null_if.empty() || format.replace_invalid_characters;
  if (format.kind != FileFormat::Kind::kParquet || changes_text) return std::nullopt;
  std::optional<SourcedColumns> traced = TraceColumns(rows, columns);
  if (!traced) return std::nullopt;
  return FilePasser(table, *std::move(traced), exchange, run).TryPass();
}

}  // namespace freshet
