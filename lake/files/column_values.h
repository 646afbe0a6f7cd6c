#pragma once

#include "lake/iceberg/schema.h"
#include "loading/parquet/schema.h"
#include "types/vector.h"

namespace freshet {

// The values of a file's column, as the table's present schema has them. The members of a nested
// one are found by id too, so they follow renames. Throws class 22 if the types do not agree.
Vector ValuesOfField(const Vector& values, const parquet::Node& column,
                     const iceberg::Field& field);

// Of 16 bytes.
std::string UuidText(Text bytes);

}  // namespace freshet
