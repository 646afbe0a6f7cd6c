#pragma once

// CATALOG INTEGRATION objects, which say where the metadata of foreign tables is found.

#include <optional>
#include <string>
#include <vector>

#include "loading/files/allowed_hosts.h"
#include "session/engine.h"

namespace freshet {

struct RestCatalogAccess {
  std::string url;  // Without a slash at its end.
  std::string warehouse;
  std::string prefix;
  std::string bearer_token;
  // For OAuth's client credentials.
  std::string token_url;
  std::string client_id;
  std::string client_secret;
  std::string scope;
};

struct CatalogIntegration {
  // Throws unless the object's options are valid.
  explicit CatalogIntegration(const Object& object);

  bool is_enabled = true;
  std::string default_namespace;
  Micros refresh_interval = 30 * kSecond;
  std::optional<RestCatalogAccess> rest;  // Missing for OBJECT_STORE.
};

bool IsCatalogIntegration(const Object& object);

// After the other kinds of integration. The hosts must outlive the engine's sessions.
void RegisterCatalogIntegrations(Engine& engine, const AllowedHosts& allowed);

}  // namespace freshet
