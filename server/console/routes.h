#pragma once

#include "server/net/http_listener.h"

namespace freshet {

class Engine;
class Logins;
struct Layers;

// What the server answers over HTTP. The arguments must outlive the calls of the result.
//
//   GET /, its files and /api/...   the console
//   GET /metrics                    figures for Prometheus
//   /iceberg/v1/...                 the REST catalog
//   GET /health                     whether the server can write
//   POST /notifications/s3          S3 event JSON
//
// The first three need a login if there is a password, and otherwise a loopback Host, so that no
// page can reach them through a name of its own. An S3 event is only a hint: it hastens the polls
// that it concerns, so it can load nothing that they would not.
HttpListener::Handler MakeRoutes(Engine& engine, const Layers& layers, const Logins& logins);

}  // namespace freshet
