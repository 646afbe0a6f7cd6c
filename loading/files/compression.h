#pragma once

#include <string>

#include "loading/files/file_store.h"

namespace freshet {

// Passes a file's bytes on, unless the first of them show that it is compressed or an archive.
// That is 0A000. `name` is for the message.
Pieces RefuseCompressed(Pieces bytes, std::string name);

}  // namespace freshet
