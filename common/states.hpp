#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.hpp"

namespace weft {

/// Of a run, a job or an attempt. The last four are final, until a rerun.
enum class State { held, queued, running, passed, failed, cancelled, skipped };

enum class Cause {
  network,
  out_of_memory,
  disk_full,
  runner_lost,
  session_cap,
  timeout,
  stalled,
  compile_error,
  link_error,
  test_failure,
  output_validation,
  // From here on, each lies within a broader one: see `covers`.
  dependency,
  configure_error,
  toolchain,
  patch,
  load_error,
  auth,
  gpu_fault,
  file_locked,
  crash,
  lint,
  unknown,
};

inline bool has_ended(State state) { return state >= State::passed; }

/// The cause that a failure of this one also counts as, unless its rule names another.
inline Cause broader_cause(Cause cause) { return cause >= Cause::dependency ? Cause::unknown : cause; }

/// Whether `chosen`, in `allow-failure` or `--cause`, takes in a failure. `within` is that member of its details.
bool covers(Cause chosen, Cause cause, std::string_view within);

std::string to_string(State state);
std::string to_string(Cause cause);

/// Both throw InputError at `place`, with the nearest valid name.
State parse_state(std::string_view name, const Place& place = {});
Cause parse_cause(std::string_view name, const Place& place = {});

}  // namespace weft
