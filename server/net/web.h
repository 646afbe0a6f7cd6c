// HTTP's requests and replies, as their handlers see them.

#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "types/generator.h"
#include "types/json_text.h"

namespace freshet {

struct WebRequest {
  std::string method;
  std::string path;
  std::string query;  // What follows the question mark, as it was sent.
  std::string host;
  std::string authorization;
  std::map<std::string, std::string, std::less<>> headers;  // By their names in lower case.
  std::string client_address;
  bool is_secure = false;
  std::optional<uint64_t> announced_bytes;
  // The next piece of the body, or nothing at its end. So a handler can refuse a request before it
  // takes any memory. Throws 08006 if the client breaks off.
  std::function<std::optional<std::string>()> read_piece;

  // Empty if there is none.
  std::string_view Header(std::string_view name) const;
  // Of the query, decoded. Empty if there is none.
  std::string Parameter(std::string_view name) const;
  // All of the body. Nothing if it is longer than that.
  std::optional<std::string> ReadBody(size_t most_bytes) const;
  // Whether it was addressed to this machine, and not to a name that a web page has pointed here.
  bool is_for_loopback() const;
  // As in http://localhost:8454.
  std::string Origin() const { return (is_secure ? "https://" : "http://") + host; }
};

struct WebReply {
  // It must not be cached.
  static WebReply OfJson(Json json, int status = 200);

  int status = 200;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";
  std::vector<std::pair<std::string, std::string>> headers;
  // What follows `body`, if that is too much to hold.
  size_t further_bytes = 0;
  Generator<std::string> further_pieces;
};

}  // namespace freshet
