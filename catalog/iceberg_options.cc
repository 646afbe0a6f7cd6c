#include "catalog/iceberg_options.h"

#include "catalog/object.h"
#include "types/error.h"
#include "types/strings.h"

namespace freshet {

bool IsManagedIceberg(const Object& table) {
  return table.iceberg && table.iceberg->catalog_integration == 0;
}

bool IsForeignIceberg(const Object& table) {
  return table.iceberg && table.iceberg->catalog_integration != 0;
}

void RefuseIfForeign(const Object& table, std::string_view verb) {
  if (!IsForeignIceberg(table)) return;
  throw SqlError(SqlState::kFeatureNotSupported,
                 Concat("cannot ", verb, " ", table.Label(), ": another catalog manages it"))
      .Hint("Change it with the engine that writes it, and run ALTER ICEBERG TABLE ... REFRESH.");
}

Type ColumnTypeIn(const Object& table, Type type) {
  constexpr int kMicrosecondDigits = 6;
  const bool is_too_fine =
      table.iceberg && HasSeconds(type.id) && type.fraction_digits() > kMicrosecondDigits;
  return is_too_fine ? Type::Time(type.id, kMicrosecondDigits) : type;
}

}  // namespace freshet
