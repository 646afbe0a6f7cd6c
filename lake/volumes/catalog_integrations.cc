#include "lake/volumes/catalog_integrations.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "lake/volumes/volume_objects.h"
#include "loading/formats/named_formats.h"
#include "loading/options.h"
#include "session/statement_run.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr std::string_view kCatalogOptions[] = {"catalog_source",      "table_format",
                                                "catalog_namespace",   "rest_config",
                                                "rest_authentication", "refresh_interval_seconds"};
constexpr int64_t kMostRefreshSeconds = 86'400;

bool IsCatalogOption(std::string_view name) {
  return std::ranges::count(kCatalogOptions, name) > 0;
}

// Empty if it is missing.
std::string GivenText(const ast::Options& options, std::string_view name) {
  const ast::Option* option = ast::FindOption(options, name);
  return option == nullptr ? "" : option->AsText();
}

std::string NeededText(const ast::Options& options, std::string_view name, std::string_view owner) {
  std::string text = GivenText(options, name);
  if (text.empty()) throw SqlError(SqlState::kSyntaxError, Concat(owner, " needs ", ToUpper(name)));
  return text;
}

void ReadAuthentication(const ast::Options& options, RestCatalogAccess& access) {
  constexpr const char* kOwner = "REST_AUTHENTICATION";
  const std::string type = ToUpper(NeededText(options, "type", kOwner));
  if (type == "BEARER") {
    AllowOnly(options, {"type", "bearer_token"}, kOwner);
    access.bearer_token = NeededText(options, "bearer_token", kOwner);
    if (std::ranges::none_of(access.bearer_token, absl::ascii_iscntrl)) return;
    throw SqlError(SqlState::kInvalidParameter,
                   "a BEARER_TOKEN cannot have line ends or control characters");
  }
  if (type != "OAUTH") throw Unsupported(Concat(kOwner, " of TYPE = ", type));
  AllowOnly(
      options,
      {"type", "oauth_token_uri", "oauth_client_id", "oauth_client_secret", "oauth_allowed_scopes"},
      kOwner);
  access.token_url = GivenText(options, "oauth_token_uri");
  if (access.token_url.empty()) access.token_url = access.url + "/v1/oauth/tokens";
  access.client_id = NeededText(options, "oauth_client_id", kOwner);
  access.client_secret = NeededText(options, "oauth_client_secret", kOwner);
  const ast::Option* scopes = ast::FindOption(options, "oauth_allowed_scopes");
  access.scope = scopes == nullptr ? "catalog" : absl::StrJoin(DecodedList(*scopes), " ");
}

RestCatalogAccess RestAccessIn(const ast::Options& options) {
  const ast::Option* given = ast::FindOption(options, "rest_config");
  if (given == nullptr) throw SqlError(SqlState::kSyntaxError, "a REST catalog needs REST_CONFIG");
  const ast::Options& config = NestedOptions(*given);
  AllowOnly(config,
            {"catalog_uri", "catalog_name", "warehouse", "prefix", "catalog_api_type",
             "access_delegation_mode"},
            "REST_CONFIG");
  for (const auto& [name, only] :
       {std::pair("catalog_api_type", "PUBLIC"),
        std::pair("access_delegation_mode", "EXTERNAL_VOLUME_CREDENTIALS")}) {
    const ast::Option* option = ast::FindOption(config, name);
    if (option != nullptr && !EqualsIgnoreCase(option->AsText(), only))
      throw UnsupportedValue(*option);
  }
  RestCatalogAccess access{NeededText(config, "catalog_uri", "REST_CONFIG"),
                           GivenText(config, "catalog_name"), GivenText(config, "prefix")};
  if (access.url.ends_with('/')) access.url.pop_back();
  if (access.warehouse.empty()) access.warehouse = GivenText(config, "warehouse");
  if (const ast::Option* authentication = ast::FindOption(options, "rest_authentication")) {
    ReadAuthentication(NestedOptions(*authentication), access);
  }
  return access;
}

void CheckCatalogIntegration(const Object& object, const Object* before,
                             const AllowedHosts& allowed) try {
  for (const auto& [name, value] : object.As<OptionDetails>().sql) {
    if (name == "enabled" || IsCatalogOption(name)) continue;
    throw SqlError(SqlState::kSyntaxError, "a catalog integration has no option " + ToUpper(name));
  }
  const CatalogIntegration integration(object);
  if (before != nullptr &&
      (!IsCatalogIntegration(*before) ||
       CatalogIntegration(*before).rest.has_value() != integration.rest.has_value())) {
    throw Unsupported("changing the CATALOG_SOURCE of an integration");
  }
  if (!integration.rest) return;
  RequireAllowedUrl(integration.rest->url, allowed);
  if (!integration.rest->token_url.empty()) RequireAllowedUrl(integration.rest->token_url, allowed);
} catch (SqlError& error) {
  error.WithoutPosition();
  throw;
}

std::vector<Row> ShowCatalogIntegration(const Object& object) {
  return {{Value::String(object.name), Value::String("CATALOG"), Value::String("CATALOG"),
           Value::String(CatalogIntegration(object).is_enabled ? "true" : "false"),
           StringOrNull(object.comment), Value::Instant(object.created_on)}};
}

std::vector<Row> DescribeCatalogIntegration(const Object& object) {
  const CatalogIntegration integration(object);
  const RestCatalogAccess rest = integration.rest.value_or(RestCatalogAccess());
  return {PropertyRow({"ENABLED", "Boolean", integration.is_enabled ? "true" : "false"}),
          PropertyRow({"CATALOG_SOURCE", "String",
                       ToUpper(GivenText(KeptOptions(object), "catalog_source"))}),
          PropertyRow({"TABLE_FORMAT", "String", "ICEBERG"}),
          PropertyRow({"CATALOG_NAMESPACE", "String", integration.default_namespace}),
          PropertyRow({"CATALOG_URI", "String", rest.url}),
          PropertyRow({"CATALOG_NAME", "String", rest.warehouse}),
          PropertyRow({"REFRESH_INTERVAL_SECONDS", "Integer",
                       Concat(integration.refresh_interval / kSecond), "30"}),
          PropertyRow({"COMMENT", "String", object.comment.value_or("")})};
}

}  // namespace

CatalogIntegration::CatalogIntegration(const Object& object) {
  const ast::Options& options = KeptOptions(object);
  is_enabled = FlagIn(options, "enabled", /*by_default=*/true);
  default_namespace = GivenText(options, "catalog_namespace");
  const std::string source = ToUpper(NeededText(options, "catalog_source", object.Label()));
  if (source == "ICEBERG_REST" || source == "POLARIS") {
    rest = RestAccessIn(options);
  } else if (source != "OBJECT_STORE") {
    throw Unsupported("CATALOG_SOURCE = " + source);
  }
  const std::string format = ToUpper(NeededText(options, "table_format", object.Label()));
  if (format != "ICEBERG") throw Unsupported("TABLE_FORMAT = " + format);
  if (const ast::Option* interval = ast::FindOption(options, "refresh_interval_seconds")) {
    if (interval->AsInteger() < 1 || interval->AsInteger() > kMostRefreshSeconds) {
      throw InvalidValue(*interval, Concat("a number from 1 to ", kMostRefreshSeconds));
    }
    refresh_interval = interval->AsInteger() * kSecond;
  }
}

bool IsCatalogIntegration(const Object& object) {
  return std::ranges::any_of(kCatalogOptions, [&](auto name) { return HasKept(object, name); });
}

void RegisterCatalogIntegrations(Engine& engine, const AllowedHosts& allowed) {
  KindHooks& hooks = engine.handlers().Kind(ObjectKind::kIntegration);
  const KindHooks others = hooks;
  hooks.set_option = [others](const ast::Option& option, Object& object, StatementRun& run) {
    if (option.name.starts_with("glue_")) throw Unsupported("CATALOG_SOURCE = GLUE");
    if (!IsCatalogOption(option.name)) return others.set_option(option, object, run);
    KeepOption(option, object);
    return true;
  };
  hooks.on_store = [others, &allowed](Object& object, const Object* before, CatalogEdit& edit,
                                      StatementRun& run) {
    const bool is_one =
        IsCatalogIntegration(object) || (before != nullptr && IsCatalogIntegration(*before));
    is_one ? CheckCatalogIntegration(object, before, allowed)
           : others.on_store(object, before, edit, run);
  };
  hooks.after_drop = [](const Object& object, CatalogEdit& edit, StatementRun& run) {
    if (IsCatalogIntegration(object)) RefuseIfInUse(object, edit.catalog(), run.resolver());
  };
  hooks.category = [others](const Object& object) {
    return IsCatalogIntegration(object) ? "catalog" : others.category(object);
  };
  hooks.show.rows = [others](const Object& object, StatementRun& run) {
    return IsCatalogIntegration(object) ? ShowCatalogIntegration(object)
                                        : others.show.rows(object, run);
  };
  hooks.describe.rows = [others](const Object& object, StatementRun& run) {
    return IsCatalogIntegration(object) ? DescribeCatalogIntegration(object)
                                        : others.describe.rows(object, run);
  };
}

}  // namespace freshet
