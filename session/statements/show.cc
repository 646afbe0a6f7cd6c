#include "session/statements/show.h"

#include "session/engine.h"
#include "session/statements/register.h"

namespace freshet {

Fields ShowFields(const Fields& more) {
  Fields fields = {{"created_on", TypeId::kTimestampLtz},
                   {"name", Type::Name()},
                   {"database_name", Type::Name()},
                   {"schema_name", Type::Name()}};
  fields.insert(fields.end(), more.begin(), more.end());
  return fields;
}

Row ShowRow(const Object& object, const Catalog& catalog, const Row& more) {
  const std::vector<std::string> path = catalog.PathOf(object);
  Row row = {Value::Instant(object.created_on), Value::String(object.name), Value::String(path[0]),
             Value::String(path[1])};
  row.insert(row.end(), more.begin(), more.end());
  return row;
}

void RegisterShow(Engine& /*engine*/) {}

}  // namespace freshet
