#pragma once

#include <string>
#include <vector>

namespace freshet {

// Each is HOST or HOST:PORT, as --allow-host gave it.
using AllowedHosts = std::vector<std::string>;

// Throws 42501 unless one of them is this HOST:PORT, or its host.
void RequireAllowedHost(const std::string& host_and_port, const AllowedHosts& allowed);
// The same for a URL. Throws 22023 unless it is one of HTTP or HTTPS, without a user.
void RequireAllowedUrl(const std::string& url, const AllowedHosts& allowed);

}  // namespace freshet
