#ifndef __linux__

#include <stdexcept>
#include <tuple>

#include "runners/launcher/job_link.hpp"

// No agent opens a compile desk here.
namespace weft::launcher {

JobBeacon::JobBeacon(const Values& /*variables*/) { std::ignore = descriptor_; }
JobBeacon::~JobBeacon() = default;

void adopt_job_variables() {}
void change_variable(const std::string& /*name*/, const char* /*value*/) {}
std::vector<std::string> variable_names() { return {}; }
int64_t own_process() { return 0; }

DeskLink::DeskLink(int /*port*/) {
  std::ignore = descriptor_;
  throw std::runtime_error("the compile store needs Linux");
}
DeskLink::~DeskLink() = default;
std::string DeskLink::ask(std::string_view /*message*/) const { return {}; }

}  // namespace weft::launcher

#endif
