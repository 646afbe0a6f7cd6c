#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

namespace freshet {

// The namespace, under every database of the REST catalog, in which a warehouse finds its inputs.
inline constexpr std::string_view kWorkNamespace = "freshet_work";

// What the catalog answers for a table.
struct ServedTable {
  std::string metadata_url;
  std::string metadata;  // As JSON.
};

// The tables of that namespace. They are never listed and their names cannot be guessed, so only an
// engine that was told a name can load one. Safe to call from any thread.
class WorkTables {
 public:
  // The table's name. It is served for as long as this lives, which must not outlive the
  // WorkTables.
  using Lease = std::shared_ptr<const std::string>;

  Lease Lend(ServedTable table);
  std::optional<ServedTable> Find(const std::string& name) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, ServedTable> tables_;
};

}  // namespace freshet
