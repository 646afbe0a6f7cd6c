#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <variant>

#include "loading/stages/file_mover.h"
#include "server/net/web.h"
#include "types/json_text.h"

namespace freshet::snowflake {

// The leave that one PUT or GET gives its client to move files, at /files/SECRET.
struct Transfer {
  std::string secret;
  std::variant<PlannedPut, PlannedGet> plan;

  // The members of the statement's answer. Of the kinds of stage that drivers know, only Google's
  // with presigned URLs lets the server choose any address.
  void AddInstructions(const std::string& origin, Json& data) const;
};

// A transfer is open until its session ends, or has started 100,000 later ones. Safe to call from
// any thread.
class Transfers {
 public:
  std::shared_ptr<const Transfer> Open(int64_t session, std::variant<PlannedPut, PlannedGet> plan);
  void CloseAll(int64_t session);

  // PUT /files/SECRET, and GET /files/SECRET/NUMBER.
  WebReply Upload(const std::string& secret, const WebRequest& request) const;
  WebReply Download(const std::string& secret, size_t number) const;

 private:
  // Null if it is not open.
  std::shared_ptr<const Transfer> Find(const std::string& secret) const;

  mutable std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<const Transfer>> by_secret_;
  std::unordered_map<int64_t, std::deque<std::string>> by_session_;
};

}  // namespace freshet::snowflake
