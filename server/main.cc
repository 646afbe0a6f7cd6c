// The `freshet` program: reads its flags, and then serves a data folder until it is told to stop,
// or runs scripts on one that it throws away.
#include <pthread.h>

#include <csignal>
#include <future>
#include <iostream>

#include "absl/cleanup/cleanup.h"
#include "pipeline/pipeline.h"
#include "pipeline/sources/upstream.h"
#include "server/console/routes.h"
#include "server/flags.h"
#include "server/huge_pages.h"
#include "server/layers.h"
#include "server/migration/format_1.h"
#include "server/postgres/wire/listener.h"
#include "server/run/script_runner.h"
#include "server/snowflake/service.h"
#include "session/engine.h"
#include "types/log.h"

namespace freshet {
namespace {

// Every layer recurses over trees as deep as the parser allows.
constexpr size_t kThreadStackBytes = 64 << 20;

void SetDefaultThreadStack() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kThreadStackBytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

// Calls `use` with an engine that has all its layers, and its background work started.
void WithEngine(const Flags& flags, const std::function<void(Engine&, const Layers&)>& use) {
  EngineOptions options = flags.engine;
  options.disk.migration = MigrateFromFormat1;
  Engine engine(options);
  const Layers layers = AddAllLayers(engine, flags.pipeline);
  flags.is_paused ? layers.pipeline->Pause() : layers.pipeline->Start();
  use(engine, layers);
}

bool Run(Flags flags) {
  std::string folder = std::filesystem::temp_directory_path() / "freshet-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "could not make " + folder);
  }
  const absl::Cleanup remove = [&] { std::filesystem::remove_all(folder); };
  flags.engine.data_folder = folder;
  flags.engine.disk.syncs = false;
  bool has_succeeded = false;
  WithEngine(flags, [&](Engine& engine, const Layers& /*layers*/) {
    // Only a new thread has a stack of the known size.
    has_succeeded = std::async(std::launch::async, RunScripts, flags.run, std::ref(engine)).get();
  });
  return has_succeeded;
}

void Serve(const Flags& flags) {
  // The port comes first, so that a start which fails for it leaves no data folder behind.
  AcceptLoop loop;
  Listener listener(loop, flags.listener);
  std::optional<HttpListener> http;
  if (flags.http_port) http.emplace(loop, flags.listener.address, *flags.http_port, listener.tls());
  WithEngine(flags, [&](Engine& engine, const Layers& layers) {
    LogInfo("the data is in " + std::filesystem::absolute(flags.engine.data_folder).string());
    if (flags.is_paused)
      LogWarning("the server is paused: no task, pipe or scheduled refresh runs");
    snowflake::Service snowflake(engine, listener.logins(), flags.listener.max_connections);
    if (http) http->Start(snowflake.Before(MakeRoutes(engine, layers, listener.logins())));
    const absl::Cleanup stop_before_pipeline = [&] {
      snowflake.Stop();
      http.reset();
    };
    listener.Start(engine);
    loop.Run();
    LogInfo("stopping");
    // Under the manual clock a session runs jobs, and waits for them.
    layers.pipeline->RequestStop();
    listener.Stop();
  });
}

}  // namespace
}  // namespace freshet

int main(int argc, char** argv) {
  try {
    const std::variant<freshet::Flags, int> read = freshet::ReadFlags(argc, argv);
    if (const int* status = std::get_if<int>(&read)) return *status;
    const auto& flags = std::get<freshet::Flags>(read);
    freshet::SetLogLevel(flags.log_level);
    freshet::SetDefaultThreadStack();
    freshet::UseHugePages(flags.engine.memory_limit_bytes.value_or(SIZE_MAX));
    freshet::ForgetPostgresVariables();
    std::signal(SIGPIPE, SIG_IGN);  // A closed log must not end the server.
    if (!flags.run.scripts.empty()) return freshet::Run(flags) ? 0 : 1;
    freshet::Serve(flags);
  } catch (const freshet::SqlError& error) {
    std::cerr << "freshet: " << error.what() << '\n';
    if (!error.detail().empty()) std::cerr << error.detail() << '\n';
    if (!error.hint().empty()) std::cerr << error.hint() << '\n';
    return 1;
  } catch (const std::exception& error) {
    std::cerr << "freshet: " << error.what() << '\n';
    return 1;
  }
  freshet::LogInfo("stopped");
  return 0;
}
