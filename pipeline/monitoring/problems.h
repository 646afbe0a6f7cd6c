#pragma once

#include <string>
#include <vector>

#include "pipeline/monitoring/survey.h"
#include "pipeline/runtime/extension.h"

namespace freshet {

class StatementRun;

std::vector<Problem> FindProblems(const Survey& survey, const StatementRun& run);

}  // namespace freshet
