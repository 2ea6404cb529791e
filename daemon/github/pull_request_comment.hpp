#pragma once

#include "daemon/github/run_publisher.hpp"

namespace weft::daemon {

/// Keeps one comment on each pull request for each spec: the report of its newest whole run. The comment is made when a
/// run first ends, and is changed from then on. `whole_run` gives a run with all its jobs, as the API shows it.
RunPublisher::Publish comment_writer(Store& store, std::function<Json(RunId)> whole_run);

}  // namespace weft::daemon
