#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "lake/managed/publication.h"
#include "types/variant.h"

namespace freshet {

// The namespace, under every database of the REST catalog, in which a warehouse finds its inputs.
inline constexpr std::string_view kWorkNamespace = "freshet_work";

// What the catalog answers for a table.
struct ServedTable {
  std::string metadata_url;
  std::string metadata;  // As JSON.
};

// A table without snapshots that is served, and never published. Its metadata is in no file unless
// the caller writes it at that URL.
Publication DraftOfTable(std::string location, iceberg::Schema schema);
std::string MetadataUrlOfDraft(const std::string& location);

// The tables of that namespace. They are never listed and their names cannot be guessed, so only an
// engine that was told a name can load one. Safe to call from any thread.
class WorkTables {
 public:
  // The table's name. It is served for as long as this lives, which must not outlive the
  // WorkTables.
  using Lease = std::shared_ptr<const std::string>;

  Lease Lend(ServedTable table);
  // A name under which an engine may create one table, at that location.
  Lease Expect(std::string location);
  std::optional<ServedTable> Find(const std::string& name) const;

  // What the engine then asks, with the JSON of its requests. They throw 42501 for a name that is
  // not expected, 42P07 if the table has been committed, and class 22 for a bad request.
  ServedTable Stage(Variant request);
  ServedTable Commit(const std::string& name, Variant request);
  void Drop(const std::string& name);

 private:
  struct Entry {
    std::optional<ServedTable> served;
    std::string location;  // Empty unless it is expected.
    std::optional<Publication> staged;
  };

  Lease Add(const char* prefix, Entry table);
  // Requires: the lock.
  Entry& Expected(const std::string& name);

  mutable std::mutex mutex_;
  std::map<std::string, Entry> tables_;
};

}  // namespace freshet
