#pragma once

#include <memory>

#include "pipeline/pipeline.h"

namespace freshet {

class Lake;

// What has background work. It must outlive the engine's sessions.
struct Layers {
  std::unique_ptr<Pipeline> pipeline;
  Lake& lake;
};

// Registers the statements, kinds and functions of every layer. The pipeline has not started.
Layers AddAllLayers(Engine& engine, const PipelineOptions& options);

}  // namespace freshet
