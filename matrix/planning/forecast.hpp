#pragma once

#include "matrix/plan.hpp"

namespace weft::matrix {

/// What a plan comes to if every job takes its estimate, runners start at once and no other run competes for them.
/// Helpers are taken to find room.
struct Forecast {
  Duration duration{0};
  double runner_minutes = 0;
  double price = 0;
  int64_t sessions = 0;  ///< one that closes while its jobs wait for others counts again
};

Forecast make_forecast(const Plan& plan, const PlanContext& context);

}  // namespace weft::matrix
