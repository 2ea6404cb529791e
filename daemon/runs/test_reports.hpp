#pragma once

#include "daemon/base/ids.hpp"
#include "daemon/store/database.hpp"

namespace weft::daemon {

/// As reports::TestHistory gives it.
Json report_tests(Database& database, RunId run, std::string_view part, size_t most);

/// As reports::compare_verdicts gives it.
Json compare_run_verdicts(Database& database, RunId before, RunId after);

}  // namespace weft::daemon
