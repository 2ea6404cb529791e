#include <fmt/format.h>

#include "client/api/api.hpp"
#include "client/command.hpp"
#include "client/display/run_text.hpp"

namespace weft::client {
namespace {

int run_cancel(const Arguments& arguments) {
  Api api = Api::connect();
  const int64_t id = api.run_id(*arguments.value("RUN"));
  Json run = api.post_repeatable(fmt::format("/runs/{}/cancel", id));
  // Jobs end within moments, unless their runner has gone quiet. That may take minutes to learn and is not waited for.
  if (!arguments.has("detach") && !has_ended(state_of(run))) run = api.get(fmt::format("/runs/{}?wait=30&limit=0", id));
  if (arguments.has("json")) {
    print_json(api.run(std::to_string(id)));
  } else if (has_ended(state_of(run))) {
    Console().line(run_summary(run));
  } else {
    Console().line(fmt::format("Run {0} is being cancelled; `weft status {0} --wait` follows it", id));
  }
  return kExitPassed;
}

}  // namespace

Command cancel_command() {
  return {"cancel",
          "End a run's jobs and give its runners back",
          {{"RUN", "", "A run's id, or `last`", false, true},
           {"-d,--detach", "", "Do not wait for its jobs to end"},
           {"--json", "", "Print the run as JSON"}},
          {"weft cancel 12", "weft cancel last --detach"},
          run_cancel};
}

}  // namespace weft::client
