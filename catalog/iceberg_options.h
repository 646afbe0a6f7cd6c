#pragma once

// What makes a table or dynamic table an Iceberg table. `lake/` acts on it.
//
// A *managed* one stores its rows as any other does, and they are also published. The rows of a
// *foreign* one lie in files that another engine writes, and storage holds only the list of those.

#include <string>
#include <string_view>

#include "storage/row_set.h"
#include "types/type.h"

namespace freshet {

struct Object;

struct IcebergOptions {
  ObjectId volume = 0;
  std::string base_location;  // Of a managed table. Empty for the default.
  // The rest are a foreign table's.
  ObjectId catalog_integration = 0;
  std::string catalog_namespace;
  std::string catalog_table_name;
  bool auto_refresh = false;

  bool operator==(const IcebergOptions&) const = default;

  static void Tags(const auto& tag) {
    tag("volume", &IcebergOptions::volume);
    tag("base_location", &IcebergOptions::base_location);
    tag("catalog_integration", &IcebergOptions::catalog_integration);
    tag("catalog_namespace", &IcebergOptions::catalog_namespace);
    tag("catalog_table_name", &IcebergOptions::catalog_table_name);
    tag("auto_refresh", &IcebergOptions::auto_refresh);
  }
};

bool IsManagedIceberg(const Object& table);
bool IsForeignIceberg(const Object& table);

// Throws 0A000 for a foreign table. `verb` is as in "cannot insert into".
void RefuseIfForeign(const Object& table, std::string_view verb);

// What a column of this table makes of a type: Iceberg's times end at microseconds.
Type ColumnTypeIn(const Object& table, Type type);

// LONG. In a managed table it holds only what fits 64 bits.
inline constexpr Type kLongType = Type::Integer(19);

}  // namespace freshet
