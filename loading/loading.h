#pragma once

namespace freshet {

class Engine;

// Adds stages, file formats, LIST, COPY INTO and COPY FROM STDIN. See README.md.
void RegisterLoading(Engine& engine);

}  // namespace freshet
