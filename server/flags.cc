#include "server/flags.h"

#include <CLI/CLI.hpp>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "loading/files/closed_folders.h"
#include "pipeline/runtime/duration.h"
#include "server/run/script_file.h"
#include "types/strings.h"
#include "types/utf8.h"
#include "types/value_text.h"

namespace freshet {
namespace {

Micros ParsePollInterval(const std::string& text) {
  double seconds = 0;
  if (!absl::SimpleAtod(text, &seconds)) {
    seconds = static_cast<double>(ParseDuration(text).value_or(0)) / kSecond;
  }
  if (seconds >= 0.01 && seconds <= kDay / kSecond) return static_cast<Micros>(seconds * kSecond);
  throw CLI::ValidationError("--poll-interval", "expected seconds, from 0.01 to a day's");
}

Micros ParseClock(const std::string& text) {
  try {
    return ParseValue(text, TypeId::kTimestampLtz, TimeZone()).Get<int64_t>();
  } catch (const SqlError&) {
    throw CLI::ValidationError("--manual-clock", "expected a time such as '2030-01-01 00:00:00'");
  }
}

CLI::Validator SizeOfAtLeast(size_t megabytes) {
  const auto to_bytes = [megabytes](std::string& text) {
    const bool is_whole = text.find_first_of("-.") == std::string::npos;
    if (!is_whole) return std::string("expected a whole number and a unit, as in 1536MB");
    const CLI::AsSizeValue convert(/*kb_is_1000=*/false);
    if (std::string fault = convert(text); !fault.empty()) return fault;
    return std::stoull(text) < megabytes << 20 ? Concat("expected at least ", megabytes, "MB") : "";
  };
  return {to_bytes, ""};
}

void DeclareServerFlags(CLI::App& app, Flags& flags) {
  app.add_option("--data", flags.engine.data_folder,
                 "The data folder, made if it is missing; by default ~/.local/share/freshet")
      ->type_name("DIR");
  app.add_option("--port", flags.listener.port, "The TCP port; 0 takes any free one")
      ->type_name("N")
      ->capture_default_str();
  app.add_option("--listen", flags.listener.address,
                 "The address to listen on; any but loopback needs a password")
      ->type_name("ADDRESS")
      ->capture_default_str();
  app.add_option("--http-port", flags.http_port,
                 "A TCP port for Snowflake's drivers, the console, metrics and bucket events")
      ->type_name("N");
  app.add_option("--max-connections", flags.listener.max_connections,
                 "How many sessions may be open")
      ->type_name("N")
      ->check(CLI::Range(1, 100'000).description(""))
      ->capture_default_str();
}

void DeclareAccessFlags(CLI::App& app, ListenerOptions& listener) {
  const auto add_file = [&](const char* name, auto& path, const char* meaning) {
    return app.add_option(name, path, meaning)->type_name("FILE");
  };
  add_file("--password-file", listener.password_files.owner,
           "Holds the owner's password; by default FRESHET_PASSWORD does");
  add_file("--fallback-password-file", listener.password_files.owner_fallback,
           "Holds the owner's password if neither of those does");
  add_file("--reader-password-file", listener.password_files.reader,
           "Holds the password of the read-only login; by default FRESHET_READER_PASSWORD does");
  CLI::Option* certificate =
      add_file("--tls-cert", listener.tls_certificate, "The certificate that turns on TLS, in PEM");
  CLI::Option* key = add_file("--tls-key", listener.tls_key, "Its private key, in PEM");
  certificate->needs(key);
  key->needs(certificate);
}

void DeclareUpkeepFlags(CLI::App& app, Flags& flags) {
  app.add_option("--backup-root", flags.engine.backup_root,
                 "The folder in which SYSTEM$BACKUP writes its copies")
      ->type_name("DIR")
      ->check(CLI::Validator(CLI::ExistingDirectory).description(""));
  app.add_option("--log-level", flags.log_level, "The least level that the log shows")
      ->type_name("LEVEL")
      ->check(CLI::IsMember({"info", "warning", "error"}))
      ->capture_default_str();
  app.add_flag("--paused", flags.is_paused, "Run no task, pipe or scheduled refresh");
  app.add_option("--disk-reserve", flags.engine.disk.reserve_bytes,
                 "The free space below which writes are refused; by default 64MB")
      ->type_name("SIZE")
      ->transform(SizeOfAtLeast(0));
}

void DeclareHosts(CLI::App& app, const char* flag, std::vector<std::string>& hosts,
                  const char* help) {
  app.add_option(flag, hosts, help)
      ->type_name("HOST[:PORT]")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check([](const std::string& host) {
        return host.find('/') == std::string::npos ? "" : "expected a host, not a URL";
      });
}

void DeclareOutboundFlags(CLI::App& app, PipelineOptions& pipeline) {
  DeliveryOptions& delivery = pipeline.delivery;
  DeclareHosts(app, "--allow-host", pipeline.allowed_hosts,
               "A host that sources, catalogs and warehouses may connect to; may be repeated");
  DeclareHosts(app, "--allow-webhook", delivery.webhook_hosts,
               "A host that webhooks may go to; may be repeated");
  app.add_option("--smtp-url", delivery.smtp_url,
                 "The server that takes e-mail, as in smtp://localhost:25")
      ->type_name("URL")
      ->check([](const std::string& url) {
        return url.starts_with("smtp://") || url.starts_with("smtps://")
                   ? ""
                   : "expected smtp:// or smtps://";
      });
  app.add_option("--smtp-ca-file", delivery.smtp_ca_file,
                 "Certificates to trust for the mail server, such as its own")
      ->type_name("FILE")
      ->check(CLI::ExistingFile.description(""));
  app.add_option("--smtp-from", delivery.mail_from, "The sender of e-mail")
      ->type_name("ADDRESS")
      ->capture_default_str();
}

// --http-port is also FRESHET_HTTP_PORT.
std::string VariableOf(const std::string& flag) {
  return "FRESHET_" + absl::StrReplaceAll(ToUpper(flag), {{"-", "_"}});
}

void AllowFromEnvironment(CLI::App& app) {
  for (CLI::Option* option : app.get_options()) {
    const std::string name = option->get_single_name();
    if (name != "help" && name != "version") option->envname(VariableOf(name));
  }
}

// CLI11 prefers the file to the environment, but a container's variables must beat its image's
// file.
class FileBelowEnvironment : public CLI::ConfigBase {
 public:
  std::vector<CLI::ConfigItem> from_config(std::istream& file) const override {
    std::vector<CLI::ConfigItem> items = ConfigBase::from_config(file);
    std::erase_if(items, [](const CLI::ConfigItem& item) {
      const char* value = std::getenv(VariableOf(item.name).c_str());
      return value != nullptr && *value != 0;
    });
    return items;
  }
};

void DeclareHandlerFlags(CLI::App& app, EngineOptions& engine) {
  app.add_option("--node", engine.node,
                 "The Node.js that runs JavaScript handlers; by default the system's")
      ->type_name("PATH")
      ->check(CLI::ExistingFile.description(""));
  app.add_option("--python", engine.python,
                 "The Python that runs handlers; by default the system's")
      ->type_name("PATH")
      ->check(CLI::ExistingFile.description(""));
  app.add_option("--handler-memory", engine.handler_memory_bytes,
                 "The memory that each handler's process may take; by default 1GB")
      ->type_name("SIZE")
      ->transform(SizeOfAtLeast(256));
}

void DeclareEngineFlags(CLI::App& app, Flags& flags) {
  EngineOptions& engine = flags.engine;
  DeclareHandlerFlags(app, engine);
  app.add_option("--stage-root", engine.stage_root,
                 "The folder under which stages find their files")
      ->type_name("DIR")
      ->check(CLI::Validator(CLI::ExistingDirectory).description(""));
  app.add_option("--s3-root", engine.s3_root,
                 "A folder under --stage-root that stands in for S3, with a folder for each bucket")
      ->type_name("DIR")
      ->needs("--stage-root");
  app.add_option_function<std::string>(
         "--poll-interval",
         [&](const std::string& text) { flags.pipeline.poll_interval = ParsePollInterval(text); },
         "How often a pipe lists a bucket; by default 5")
      ->type_name("SECONDS");

  app.add_option_function<std::string>(
         "--manual-clock", [&](const std::string& text) { engine.manual_clock = ParseClock(text); },
         "Start a new folder's clock at this time, and move it only by SYSTEM$ADVANCE_CLOCK")
      ->type_name("TIME");
  app.add_option("--memory-limit", engine.memory_limit_bytes,
                 "The memory that running statements may hold, as in 2GB; by default half the "
                 "machine's")
      ->type_name("SIZE")
      ->transform(SizeOfAtLeast(8));
}

void DefineVariable(const std::string& definition, ScriptVariables& variables) {
  const size_t equals = definition.find('=');
  const std::string name = definition.substr(0, equals);
  if (equals == std::string::npos || !IsVariableName(name)) {
    throw CLI::ValidationError(
        "--variable", "expected NAME=VALUE, with a name of letters, digits and underscores");
  }
  if (!IsValidUtf8(definition)) throw CLI::ValidationError("--variable", "expected UTF-8");
  variables[ToLower(name)] = definition.substr(equals + 1);
}

void DeclareRunFlags(CLI::App& app, RunOptions& run) {
  app.add_option("FILE", run.scripts, "The scripts, which share one session")
      ->required()
      ->check(CLI::Validator(CLI::ExistingFile).description(""));
  app.add_option_function<std::vector<std::string>>(
         "-D,--variable",
         [&](const std::vector<std::string>& definitions) {
           for (const std::string& each : definitions) DefineVariable(each, run.variables);
         },
         "Fills in &NAME and <% NAME %> in the scripts; may be repeated")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  app.add_flag("--keep-going", run.keeps_going, "Go on after an error, and fail at the end");
  app.add_flag("--allow-pipeline-failures", run.allows_pipeline_failures,
               "Succeed even if a task, pipe or refresh is failing at the end");
  // With its own value left out, the flag would take the first script and overwrite it.
  app.add_option("--junit", run.junit_path, "Write a JUnit report to this file")
      ->type_name("FILE")
      ->check([](const std::string& path) {
        return ToLower(path).ends_with(".sql") ? "expected a file for the report, not a script"
                                               : "";
      });
}

void DeclareFlags(CLI::App& app, Flags& flags) {
  app.set_version_flag("--version", "freshet " FRESHET_VERSION);
  DeclareServerFlags(app, flags);
  DeclareUpkeepFlags(app, flags);
  DeclareAccessFlags(app, flags.listener);
  DeclareOutboundFlags(app, flags.pipeline);
  DeclareEngineFlags(app, flags);
  AllowFromEnvironment(app);
  app.config_formatter(std::make_shared<FileBelowEnvironment>());
  // The file is read before the environment is.
  const char* config = std::getenv("FRESHET_CONFIG");
  app.set_config("--config", config == nullptr ? "" : config,
                 "A file of flags, with lines such as: http-port = 8454",
                 /*config_required=*/config != nullptr)
      ->type_name("FILE");
  app.allow_config_extras(CLI::config_extras_mode::error);

  CLI::App& run =
      *app.add_subcommand("run", "Run SQL scripts on a throw-away server, with no port");
  DeclareRunFlags(run, flags.run);
  DeclareEngineFlags(run, flags);
}

bool IsUnder(const std::filesystem::path& folder, const std::filesystem::path& root) {
  return IsWithin(std::filesystem::weakly_canonical(folder),
                  std::filesystem::weakly_canonical(root));
}

// The data folder and the backup root may lie under the stage root, since stages pass over them.
void CheckFoldersAreApart(const EngineOptions& engine) {
  if (engine.backup_root && IsUnder(*engine.backup_root, engine.data_folder)) {
    throw std::runtime_error("--backup-root must lie outside the data folder");
  }
  if (!engine.stage_root) return;
  if (IsUnder(*engine.stage_root, engine.data_folder)) {
    throw std::runtime_error("--stage-root must lie outside the data folder");
  }
  if (engine.backup_root && std::filesystem::equivalent(*engine.stage_root, *engine.backup_root)) {
    throw std::runtime_error("--backup-root and --stage-root must be different folders");
  }
}

// Makes --s3-root absolute. A relative one may be given from here, or from the stage root.
void ResolveS3Root(EngineOptions& engine) {
  if (!engine.s3_root) return;
  namespace fs = std::filesystem;
  const fs::path root = fs::canonical(*engine.stage_root);
  for (const fs::path& start : {fs::current_path(), root}) {
    const fs::path folder = fs::weakly_canonical(start / *engine.s3_root);
    if (!IsUnder(folder, root)) continue;
    engine.s3_root = folder;
    return;
  }
  throw std::runtime_error("--s3-root must lie under --stage-root");
}

std::filesystem::path DefaultDataFolder() {
  const char* data_home = std::getenv("XDG_DATA_HOME");
  if (data_home != nullptr && *data_home == '/') {
    return std::filesystem::path(data_home) / "freshet";
  }
  const char* home = std::getenv("HOME");
  if (home == nullptr || *home != '/') throw CLI::RequiredError("--data, as there is no HOME,");
  return std::filesystem::path(home) / ".local/share/freshet";
}

}  // namespace

std::variant<Flags, int> ReadFlags(int argc, char** argv) {
  CLI::App app("Runs Snowflake's streams, tasks and dynamic tables, for PostgreSQL clients.",
               "freshet");
  Flags flags;
  DeclareFlags(app, flags);
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    const bool is_of_file = dynamic_cast<const CLI::ConfigError*>(&error) != nullptr;
    return Concat("freshet: ", is_of_file ? "the file of --config has an unknown flag: " : "",
                  error.what(), " (see --help)\n");
  });
  try {
    app.parse(argc, argv);
    const bool names_folder = std::any_of(argv, argv + argc, [](std::string_view argument) {
      return argument == "--data" || argument.starts_with("--data=");
    });
    if (!flags.run.scripts.empty() && names_folder) throw CLI::ExcludesError("run", "--data");
    if (flags.run.scripts.empty() && flags.engine.data_folder.empty()) {
      flags.engine.data_folder = DefaultDataFolder();
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  }
  ResolveS3Root(flags.engine);
  if (flags.run.scripts.empty()) CheckFoldersAreApart(flags.engine);
  return flags;
}

}  // namespace freshet
