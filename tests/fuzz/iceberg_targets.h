#pragma once

#include "types/type.h"

namespace freshet {

// The input is read as a manifest list, and as a manifest, down to the skipping of its files.
void FuzzAvro(Text input);
void FuzzIcebergMetadata(Text input);

}  // namespace freshet
