#include "client/job_argument.hpp"

#include <fmt/format.h>

#include "client/display/run_text.hpp"
#include "common/text.hpp"

namespace weft::client {

Json job_argument(Api& api, std::string_view text, std::string_view for_a_run) {
  Json job = api.job(text);
  if (parse_integer(text)) {
    notice(fmt::format("job {} is {} of run {}; if you mean run {}, give {}", text, shown(job, "name"),
                       shown(job, "run"), text, fmt::format(fmt::runtime(for_a_run), text)));
  }
  return job;
}

}  // namespace weft::client
