// Signs that a CSV file is not being read as its author meant.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "loading/formats/csv_splitter.h"
#include "types/error.h"

namespace freshet {

// Throws if a line that should have so many fields, or with 0 any number, has another delimiter.
void CheckDelimiter(Text line, size_t fields, const CsvSyntax& syntax);
// Throws if a skipped line that ends the file holds several records.
void CheckLastHeaderLine(Text line, const CsvSyntax& syntax);
// Throws if a header names some of the columns that its fields fill by position in another order.
void CheckHeaderOrder(const CsvRecord& header, const std::vector<std::string>& columns);
// Whether the record starts as a JSON object or an array of them does.
bool LooksLikeJson(Text record);

// Why one of the record's first fields was cut in the wrong place, if there is a sign of it. The
// file's records have at least `usual_fields`.
std::optional<SqlError> FindWrongCut(const CsvRecord& record, size_t usual_fields,
                                     const CsvSyntax& syntax);

}  // namespace freshet
