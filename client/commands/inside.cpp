#include "client/command.hpp"
#include "client/container/job_container.hpp"

namespace weft::client {
namespace {

int run_inside(const Arguments& arguments) {
  const std::vector<std::string> folders = arguments.values("FOLDER");
  return container::serve_inside(*arguments.value("SOCKET"), Time(Duration(*arguments.number("BEGAN"))),
                                 {folders.begin(), folders.end()});
}

}  // namespace

Command inside_command() {
  return {"inside",
          "Supervise a job in its container; the agent starts this",
          {{"SOCKET", "", "Where the agent listens", false, true},
           {"BEGAN", "", "When the container was started, in milliseconds of Unix time", false, true},
           {"FOLDER", "", "The mounted folders; what the job writes there goes to the first one's owner", true, true}},
          {"weft inside /tmp/weft-0/socket 1767225600000 /tmp/weft-0"},
          run_inside};
}

}  // namespace weft::client
