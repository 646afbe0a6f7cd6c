#include "lake/rest/rest_catalog.h"

#include <absl/strings/str_split.h>

#include "lake/iceberg/json_fields.h"
#include "loading/files/http_transfer.h"
#include "loading/files/s3_store.h"
#include "types/strings.h"
#include "types/value_text.h"

namespace freshet {
namespace {

// As it is spelled, or else as SQL would read it without quotes. Null if it looks missing.
ObjectPtr FindServed(ObjectId parent, ObjectKind kind, const std::string& name,
                     const Resolver& resolver) {
  ObjectPtr found = resolver.catalog().FindIn(parent, kind, {name, /*quoted=*/true});
  if (!found) found = resolver.catalog().FindIn(parent, kind, {ToLower(name)});
  return found && resolver.Sees(*found) && !IsInformationSchema(*found) ? found : nullptr;
}

CatalogReply NoSuch(const char* kind, const std::string& name) {
  return CatalogReply::Error(404, Concat("NoSuch", kind, "Exception"),
                             Concat(ToLower(kind), " ", QuotedValue(name), " does not exist"));
}

CatalogReply NoSuchPath() {
  return CatalogReply::Error(404, "NotFoundException", "there is no such path");
}

CatalogReply ReadOnly() {
  return CatalogReply::Error(403, "ForbiddenException",
                             "this catalog is read-only: change its tables with SQL in Freshet");
}

CatalogReply NamespaceReply(std::string_view name) {
  return {200,
          Json::Object({{"namespace", Json::Array({name})}, {"properties", Json::Object({})}})};
}

CatalogReply TableReply(const ServedTable& table) {
  return {200, Json::Object({{"metadata-location", table.metadata_url},
                             {"metadata", Json::Verbatim(table.metadata)},
                             {"config", Json::Object({})}})};
}

CatalogReply ListNamespaces(const Object& database, const Resolver& resolver) {
  std::vector<Json> names;
  for (const ObjectPtr& schema : resolver.Children(database.id)) {
    if (schema->kind == ObjectKind::kSchema && !IsInformationSchema(*schema))
      names.push_back(Json::Array({schema->name}));
  }
  return {200, Json::Object({{"namespaces", Json::Array(names)}})};
}

CatalogReply ListTables(const std::string& name_space, const std::vector<ObjectPtr>& objects) {
  std::vector<Json> names;
  for (const ObjectPtr& table : objects) {
    if (!IsManagedIceberg(*table)) continue;
    names.push_back(
        Json::Object({{"namespace", Json::Array({name_space})}, {"name", table->name}}));
  }
  return {200, Json::Object({{"identifiers", Json::Array(names)}})};
}

}  // namespace

CatalogReply CatalogReply::Error(int status, std::string_view type, std::string_view message) {
  return {status,
          Json::Object(
              {{"error", Json::Object({{"message", message}, {"type", type}, {"code", status}})}})};
}

CatalogReply RestCatalog::Answer(const CatalogRequest& request, const Resolver& resolver) const
    try {
  Path path;
  for (const absl::string_view part : absl::StrSplit(request.path, '/', absl::SkipEmpty()))
    path.push_back(DecodeFormText(FromAbsl(part)));
  const bool reads = request.method == "GET" || request.method == "HEAD";
  const bool is_config = reads && path == Path{"config"};
  if (!is_config && (path.size() < 2 || path[1] != "namespaces"))
    return reads ? NoSuchPath() : ReadOnly();

  std::string name = is_config ? request.parameter("warehouse") : path[0];
  if (name.empty()) name = kDefaultDatabase;
  const ObjectPtr database = FindServed(kServer, ObjectKind::kDatabase, name, resolver);
  if (!database) return NoSuch("Warehouse", name);
  if (is_config) {
    return {200, Json::Object(
                     {{"defaults", Json::Object({})},
                      {"overrides", Json::Object({{"prefix", PercentEncode(database->name)}})}})};
  }
  path.erase(path.begin(), path.begin() + 2);
  if (request.method == "POST" && path.size() == 4 && path[1] == "tables" && path[3] == "metrics")
    return {204};
  // Namespaces have one level.
  if (reads && path.empty() && !request.parameter("parent").empty())
    return {200, Json::Object({{"namespaces", Json::Array({})}})};
  CatalogReply reply = !path.empty() && path[0] == kWorkNamespace ? AnswerForWork(request, path)
                       : reads                                    ? Read(*database, path, resolver)
                                                                  : ReadOnly();
  return request.method == "HEAD" && reply.status == 200 ? CatalogReply{204} : std::move(reply);
} catch (const SqlError& error) {
  return CatalogReply::Error(503, "ServiceUnavailableException", error.message());
}

CatalogReply RestCatalog::Read(const Object& database, const Path& path,
                               const Resolver& resolver) const {
  if (path.empty()) return ListNamespaces(database, resolver);
  const ObjectPtr schema = FindServed(database.id, ObjectKind::kSchema, path[0], resolver);
  if (!schema) return path.size() == 3 ? NoSuch("Table", path[2]) : NoSuch("Namespace", path[0]);
  if (path.size() == 1) return NamespaceReply(schema->name);
  if (path[1] != "tables" || path.size() > 3) return NoSuchPath();
  if (path.size() == 2) return ListTables(path[0], resolver.Children(schema->id));
  const ObjectPtr table = FindServed(schema->id, ObjectKind::kTable, path[2], resolver);
  if (!table || !IsManagedIceberg(*table)) return NoSuch("Table", path[2]);
  if (resolver.Allows(*table, privilege::kSelect)) return Load(*table);
  return CatalogReply::Error(403, "ForbiddenException",
                             resolver.Denied(*table, privilege::kSelect).message());
}

CatalogReply RestCatalog::AnswerForWork(const CatalogRequest& request, const Path& path) const {
  if (request.method != "GET" && request.method != "HEAD") return ChangeWork(request, path);
  if (path.size() == 1) return NamespaceReply(kWorkNamespace);
  if (path[1] != "tables" || path.size() > 3) return NoSuchPath();
  if (path.size() == 2) return ListTables(path[0], {});
  const std::optional<ServedTable> table = work_tables_.Find(path[2]);
  return table ? TableReply(*table) : NoSuch("Table", path[2]);
}

CatalogReply RestCatalog::ChangeWork(const CatalogRequest& request, const Path& path) const try {
  constexpr size_t kMostRequestBytes = size_t{4} << 20;
  if (path.size() < 2 || path.size() > 3 || path[1] != "tables") return ReadOnly();
  if (request.method == "DELETE" && path.size() == 3) {
    work_tables_.Drop(path[2]);
    return {204};
  }
  if (request.method != "POST") return ReadOnly();
  const std::optional<std::string> body = request.read_body(kMostRequestBytes);
  if (!body) return CatalogReply::Error(413, "BadRequestException", "the body is over 4 MiB");
  const iceberg::JsonDocument json(*body);
  if (path.size() == 3) return TableReply(work_tables_.Commit(path[2], json.root()));
  const ServedTable staged = work_tables_.Stage(json.root());
  return {200, Json::Object({{"metadata", Json::Verbatim(staged.metadata)}})};
} catch (const SqlError& error) {
  if (error.state() == SqlState::kInsufficientPrivilege) {
    return CatalogReply::Error(403, "ForbiddenException", error.message());
  }
  const bool exists = error.state() == SqlState::kDuplicateTable;
  return CatalogReply::Error(exists ? 409 : 400,
                             exists ? "AlreadyExistsException" : "BadRequestException",
                             error.message());
}

// A table that is new is published at once.
CatalogReply RestCatalog::Load(const Object& table) const {
  std::optional<Publication> publication =
      ReadPublication(table.id, std::nullopt, Transaction(engine_.store()));
  if (!publication || publication->snapshots.empty())
    publication = publishing_.Publish(table.id, [] {});
  if (!publication) return NoSuch("Table", table.name);
  return TableReply({publication->metadata_url, MetadataText(*publication)});
}

}  // namespace freshet
