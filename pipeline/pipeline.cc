#include "pipeline/pipeline.h"

#include "pipeline/background.h"

namespace freshet {

struct Pipeline::Parts {
  explicit Parts(Engine& engine) : background(engine) {}

  Background background;
};

Pipeline::Pipeline(Engine& engine) : parts_(std::make_unique<Parts>(engine)) {}

Pipeline::~Pipeline() { parts_->background.Stop(); }

void Pipeline::Start() { parts_->background.scheduler().Start(); }

}  // namespace freshet
