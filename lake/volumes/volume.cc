#include "lake/volumes/volume.h"

#include <map>
#include <utility>

#include "loading/files/folder_store.h"
#include "loading/options.h"
#include "loading/stages/buckets.h"
#include "session/engine.h"

namespace freshet {
namespace {

const ast::Option& RequiredIn(const ast::Options& location, const char* name) {
  if (const ast::Option* option = ast::FindOption(location, name)) return *option;
  throw SqlError(SqlState::kSyntaxError, "a storage location needs " + ToUpper(name));
}

std::string BaseUrlIn(const ast::Options& location) {
  const ast::Option& provider = RequiredIn(location, "storage_provider");
  const std::map<std::string, std::string> schemes = {
      {"S3", "s3://"}, {"S3GOV", "s3://"}, {"S3COMPAT", "s3compat://"}, {"LOCAL", "file://"}};
  const auto scheme = schemes.find(ToUpper(provider.AsText()));
  if (scheme == schemes.end()) throw UnsupportedValue(provider);
  const ast::Option& option = RequiredIn(location, "storage_base_url");
  const std::string& url = option.AsText();
  if (!ToLower(url).starts_with(scheme->second)) {
    throw InvalidValue(option, "a URL that starts with " + scheme->second);
  }
  return url.ends_with('/') || url.size() == scheme->second.size() ? url : url + "/";
}

const Object& VolumeWithId(ObjectId id, const Catalog& catalog) {
  if (const ObjectPtr volume = catalog.Find(id)) return *volume;
  throw SqlError(SqlState::kUndefinedObject, "the table's external volume has been dropped");
}

const FolderStore* FolderOf(const Location& location) {
  return dynamic_cast<const FolderStore*>(location.store.get());
}

}  // namespace

StorageLocation StorageLocationOf(const Object& volume) {
  const ast::Option* all = ast::FindOption(KeptOptions(volume), "storage_locations");
  if (all == nullptr)
    throw SqlError(SqlState::kSyntaxError, volume.Label() + " needs STORAGE_LOCATIONS");
  if (all->value.list.empty() || all->value.list.front().options.empty()) {
    throw SqlError(SqlState::kInvalidParameter,
                   "STORAGE_LOCATIONS takes ((NAME = '...' STORAGE_PROVIDER = '...' ...))");
  }
  const ast::Options& first = all->value.list.front().options;
  StorageLocation location{BaseUrlIn(first)};
  AllowOnly(first,
            {"name", "storage_provider", "storage_base_url", "storage_endpoint", "credentials",
             "storage_aws_role_arn", "storage_aws_external_id", "encryption"},
            "a storage location");
  for (ast::Option option : first) {
    if (option.name == "storage_endpoint") option.name = "endpoint";
    if (option.name == "credentials") KeysIn(option);
    location.access.push_back(std::move(option));
  }
  return location;
}

Volume::Volume(ObjectId id, const Catalog& catalog, Engine& engine,
               std::function<void()> check_canceled)
    : Volume(VolumeWithId(id, catalog), engine, std::move(check_canceled)) {}

Volume::Volume(const Object& volume, Engine& engine, std::function<void()> check_canceled)
    : label_(volume.Label()),
      allows_writes_(FlagIn(KeptOptions(volume), "allow_writes", /*by_default=*/true)) {
  const StorageLocation stored = StorageLocationOf(volume);
  const StageContext context{engine, engine.catalogs().Latest(), {}, std::move(check_canceled)};
  location_ = ResolveLocation({.kind = ast::StageLocation::Kind::kUrl, .path = stored.url}, context,
                              stored.access);
  base_key_ = location_.is_bucket()
                  ? location_.prefix
                  : (FolderOf(location_)->Resolve(location_.prefix) / "").string();
  url_ = location_.store_id + base_key_;
}

// Engines differ in how they spell a scheme: file:/path, file:///path, /path, s3a://.
std::string Volume::KeyOf(const std::string& url) const {
  std::string key;
  if (location_.is_bucket()) {
    const std::string bucket = location_.store_id.substr(location_.store_id.find(':'));
    for (const char* scheme : {"s3", "s3a", "s3n", "s3compat"}) {
      if (url.starts_with(scheme + bucket)) key = "/" + url.substr(url.find(':') + bucket.size());
    }
  } else if (url.starts_with("file:/") || url.starts_with('/')) {
    key = "/" + url.substr(std::min(url.find_first_not_of('/', url.find('/')), url.size()));
  }
  if (!key.empty() && (key + "/").find("/../") == std::string::npos) {
    key = location_.is_bucket() ? key.substr(1) : FolderOf(location_)->Resolve(key).string();
    if (key.starts_with(base_key_)) return key;
  }
  throw SqlError(SqlState::kInsufficientPrivilege, Concat(Quoted(url), " lies outside ", label_));
}

bool Volume::Has(const std::string& url) const {
  return location_.store->Find(KeyOf(url)).has_value();
}

std::optional<std::string> Volume::UrlOf(const Location& stage, const std::string& key) const {
  if (stage.store_id != location_.store_id) return std::nullopt;
  const std::string own_key = stage.is_bucket() ? key : FolderOf(stage)->Resolve(key).string();
  if (!own_key.starts_with(base_key_) || !stage.Allows(key)) return std::nullopt;
  // Two stores may each have a bucket of one name.
  const std::optional<StoredFile> theirs = stage.store->Find(key);
  const std::optional<StoredFile> own = location_.store->Find(own_key);
  if (!theirs || !own || theirs->Version() != own->Version()) return std::nullopt;
  return location_.store_id + own_key;
}

StoredFile Volume::Find(const std::string& url) const {
  if (const std::optional<StoredFile> file = location_.store->Find(KeyOf(url))) return *file;
  throw SqlError(SqlState::kUndefinedFile, Concat("file ", Quoted(url), " does not exist"));
}

std::vector<std::string> Volume::List(const std::string& folder) const {
  const std::string key = KeyOf(folder) + "/";
  std::vector<std::string> urls;
  for (const StoredFile& file : location_.store->List(key)) {
    urls.push_back(Concat(folder, "/", file.key.substr(key.size())));
  }
  return urls;
}

std::string Volume::ReadAll(const std::string& url) const {
  const StoredFile file = Find(url);
  if (std::cmp_greater(file.size, kMostMetadataBytes)) {
    throw SqlError(SqlState::kLimitExceeded,
                   Quoted(url) + " is over the 256 MiB that metadata may have");
  }
  return location_.store->ReadRange(file, 0, file.size);
}

parquet::FileBytes Volume::Open(const std::string& url, int64_t size) const {
  // To ask a bucket would cost a request for each file.
  const StoredFile file =
      FolderOf(location_) != nullptr ? Find(url) : StoredFile{KeyOf(url), url, size};
  return {file.size, [store = location_.store, file](int64_t offset, size_t count) {
            return store->ReadRange(file, offset, count);
          }};
}

void Volume::CheckWritable() const {
  if (!allows_writes_) {
    throw SqlError(SqlState::kInsufficientPrivilege, label_ + " has ALLOW_WRITES = FALSE");
  }
  location_.CheckWritable();
}

void Volume::Write(const std::string& url, Pieces bytes) const {
  CheckWritable();
  location_.store->Write(KeyOf(url), std::move(bytes));
}

void Volume::Remove(const std::string& url) const {
  CheckWritable();
  location_.store->Remove(KeyOf(url));
}

void Volume::Tidy(const std::string& folder) const {
  CheckWritable();
  if (const FolderStore* store = FolderOf(location_)) store->Tidy(KeyOf(folder));
}

}  // namespace freshet
