#pragma once

#include "common/work.hpp"
#include "daemon/access/caller.hpp"

namespace weft::daemon {

/// Whether a run's source may name it: OWNER/NAME, or a git URL or path with no password.
bool is_repository(const std::string& text);

/// Throws InputError for what must not reach git's command line on a runner, or be shown to every reader.
void check_source(const Source& source);

/// The source as a run of `repository` keeps it. Throws where the caller may not name it, or it cannot be built again.
Source admitted_source(const Caller& caller, Source source, const std::string& repository);

}  // namespace weft::daemon
