#include "server/console/routes.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "lake/lake.h"
#include "pipeline/pipeline.h"
#include "server/access/logins.h"
#include "server/console/console.h"
#include "server/console/metrics.h"
#include "server/console/own_session.h"
#include "server/console/s3_events.h"
#include "server/layers.h"
#include "session/engine.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr std::string_view kCatalogPath = "/iceberg/v1/";
constexpr const char* kOnlyLocalhost = "without a password, the server answers only to localhost";

WebReply TakeS3Events(const WebRequest& request, Pipeline& pipeline) {
  const std::optional<std::string> body = request.ReadBody(1 << 20);
  if (!body) return {413, "the body is over 1 MiB\n"};
  const std::optional<std::vector<ChangedObject>> changed = ObjectsInEvent(*body);
  if (!changed) return {400, "the body is not a JSON object\n"};
  for (const ChangedObject& object : *changed) pipeline.HastenPolls(object.bucket, object.key);
  return {};
}

// Null if the request does not have a user's password. Without passwords, one that names nobody is
// the owner's.
ObjectPtr UserOf(const WebRequest& request, const Logins& logins, Engine& engine) try {
  const std::pair<std::string, std::string> header =
      absl::StrSplit(request.authorization, absl::MaxSplits(' ', 1));
  if (EqualsIgnoreCase(header.first, "bearer"))
    return logins.LogInByToken(header.second, request.client_address, engine);
  std::string pair;
  if (!EqualsIgnoreCase(header.first, "basic") || !absl::Base64Unescape(header.second, &pair)) {
    return logins.needs_password() ? nullptr : logins.LogIn({kOwner}, "", engine);
  }
  const std::pair<std::string, std::string> given = absl::StrSplit(pair, absl::MaxSplits(':', 1));
  return logins.LogIn({given.first, request.client_address}, given.second, engine);
} catch (const SqlError& error) {
  if (!error.state().code.starts_with("28")) throw;
  return nullptr;
}

WebReply Health(Engine& engine) {
  const std::optional<std::string> fault = engine.store().WhyUnwritable();
  // It needs no login, so the cause, which may name a path, is left to the log.
  return fault ? WebReply{503, "the server cannot write\n"} : WebReply{200, "ok\n"};
}

WebReply AnswerCatalog(const WebRequest& request, Engine& engine, const Lake& lake,
                       const Logins& logins) {
  CatalogReply reply;
  if (!logins.needs_password() && !request.is_for_loopback()) {
    reply = CatalogReply::Error(403, "ForbiddenException", kOnlyLocalhost);
  } else if (const ObjectPtr user = UserOf(request, logins, engine);
             !user || user->As<UserDetails>().is_disabled) {
    reply = CatalogReply::Error(401, "NotAuthorizedException",
                                "log in as a user, or with user:password for a bearer token");
  } else {
    const OwnSession session(engine, *user);
    reply = lake.catalog().Answer({request.method, request.path.substr(kCatalogPath.size()),
                                   [&](std::string_view name) { return request.Parameter(name); },
                                   [&](size_t most_bytes) { return request.ReadBody(most_bytes); }},
                                  session.resolver());
  }
  return reply.body ? WebReply::OfJson(*std::move(reply.body), reply.status)
                    : WebReply{reply.status};
}

WebReply AnswerGuarded(const WebRequest& request, Engine& engine, const Pipeline& pipeline,
                       const Logins& logins) {
  if (!logins.needs_password() && !request.is_for_loopback()) {
    return {403, Concat(kOnlyLocalhost, "\n")};
  }
  const ObjectPtr user = UserOf(request, logins, engine);
  if (!user || user->As<UserDetails>().is_disabled) {
    return {.status = 401,
            .body = "log in with the name and password of a user\n",
            .headers = {{"WWW-Authenticate", R"(Basic realm="Freshet", charset="UTF-8")"}}};
  }
  if (request.path == "/metrics") return Metrics(*user, engine);
  return AnswerConsole(request, *user, engine, pipeline.is_paused());
}

}  // namespace

HttpListener::Handler MakeRoutes(Engine& engine, const Layers& layers, const Logins& logins) {
  return [&](const WebRequest& request) -> WebReply {
    Pipeline& pipeline = *layers.pipeline;
    if (request.path.starts_with(kCatalogPath))
      return AnswerCatalog(request, engine, layers.lake, logins);
    if (request.path == "/notifications/s3") {
      if (request.method != "POST") return {405, "this path takes POST\n"};
      return TakeS3Events(request, pipeline);
    }
    if (request.method != "GET" && request.method != "HEAD") {
      return {404, "this path takes no body\n"};
    }
    return request.path == "/health" ? Health(engine)
                                     : AnswerGuarded(request, engine, pipeline, logins);
  };
}

}  // namespace freshet
