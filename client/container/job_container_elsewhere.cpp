#ifndef __linux__

#include "client/container/job_container.hpp"
#include "common/error.hpp"

// Only `serve_inside` can be reached, since Images gives no engine here.
namespace weft::client::container {

class JobContainer::State {};
JobContainer::JobContainer(Engine /*engine*/, Settings /*settings*/) {}
JobContainer::~JobContainer() = default;
bool JobContainer::start(const std::stop_token& /*stop*/) { return false; }
Values JobContainer::variables(const std::vector<std::string>& /*secrets*/) const { return {}; }
Resources JobContainer::resources() const { return {}; }
agent::StageResult JobContainer::run(const agent::Stage& /*stage*/, const std::stop_token& /*stop*/) { return {}; }
int JobContainer::shell(const Values& /*variables*/, const fs::path& /*directory*/) { return 1; }

int serve_inside(const fs::path& /*listener*/, Time /*began*/, const std::vector<fs::path>& /*folders*/) {
  throw InputError("containers need Linux");
}

}  // namespace weft::client::container

#endif
