#include "loading/files/allowed_hosts.h"

#include <algorithm>

#include "loading/files/http_transfer.h"
#include "types/error.h"
#include "types/strings.h"

namespace freshet {

void RequireAllowedHost(const std::string& host_and_port, const AllowedHosts& allowed) {
  const auto names_it = [&](const std::string& entry) {
    return EqualsIgnoreCase(entry, host_and_port) ||
           EqualsIgnoreCase(entry, host_and_port.substr(0, host_and_port.rfind(':')));
  };
  if (std::ranges::any_of(allowed, names_it)) return;
  throw SqlError(
      SqlState::kInsufficientPrivilege,
      Concat("the server may not connect to ", host_and_port, ": --allow-host does not list it"))
      .Hint(Concat("Start the server with --allow-host ", host_and_port, "."));
}

void RequireAllowedUrl(const std::string& url, const AllowedHosts& allowed) {
  const UrlParts parts = ParseUrl(url);
  if ((parts.scheme != "http" && parts.scheme != "https") || !parts.user.empty()) {
    throw SqlError(SqlState::kInvalidParameter,
                   "a service's URL starts with http:// or https://, and has no user or password");
  }
  RequireAllowedHost(Concat(parts.host, ":", parts.port), allowed);
}

}  // namespace freshet
