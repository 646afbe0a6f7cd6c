#pragma once

#include <cstdlib>
#include <functional>
#include <iostream>
#include <string_view>

#include "types/error.h"

namespace freshet {

inline void Require(bool holds, std::string_view what) {
  if (holds) return;
  std::cerr << "broken: " << what << '\n';
  std::abort();
}

inline void MayRefuse(const std::function<void()>& step) {
  try {
    step();
  } catch (const SqlError& error) {
    Require(error.state() != SqlState::kInternal, error.message());
  }
}

}  // namespace freshet
