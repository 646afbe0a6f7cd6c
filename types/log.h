// The server's log, on standard error. Safe to call from any thread.
#pragma once

#include <string_view>

namespace freshet {

void LogInfo(std::string_view message);
void LogWarning(std::string_view message);

}  // namespace freshet
