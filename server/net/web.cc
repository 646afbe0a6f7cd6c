#include "server/net/web.h"

#include <arpa/inet.h>

#include "absl/strings/str_split.h"
#include "loading/files/s3_store.h"
#include "types/strings.h"

namespace freshet {

std::string_view WebRequest::Header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string_view() : found->second;
}

std::string WebRequest::Parameter(std::string_view name) const {
  for (const absl::string_view pair : absl::StrSplit(query, '&')) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(pair, absl::MaxSplits('=', 1));
    if (parts.first == name) return DecodeFormText(parts.second);
  }
  return "";
}

std::optional<std::string> WebRequest::ReadBody(size_t most_bytes) const {
  if (announced_bytes > most_bytes) return std::nullopt;
  std::string body;
  while (const std::optional<std::string> piece = read_piece()) {
    if (body.size() + piece->size() > most_bytes) return std::nullopt;
    body += *piece;
  }
  return body;
}

bool WebRequest::is_for_loopback() const {
  const std::string name = host.ends_with(']') ? host : host.substr(0, host.rfind(':'));
  in_addr address{};
  if (inet_pton(AF_INET, name.c_str(), &address) == 1) {
    return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  }
  return name == "[::1]" || EqualsIgnoreCase(name, "localhost");
}

WebReply WebReply::OfJson(Json json, int status) {
  return {status, std::move(json).ToText(), "application/json", {{"Cache-Control", "no-store"}}};
}

}  // namespace freshet
