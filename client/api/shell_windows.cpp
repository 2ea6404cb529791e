#include "client/api/helper_program.hpp"
#include "common/error.hpp"

namespace weft::client {

int run_shell(const Values& /*variables*/, const fs::path& /*directory*/) {
  throw InputError("--shell needs Linux or macOS; leave it out to run the job");
}

}  // namespace weft::client
