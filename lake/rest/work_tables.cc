#include "lake/rest/work_tables.h"

#include "functions/scalar/generation.h"

namespace freshet {

WorkTables::Lease WorkTables::Lend(ServedTable table) {
  std::string name = "input_" + RandomUuid();
  std::erase(name, '-');
  const std::lock_guard lock(mutex_);
  const auto entry = tables_.emplace(std::move(name), std::move(table)).first;
  return {&entry->first, [this, entry](const std::string* /*name*/) {
            const std::lock_guard ending(mutex_);
            tables_.erase(entry);
          }};
}

std::optional<ServedTable> WorkTables::Find(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  return tables_.contains(name) ? std::optional(tables_.at(name)) : std::nullopt;
}

}  // namespace freshet
