#pragma once

#include <string>

namespace freshet {

// As UUID_STRING() gives it.
std::string RandomUuid();

}  // namespace freshet
