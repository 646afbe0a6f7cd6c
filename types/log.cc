#include "types/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <memory>

namespace freshet {
namespace {

spdlog::logger& Logger() {
  static spdlog::logger logger("", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  return logger;
}

}  // namespace

void LogInfo(std::string_view message) { Logger().log(spdlog::level::info, message); }

void LogWarning(std::string_view message) { Logger().log(spdlog::level::warn, message); }

}  // namespace freshet
