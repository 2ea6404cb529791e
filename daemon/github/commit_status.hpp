#pragma once

#include "daemon/github/run_publisher.hpp"

namespace weft::daemon {

/// Keeps one status on each commit for each spec, named `weft/SPEC`: the gate of its newest whole run, with a link to
/// the daemon at `url`. What GitHub has been told is stored, so a status that a crash or an outage delayed is still
/// sent.
RunPublisher::Publish commit_status_writer(Store& store, std::string url);

}  // namespace weft::daemon
