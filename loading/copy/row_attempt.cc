// RowMaker::Make() of row_maker.h.
#include <algorithm>

#include "executor/write.h"
#include "functions/evaluator.h"
#include "loading/copy/row_maker.h"
#include "loading/formats/csv_splitter.h"
#include "loading/formats/members.h"
#include "types/integer_bounds.h"
#include "types/strings.h"
#include "types/text_scanner.h"
#include "types/value_text.h"

namespace freshet {
namespace {

bool IsRowError(const SqlError& error) {
  return error.IsDataError() || error.state() == SqlState::kNotNullViolation ||
         error.state() == SqlState::kCheckViolation;
}

}  // namespace

// Makes the rows of one batch of records. An expression or a constraint fails for a whole batch,
// so such a batch is halved until the bad rows stand alone.
class RowMaker::Attempt {
 public:
  Attempt(const RowMaker& maker, const Records& records, MadeRows& made)
      : maker_(maker), records_(records), made_(made) {}

  void Run(const FileMetadata& file, int64_t first_number) {
    Selection rows = AllRows(records_.origins.size());
    const FileFormat::Kind kind = maker_.format_.kind;
    source_ = records_.fields;
    if (maker_.matcher_) Match(rows);
    if (rows.empty()) return;
    if (!maker_.matcher_ && !is_csv())
      source_.columns = {WholeRecords(records_, kind, maker_.use_)};
    if (!maker_.read_metadata_.empty() || !maker_.use_.members.empty()) {
      source_ = Beside(source_, MetadataOf(file, records_, first_number, maker_.context_.now()));
      source_ = Beside(source_, MemberColumns(records_, kind, maker_.use_, maker_.context_));
    }
    MakeOrHalve(rows);
  }

 private:
  bool is_csv() const { return maker_.format_.kind == FileFormat::Kind::kCsv; }

  void Match(Selection& rows) {
    const bool is_json = maker_.format_.kind == FileFormat::Kind::kJson;
    ColumnMatcher::Matched matched =
        is_json ? maker_.matcher_->MatchJson(records_) : maker_.matcher_->MatchFields(records_);
    source_ = std::move(matched.columns);
    matched_fields_ = std::move(matched.fields);
    made_.has_matching_name = matched.has_match;
    if (!is_json) return;
    std::erase_if(rows, [&](uint32_t row) {
      if (Variant(records_.fields.columns[0].Get<Text>(row)).is_object()) return false;
      made_.faults.push_back({records_.origins[row],
                              {SqlState::kBadFileFormat,
                               "MATCH_BY_COLUMN_NAME needs an object, which this value is not; "
                               "STRIP_OUTER_ARRAY takes an array apart"}});
      return true;
    });
  }

  void MakeOrHalve(const Selection& rows) {
    if (has_stopped_) return;
    try {
      return Make(rows);
    } catch (const SqlError& error) {
      if (!IsRowError(error)) throw;
      if (rows.size() == 1) {
        made_.faults.push_back(FaultOf(rows.front(), error, blamed_));
        has_stopped_ = maker_.stops_at_fault_;
        return;
      }
    }
    const auto middle = rows.begin() + std::ssize(rows) / 2;
    MakeOrHalve({rows.begin(), middle});
    MakeOrHalve({middle, rows.end()});
  }

  // Adds nothing if it throws.
  void Make(Selection rows) {
    EvalContext& context = maker_.context_;
    blamed_.reset();
    Batch source = rows.size() == source_.size ? source_ : source_.Select(rows);
    if (maker_.condition_) {
      const Selection kept = SelectRows(*maker_.condition_, source, context);
      for (size_t i = 0; i < kept.size(); ++i) rows[i] = rows[kept[i]];
      rows.resize(kept.size());
      if (rows.empty()) return;
      source = source.Select(kept);
    }

    std::vector<RecordFault> faults;
    std::vector<bool> is_bad(rows.size());
    Batch converted{{}, rows.size()};
    for (size_t column = 0; column < maker_.values_.size(); ++column) {
      blamed_ = column;
      const Vector values = ValuesOf(*maker_.values_[column], source);
      const FieldConverter& converter = maker_.converters_[column];
      Selection bad;
      converted.columns.push_back(converter.Convert(values, bad));
      const auto reject = [&](uint32_t row, const SqlError& error) {
        if (!is_bad[row]) faults.push_back(FaultOf(rows[row], error, column));
        is_bad[row] = true;
      };
      for (const uint32_t row : bad) reject(row, converter.ErrorOf(values, row));
      RejectShortYears(converted.columns.back(), rows, reject);
      if (const ExprPtr& dates = maker_.guessed_dates_[column]) {
        made_.dates[column].Add(dates == maker_.values_[column] ? values
                                                                : ValuesOf(*dates, source));
      }
    }
    if (!faults.empty()) converted = converted.Select(RowsWhere(is_bad, false));
    if (converted.size > 0) made_.rows.push_back(Complete(converted));
    std::ranges::move(faults, std::back_inserter(made_.faults));
  }

  // A column of a Parquet file keeps its own type.
  Vector ValuesOf(const Expr& expr, const Batch& source) const {
    if (expr.kind == Expr::Kind::kColumn) return source.columns[expr.column];
    return Evaluate(expr, source, maker_.context_);
  }

  void RejectShortYears(const Vector& values, const Selection& rows, const auto& reject) const {
    const bool has_years = values.type().id == TypeId::kDate || values.type().IsTimestamp();
    if (!has_years || maker_.format_.kind == FileFormat::Kind::kParquet) return;
    const bool are_all_since_1970 =
        values.physical() == Physical::kInt64 && values.base_size() > 0 &&
        IntegerBounds({values.data<int64_t>(), values.base_size()}).first >= 0;
    if (are_all_since_1970) return;
    for (uint32_t row = 0; row < rows.size(); ++row) {
      const Text record = records_.origins[rows[row]].written;
      const std::optional<int> year = ShortYearIn(values, row, record);
      if (!year) continue;
      reject(row, SqlError(SqlState::kDatetimeOverflow,
                           Concat("a date of ", QuotedValue(TrimBlanks(record)),
                                  " would be in the year ", *year,
                                  "; two digits need YY in its format, and not YYYY")));
    }
  }

  // Adds the defaults, and checks the constraints.
  Batch Complete(const Batch& converted) {
    blamed_.reset();
    for (size_t column = 0; column < converted.columns.size() && !blamed_; ++column) {
      const bool is_required = maker_.table()->columns[maker_.positions_[column]].not_null;
      if (is_required && converted.columns[column].IsNull(0)) blamed_ = column;
    }
    Batch whole = EvaluateAll(maker_.clause_.values, converted, maker_.context_);
    CheckConstraints(maker_.clause_, whole, maker_.context_);
    return whole;
  }

  // For a cast that failed, unless its message speaks of a format already.
  const char* AdviceOnDates(const SqlError& error) const {
    if (error.state() != SqlState::kInvalidDatetime ||
        ToLower(error.message()).find("format") != std::string::npos) {
      return "";
    }
    return maker_.format_.kind == FileFormat::Kind::kJson
               ? "; DATE_FORMAT and its kin can say how it is written"
               : "; TO_DATE and its kin take a format";
  }

  RecordFault FaultOf(uint32_t row, const SqlError& error, std::optional<size_t> column) const {
    RecordFault fault{records_.origins[row], error};
    if (!column) return fault;
    const std::string& name = maker_.columns_[*column].name;
    fault.column = Concat(Quoted(maker_.table()->name), "[", Quoted(name), ":", *column + 1, "]");
    if (error.state() != SqlState::kNotNullViolation) {
      fault.error = SqlError(error.state(), Concat("column ", Quoted(name), ": ", error.message(),
                                                   AdviceOnDates(error)))
                        .Hint(error.hint());
    }
    const std::optional<size_t> field = FieldOf(*column);
    if (!field) return fault;
    std::deque<std::string> copies;
    CsvSplitter splitter(maker_.format_.csv, *field + 1);
    const std::vector<CsvField>& fields = splitter.Split(fault.origin.written, copies).fields;
    if (*field >= fields.size()) return fault;
    fault.at = fields[*field].written.data() - fault.origin.written.data();
    const Text text = fields[*field].text;
    fault.origin.may_be_header =
        EqualsIgnoreCase(text, name) ||
        (fault.origin.may_be_header && std::ranges::none_of(text, IsDigit));
    return fault;
  }

  // The first CSV field that a column is made of.
  std::optional<size_t> FieldOf(size_t column) const {
    std::optional<size_t> field;
    ForEachColumn(*maker_.values_[column], [&](ColumnId read) {
      if (!field && is_csv() && read < maker_.source_fields_) field = read;
    });
    return field && maker_.matcher_ ? matched_fields_[*field] : field;
  }

  const RowMaker& maker_;
  const Records& records_;
  MadeRows& made_;
  Batch source_;
  std::vector<std::optional<size_t>> matched_fields_;
  std::optional<size_t> blamed_;  // The column at fault, if a lone row fails now.
  bool has_stopped_ = false;
};

MadeRows RowMaker::Make(const Records& records, const FileMetadata& file,
                        int64_t first_number) const {
  MadeRows made{.faults = records.faults};
  made.dates.resize(columns_.size());
  Attempt(*this, records, made).Run(file, first_number);
  std::ranges::sort(made.faults, {}, [](const RecordFault& fault) { return fault.origin.index; });
  return made;
}

}  // namespace freshet
