#include "runners/launcher/launch.hpp"

#include "client/command.hpp"
#include "common/error.hpp"
#include "common/text.hpp"
#include "runners/launcher/warning.hpp"

namespace weft::client {
namespace {

std::vector<std::string> library_names(const Arguments& arguments, const std::string& option) {
  std::vector<std::string> names;
  for (const auto& list : arguments.values(option)) {
    for (auto& name : split(list, ',')) names.push_back(std::move(name));
  }
  return names;
}

int run_launch(const Arguments& arguments) {
  if (arguments.rest.empty()) throw InputError("launch needs a command, as in `weft launch g++ -c a.cpp`");
  launcher::LinkOptions options{.shared_cuda = arguments.has("shared-cuda"),
                                .drop = library_names(arguments, "drop"),
                                .whole = library_names(arguments, "whole"),
                                .rename_ctors = arguments.has("rename-ctors"),
                                .fatbin_last = arguments.has("fatbin-last"),
                                .thinlto_cache = arguments.value("thinlto-cache").value_or(""),
                                .cache = arguments.value("cache").value_or("")};
  if (const auto list = arguments.value("prune")) options.prune = cuda::parse_arch_list(*list).targets;
  for (const auto& warning : cuda::unknown_arch_warnings(options.prune.value_or(cuda::Targets())))
    launcher::warn(warning);
  return launcher::launch(arguments.rest, options);
}

}  // namespace

Command launch_command() {
  return {"launch",
          "Run a compiler or linker, and record its costs under WEFT_COSTS",
          {{"--prune", "LIST", "Link copies of static CUDA libraries that have only these architectures"},
           {"--shared-cuda", "", "Link the toolkit's shared libraries in place of its static ones"},
           {"--drop", "LIBRARY", "Leave this library out of the link", true},
           {"--whole", "LIBRARY", "Link every object of this library", true},
           {"--rename-ctors", "", "Rename .ctors to .init_array in CUDA archives, for lld"},
           {"--fatbin-last", "", "Place .nv_fatbin after .bss, so that it does not count towards the 2GiB limit"},
           {"--thinlto-cache", "DIR", "Keep a cache for -flto=thin links"},
           {"--cache", "DIR", "Where pruned libraries are kept (default: ~/.cache/weft/link)"}},
          {"WEFT_COSTS=$PWD/costs weft launch ccache g++ -c a.cpp",
           "cmake -DCMAKE_CUDA_COMPILER_LAUNCHER='weft;launch' -DCMAKE_CXX_LINKER_LAUNCHER='weft;launch' ..",
           "WEFT_COSTS=$PWD/costs WEFT_PROFILE=arch ninja",
           "weft launch --prune sm_80:sm_90:compute_90 --fatbin-last g++ -o app app.o libkernels.a"},
          run_launch,
          true};
}

}  // namespace weft::client
