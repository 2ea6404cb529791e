#include "client/container/variables.hpp"

#include <algorithm>

#include "runners/supervisor/program.hpp"

namespace weft::client::container {

Values carried_variables(Values runner, const std::vector<std::string>& secrets) {
  const auto is_carried = [&](const std::string& name, const std::string& value) {
    if (std::ranges::count(secrets, name) > 0) return true;
    if (value.starts_with('/') || !supervisor::secret_values({{name, value}}).empty()) return false;
    return name == "CI" || name == "TF_BUILD" || name == "CUDA_VISIBLE_DEVICES" || name.starts_with("GITHUB_");
  };
  std::erase_if(runner, [&](const auto& variable) { return !is_carried(variable.first, variable.second); });
  return runner;
}

}  // namespace weft::client::container
