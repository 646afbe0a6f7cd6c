#include "lake/warehouses/warehouse.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "functions/arguments.h"
#include "loading/files/http_transfer.h"
#include "session/engine.h"
#include "session/objects.h"
#include "statements/listings/get_ddl.h"
#include "statements/parameters.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr const char* kTypeOption = "warehouse_type";
constexpr const char* kTimeoutOption = "statement_timeout_in_seconds";
// No option has a blank in its name, so only this file writes these.
constexpr const char* kUserKey = "credentials user";
constexpr const char* kPasswordKey = "credentials password";
constexpr const char* kVolumeKey = "volume id";
constexpr std::array kEngineKeys = {"endpoint", "engine_catalog", kUserKey, kPasswordKey,
                                    kVolumeKey};

constexpr size_t kLongestEngineOption = 1000;
constexpr int64_t kDefaultTimeoutSeconds = 172'800;
constexpr int64_t kLongestTimeoutSeconds = 604'800;

std::string RecordedText(const Object& warehouse, Text key, Text otherwise = "") {
  const TextByName& values = warehouse.As<RecordedOptions>().values;
  const auto found = values.find(key);
  return std::string(found == values.end() ? otherwise : found->second);
}

bool HasTypeTrino(const Object& warehouse) {
  return EqualsIgnoreCase(RecordedText(warehouse, kTypeOption), "trino");
}

// It goes into a request's line or header.
std::string PrintableIn(const ast::Option& option) {
  const std::string& text = option.AsText();
  if (text.empty() || text.size() > kLongestEngineOption ||
      !std::ranges::all_of(text, absl::ascii_isgraph)) {
    throw InvalidArgument(Concat(ToUpper(option.name), " must be 1 to ", kLongestEngineOption,
                                 " printable ASCII characters, without blanks"));
  }
  return text;
}

std::string EndpointIn(const ast::Option& option, const AllowedHosts& allowed) {
  std::string url = PrintableIn(option);
  if (url.ends_with('/')) url.pop_back();
  RequireAllowedUrl(url, allowed);
  const size_t host = url.find("://");
  if (host == std::string::npos || url.find_first_of("/?#@\\", host + 3) != std::string::npos) {
    throw InvalidArgument("ENDPOINT has only a scheme, a host and a port");
  }
  return url;
}

std::string CatalogIn(const ast::Option& option) {
  const auto is_of_name = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '-'; };
  const std::string name = PrintableIn(option);
  if (std::ranges::all_of(name, is_of_name)) return ToLower(name);
  throw InvalidArgument("ENGINE_CATALOG has only letters, digits, underscores and hyphens");
}

ObjectPtr VolumeIn(const ast::Option& option, const StatementRun& run) {
  const bool is_name = option.value.kind == ast::OptionValue::Kind::kWord;
  try {
    return run.resolver().Get(ObjectKind::kExternalVolume,
                              is_name ? option.value.name : ParseObjectName(option.AsText()), {},
                              privilege::kUsage);
  } catch (SqlError& error) {
    error.WithoutPosition();
    throw;
  }
}

void RefuseIfWarehouseHas(const Object& volume, const Catalog& catalog, const Resolver& resolver) {
  constexpr SqlState kStillNeeded{"2BP01"};
  for (const ObjectPtr& warehouse : catalog.All(ObjectKind::kWarehouse)) {
    if (!IsRemoteWarehouse(*warehouse) || VolumeOfWarehouse(*warehouse) != volume.id) continue;
    throw SqlError(kStillNeeded,
                   Concat(volume.Label(), " is in use by ",
                          resolver.Sees(*warehouse) ? warehouse->Label() : "a warehouse"));
  }
}

void SetCredentials(const ast::Option& option, TextByName& values) {
  const auto is_known = [](const ast::Option& each) {
    return each.name == "user" || each.name == "password";
  };
  const ast::Option* user = FindOption(option.value.options, "user");
  if (user == nullptr || !std::ranges::all_of(option.value.options, is_known)) {
    throw InvalidArgument("CREDENTIALS takes (USER = '...' [PASSWORD = '...'])");
  }
  if (user->AsText().find(':') != std::string::npos)
    throw InvalidArgument("USER cannot have a colon");
  values[kUserKey] = PrintableIn(*user);
  values.erase(kPasswordKey);
  const ast::Option* password = FindOption(option.value.options, "password");
  if (password == nullptr) return;
  if (password->value.kind != ast::OptionValue::Kind::kString || password->value.text.empty() ||
      password->value.text.size() > kLongestEngineOption) {
    throw InvalidArgument(
        Concat("PASSWORD must be a string of 1 to ", kLongestEngineOption, " bytes"));
  }
  values[kPasswordKey] = password->value.text;
}

// Returns false for an option that is only recorded.
bool SetEngineOption(const ast::Option& option, Object& warehouse, const AllowedHosts& allowed,
                     const StatementRun& run) {
  TextByName& values = warehouse.Edit<RecordedOptions>().values;
  if (option.name == "endpoint") {
    values[option.name] = EndpointIn(option, allowed);
  } else if (option.name == "engine_catalog") {
    values[option.name] = CatalogIn(option);
  } else if (option.name == "credentials") {
    SetCredentials(option, values);
  } else if (option.name == "external_volume") {
    values[kVolumeKey] = Concat(VolumeIn(option, run)->id);
  } else if (option.name == kTypeOption && EqualsIgnoreCase(option.value.text, "trino")) {
    values[option.name] = "TRINO";
  } else if (option.name == kTypeOption && EqualsIgnoreCase(option.value.text, "spark")) {
    throw Unsupported("a warehouse of the type SPARK");
  } else if (option.name.find(' ') != std::string::npos) {
    throw NoSuchOption(warehouse.kind, option.name);
  } else {
    return false;
  }
  return true;
}

void UnsetWarehouseOption(const std::string& name, Object& warehouse) {
  TextByName& values = warehouse.Edit<RecordedOptions>().values;
  values.erase(name == "external_volume" ? kVolumeKey : name);
  if (name != "credentials") return;
  values.erase(kUserKey);
  values.erase(kPasswordKey);
}

bool IsLoopback(const std::string& host) {
  return host == "127.0.0.1" || host == "[::1]" || EqualsIgnoreCase(host, "localhost");
}

void CheckLogin(const Object& warehouse, const Object* before) {
  const EngineAddress address = AddressOfWarehouse(warehouse);
  if (address.password.empty()) return;
  if (const UrlParts url = ParseUrl(address.endpoint);
      url.scheme != "https" && !IsLoopback(url.host)) {
    throw InvalidArgument("a PASSWORD needs an ENDPOINT that starts with https://");
  }
  // Its owner need not know the password, and must not be able to send it elsewhere.
  if (before != nullptr && RecordedText(*before, "endpoint") != address.endpoint &&
      RecordedText(*before, kPasswordKey) == address.password) {
    throw Unsupported("changing the ENDPOINT of a warehouse and not its PASSWORD")
        .Hint("Use CREATE OR REPLACE WAREHOUSE.");
  }
}

void CheckWarehouse(Object& warehouse, const Object* before, CatalogEdit& /*edit*/,
                    StatementRun& run) {
  const auto is_set = [&](const char* key) { return !RecordedText(warehouse, key).empty(); };
  if (before != nullptr && IsRemoteWarehouse(*before) != HasTypeTrino(warehouse)) {
    throw Unsupported("changing the type of a warehouse to or from TRINO")
        .Hint("Use CREATE OR REPLACE WAREHOUSE.");
  }
  if (!HasTypeTrino(warehouse)) {
    if (std::ranges::none_of(kEngineKeys, is_set)) return;
    throw InvalidArgument(
        "ENDPOINT, EXTERNAL_VOLUME, ENGINE_CATALOG and CREDENTIALS need WAREHOUSE_TYPE = TRINO");
  }
  if (!is_set("endpoint") || !is_set(kVolumeKey)) {
    throw SqlError(SqlState::kSyntaxError,
                   "a warehouse of the type TRINO needs an ENDPOINT and an EXTERNAL_VOLUME");
  }
  TimeoutOfWarehouse(warehouse);
  const auto is_kept = [&](const char* key) {
    return RecordedText(*before, key) == RecordedText(warehouse, key);
  };
  if (before != nullptr && std::ranges::all_of(kEngineKeys, is_kept)) return;
  // These options say where the rows of every step on the warehouse go.
  if (before != nullptr) run.resolver().Require(*before, privilege::kOwnership);
  run.resolver().RequireOnAccount(privilege::kServerAccess);
  CheckLogin(warehouse, before);
}

std::string VolumeNameOf(const Object& warehouse, const Catalog& catalog) {
  const ObjectPtr volume = catalog.Find(VolumeOfWarehouse(warehouse));
  return volume ? volume->name : "";
}

std::string WarehouseDdl(const Object& warehouse, const std::string& name, const Catalog& catalog) {
  std::string text = CreateHead(warehouse, name);
  for (const auto& [option, value] : warehouse.As<RecordedOptions>().values) {
    if (option.find(' ') == std::string::npos)
      text += Concat("\n  ", SqlName(option), " = ", SqlString(value));
  }
  if (IsRemoteWarehouse(warehouse)) {
    text += "\n  external_volume = " + SqlString(SqlName(VolumeNameOf(warehouse, catalog)));
  }
  if (const std::string user = RecordedText(warehouse, kUserKey); !user.empty()) {
    text += Concat("\n  credentials = (user = ", SqlString(user),
                   RecordedText(warehouse, kPasswordKey).empty() ? ")" : " password = '****')");
  }
  return text + CommentClause(warehouse);
}

// The row of SHOW, and where the engine is.
Listing DescriptionFrom(const Listing& show) {
  Fields columns = show.columns;
  columns.insert(columns.end(), {{"endpoint", TypeId::kText},
                                 {"external_volume", Type::Name()},
                                 {"engine_catalog", TypeId::kText}});
  const auto rows = [show, width = columns.size()](const Object& warehouse, StatementRun& run) {
    Row row = show.rows(warehouse, run).front();
    if (IsRemoteWarehouse(warehouse)) {
      const EngineAddress address = AddressOfWarehouse(warehouse);
      row.insert(row.end(), {Value::String(address.endpoint),
                             Value::String(VolumeNameOf(warehouse, run.catalog())),
                             Value::String(address.catalog)});
    }
    row.resize(width, Value::Null(TypeId::kText));
    return std::vector<Row>{row};
  };
  return {std::move(columns), rows};
}

}  // namespace

bool IsRemoteWarehouse(const Object& warehouse) {
  return !RecordedText(warehouse, kVolumeKey).empty();
}

EngineAddress AddressOfWarehouse(const Object& warehouse) {
  return {RecordedText(warehouse, "endpoint"), RecordedText(warehouse, "engine_catalog", "freshet"),
          RecordedText(warehouse, kUserKey, "freshet"), RecordedText(warehouse, kPasswordKey)};
}

ObjectId VolumeOfWarehouse(const Object& warehouse) {
  ObjectId id = 0;
  FRESHET_CHECK(absl::SimpleAtoi(RecordedText(warehouse, kVolumeKey), &id));
  return id;
}

std::chrono::seconds TimeoutOfWarehouse(const Object& warehouse) {
  int64_t seconds = 0;
  const std::string text = RecordedText(warehouse, kTimeoutOption, Concat(kDefaultTimeoutSeconds));
  if (!absl::SimpleAtoi(text, &seconds) || seconds < 0 || seconds > kLongestTimeoutSeconds) {
    throw InvalidArgument(
        Concat(ToUpper(kTimeoutOption), " must be from 0 to ", kLongestTimeoutSeconds));
  }
  return std::chrono::seconds(seconds == 0 ? kLongestTimeoutSeconds : seconds);
}

void RegisterWarehouseOptions(Engine& engine, AllowedHosts allowed) {
  KindHooks& hooks = engine.handlers().Kind(ObjectKind::kWarehouse);
  hooks.set_option = [record = hooks.set_option, allowed = std::move(allowed)](
                         const ast::Option& option, Object& warehouse, StatementRun& run) {
    return SetEngineOption(option, warehouse, allowed, run) || record(option, warehouse, run);
  };
  hooks.unset_option = UnsetWarehouseOption;
  hooks.on_store = CheckWarehouse;
  hooks.ddl = WarehouseDdl;
  hooks.describe = DescriptionFrom(hooks.show);
  auto& after_drop = engine.handlers().Kind(ObjectKind::kExternalVolume).after_drop;
  after_drop = [others = after_drop](const Object& volume, CatalogEdit& edit, StatementRun& run) {
    others(volume, edit, run);
    RefuseIfWarehouseHas(volume, edit.catalog(), run.resolver());
  };
}

}  // namespace freshet
