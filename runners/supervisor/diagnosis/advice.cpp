#include "runners/supervisor/diagnosis/rules.hpp"

namespace weft::supervisor {

std::string general_advice(Cause cause) {
  switch (cause) {
    case Cause::network:
      return "A download or connection failed. Rerun; if it keeps failing, cache or mirror what it fetches.";
    case Cause::out_of_memory:
      return "Run fewer compilers or tests at once (-j, nvcc --threads), or use a runner with more memory.";
    case Cause::disk_full:
      return "Free space before the build, drop debug information or caches, or use a runner with a larger disk.";
    case Cause::runner_lost:
      return "The runner went away. Rerun; if it is lost at the same point again, look at its memory and disk.";
    case Cause::session_cap:
      return "The job needs longer than the runner lasts. Split it, build less in it, or use a faster runner.";
    case Cause::timeout:
      return "The job was still working at its time limit. Raise `timeout`, or find the slow or spinning part.";
    case Cause::stalled:
      return "The job had stopped working and was waiting. More time will not help: find what it waits for.";
    case Cause::compile_error: return "Fix this first error; later ones often follow from it.";
    case Cause::link_error:
      return "Check the libraries on the link line, their order, and that all were built with the same options.";
    case Cause::test_failure: return "Run this test by itself with the job's values.";
    case Cause::output_validation:
      return "The build passed, but a check refused what it made. Fix the output or the rule that refuses it.";
    case Cause::dependency:
      return "The packages asked for cannot be installed together. Check the pins, and that each is built for this "
             "platform and is in the job's channels.";
    case Cause::configure_error:
      return "The build could not be configured. Install what the message names, or correct the option or build file.";
    case Cause::toolchain:
      return "A compiler, SDK or program is missing or has the wrong version. Add it to the build requirements or the "
             "image, or correct PATH.";
    case Cause::patch:
      return "A patch does not fit this source. Drop it if upstream has taken it, or rebase it on this version.";
    case Cause::load_error:
      return "A library or module could not be loaded. Add it to the requirements, or build against the version that "
             "is installed at run time.";
    case Cause::auth:
      return "A token, password or signing key is missing or was refused. Renew the secret, and check that this job "
             "gets it: a fork's pull request gets none.";
    case Cause::gpu_fault:
      return "The GPU or its driver failed. Rerun; if it is the same machine again, take that out of the pool.";
    case Cause::file_locked:
      return "Another process held a file. Rerun; if it keeps happening, keep the virus scanner out of the build "
             "folder, and stop what earlier steps left running.";
    case Cause::crash:
      return "A program crashed. Run it under a debugger or a sanitizer; under emulation, try a native runner.";
    case Cause::lint: return "A formatter or linter objects. Run it on your machine, and commit what it changes.";
    case Cause::unknown: break;
  }
  return "No rule names this failure. Read the end of the log; a rule in .weft/rules.yml can name it next time.";
}

}  // namespace weft::supervisor
