#pragma once

// Iceberg's REST catalog, through which other engines find the managed tables. A client's
// `warehouse` is a database, which becomes the prefix of its paths, and a namespace is a schema.
//
//   GET        config?warehouse=D
//   GET        D/namespaces
//   GET, HEAD  D/namespaces/S
//   GET        D/namespaces/S/tables
//   GET, HEAD  D/namespaces/S/tables/T
//   POST       D/namespaces/S/tables/T/metrics      is accepted, and ignored
//
// In the namespace of work_tables.h it also takes these, for a table that a warehouse waits for:
//
//   POST          D/namespaces/S/tables             with stage-create
//   POST, DELETE  D/namespaces/S/tables/T

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "catalog/resolver.h"
#include "lake/managed/publishing_jobs.h"
#include "lake/rest/work_tables.h"
#include "types/json_text.h"

namespace freshet {

struct CatalogRequest {
  std::string method;
  std::string path;  // What follows /iceberg/v1/, as it was sent.
  std::function<std::string(std::string_view name)> parameter;  // Empty if there is none.
  std::function<std::optional<std::string>(size_t most_bytes)>
      read_body;  // Nothing if it is longer.
};

struct CatalogReply {
  // `type` is the name of an exception of Iceberg's.
  static CatalogReply Error(int status, std::string_view type, std::string_view message);

  int status = 200;
  std::optional<Json> body;
};

// Safe to call from any thread.
class RestCatalog {
 public:
  // All three must outlive it.
  RestCatalog(Engine& engine, PublishingJobs& publishing, WorkTables& work_tables)
      : engine_(engine), publishing_(publishing), work_tables_(work_tables) {}

  // The resolver has the rights of the login. What it may not see looks missing, and to load a
  // table takes SELECT.
  CatalogReply Answer(const CatalogRequest& request, const Resolver& resolver) const;

 private:
  using Path = std::vector<std::string>;  // What follows `namespaces`.

  CatalogReply Read(const Object& database, const Path& path, const Resolver& resolver) const;
  CatalogReply AnswerForWork(const CatalogRequest& request, const Path& path) const;
  CatalogReply ChangeWork(const CatalogRequest& request, const Path& path) const;
  CatalogReply Load(const Object& table) const;

  Engine& engine_;
  PublishingJobs& publishing_;
  WorkTables& work_tables_;
};

}  // namespace freshet
