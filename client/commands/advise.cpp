#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <thread>

#include "client/api/api.hpp"
#include "client/costs/cost_files.hpp"
#include "client/costs/cost_text.hpp"
#include "client/costs/local_builds.hpp"
#include "client/costs/repeated_compiles.hpp"
#include "client/costs/report_options.hpp"
#include "client/job_argument.hpp"
#include "client/results/history_reports.hpp"
#include "common/text.hpp"
#include "dashboards/reports/arch_advice.hpp"
#include "dashboards/reports/comparison.hpp"
#include "dashboards/reports/parallel.hpp"

namespace weft::client {
namespace {

const std::map<std::string, std::vector<std::string>> kOptionsOfTopic = {
    {"arch", {"costs", "binary", "job", "keep", "fit", "require", "trust-ptx", "cuda", "seen", "list"}},
    {"lto", {"costs", "binary", "key", "group", "history"}},
    {"overhead", {"costs", "binary", "run", "history"}},
    {"parallel", {"costs", "binary", "run", "cpus", "memory", "history"}}};

const std::vector<std::string> kTopics{"arch", "lto", "overhead", "parallel"};

void check_topic(const Arguments& arguments, const std::string& topic) {
  if (!kOptionsOfTopic.contains(topic)) {
    throw InputError(fmt::format("there is no advice on {}; {}", quote(topic), suggest(topic, kTopics)));
  }
  const auto& options = kOptionsOfTopic.at(topic);
  for (const auto& [name, values] : arguments.given) {
    if (name == "TOPIC" || name == "json" || name == "name" || name == "repository" ||
        std::ranges::count(options, name) > 0)
      continue;
    throw InputError(fmt::format("`advise {}` does not take --{}; it takes --{}", topic, name, join(options, ", --")));
  }
}

Json ask_daemon(const Arguments& arguments, const std::string& topic) {
  if (arguments.has("history")) return results::advise_from_history(arguments, topic);
  Api api = Api::connect();
  Values query =
      given_options(arguments, {"name", "repository", "keep", "fit", "require", "cuda", "seen", "key", "group"});
  if (arguments.has("trust-ptx")) query.emplace_back("trust_ptx", "1");
  if (const auto run = arguments.value("run")) query.emplace_back("run", std::to_string(api.run_id(*run)));
  if (const auto job = arguments.value("job")) {
    query.emplace_back("job", dump_json(job_argument(api, *job, "--run {}").at("id")));
  }
  return api.get("/advise/" + topic + query_string(query));
}

// As for `weft costs`, the records under WEFT_COSTS are meant where nothing else is named.
std::vector<std::string> arch_cost_paths(const Arguments& arguments) {
  for (const std::string name : {"costs", "binary", "job", "name", "repository"}) {
    if (arguments.has(name)) return arguments.values("costs");
  }
  const std::string folder = environment("WEFT_COSTS").value_or("");
  std::error_code error;
  if (folder.empty() || !fs::exists(fs::path(folder) / kEdgeFile, error)) return {};
  return {folder};
}

Json local_arch_advice(const Arguments& arguments) {
  reports::ArchInput input{read_costs(arch_cost_paths(arguments))};
  for (const auto& path : arguments.values("binary")) input.binaries.push_back(read_binary(path));
  const auto lacks_code = [](const reports::Binary& binary) { return binary.device_code.empty(); };
  if (!input.binaries.empty() && std::ranges::all_of(input.binaries, lacks_code)) {
    throw InputError(quote(input.binaries[0].name) +
                     " has no CUDA device code in a fatbin; name a file that the kernels are linked into");
  }
  if (const auto seen = arguments.value("seen")) input.seen_fraction = reports::parse_seen_fraction(*seen);
  return reports::advise_arch(input, {arguments.value("keep"), arguments.value("fit"), arguments.value("require"),
                                      arguments.value("cuda"), arguments.has("trust-ptx")});
}

std::string one_sided_summary(const reports::CostSummary& costs) {
  if (costs.memory_peaks.empty())
    return "Only `weft launch` records whether LTO was on. To set two such logs side by side, use `weft compare A B`.";
  return fmt::format(
      "LTO was {}, and links took {:.0f}% of the CPU time. To compare, add a --costs built the other way.",
      costs.lto ? "on" : "off", 100 * costs.link_cpu_seconds / std::max(costs.cpu_seconds, 0.001));
}

Json local_lto_advice(const Arguments& arguments) {
  const auto builds = observe_by_lto(arguments.values("costs"), arguments.values("binary"));
  Json advice = reports::advise_lto(builds);
  if (std::ranges::all_of(builds, [&](const auto& build) { return build.params == builds[0].params; })) {
    advice.update(
        Json{{"summary", one_sided_summary(*builds[0].costs)}, {"left_out", Json::array()}, {"left_out_count", 0}});
  }
  return advice;
}

Json local_parallel_advice(const Arguments& arguments) {
  std::vector<reports::Observation> builds;
  for (const auto& folder : arguments.values("costs")) {
    reports::Observation& build = builds.emplace_back(observe_folder(folder));
    build.name = folder;
    if (!build.cpu_seconds) {
      // ninja's edges have no CPU time, so each is taken to keep one core busy.
      build.cpu_seconds = 0;
      for (const auto& edge : read_costs({folder}).edges) *build.cpu_seconds += edge.seconds;
    }
    build.runner.cpus = static_cast<int>(
        std::min<int64_t>(arguments.number("cpus").value_or(std::thread::hardware_concurrency()), INT32_MAX));
    if (const auto memory = arguments.value("memory")) build.runner.memory = parse_size(*memory);
  }
  return reports::advise_parallel(builds);
}

int run_advise(const Arguments& arguments) {
  const std::string topic = *arguments.value("TOPIC");
  check_topic(arguments, topic);
  if (const auto list = arguments.value("list")) {
    return show_report(arguments, reports::describe_arch_list(*list, arguments.value("cuda")), print_arch_list);
  }
  const bool local = arguments.has("costs") || arguments.has("binary");
  if (topic == "arch") {
    const bool from_files = local || !arch_cost_paths(arguments).empty();
    const Json advice = from_files ? local_arch_advice(arguments) : ask_daemon(arguments, topic);
    show_report(arguments, advice, print_arch_advice);
    return advice.at("fit").is_null() || advice["fit"].at("fits") == true ? kExitPassed : kExitFailed;
  }
  if (local && !arguments.has("costs"))
    throw InputError(fmt::format("`advise {}` needs times; give --costs as well as --binary", topic));
  if (topic == "overhead" && local)
    return show_report(arguments, advise_repeated_compiles(arguments.values("costs")), print_repeated_compiles);
  if (topic == "lto")
    return show_report(arguments, local ? local_lto_advice(arguments) : ask_daemon(arguments, topic), print_comparison);
  if (topic == "overhead") return show_report(arguments, ask_daemon(arguments, topic), print_overhead);
  return show_report(arguments, local ? local_parallel_advice(arguments) : ask_daemon(arguments, topic),
                     print_parallel);
}

}  // namespace

Command advise_command() {
  return {
      "advise",
      "Say what LTO, each CUDA architecture, idle cores or repeated set-up cost",
      {{"TOPIC", "", "lto, arch, parallel or overhead", false, true, kTopics},
       {"--costs", "DIR", "Read what `weft launch` recorded there, without a daemon; for lto, one for each build",
        true},
       {"--binary", "FILE", "The object, archive, library or program that was built", true},
       {"--keep", "LIST", "arch: predict a build with only these"},
       {"--fit", "DURATION", "arch: propose a list, and a split into jobs, within this cap; exit 1 if none fits"},
       {"--require", "LIST", "arch: architectures or GPUs that --fit must keep"},
       {"--trust-ptx", "", "arch: let --fit count a GPU as working on PTX of an older generation"},
       {"--seen", "PERCENT", "arch: how much of a cut-off build was done, where weft cannot tell"},
       {"--cuda", "VERSION", "arch: check lists against this toolkit"},
       {"--list", "LIST", "arch: only translate this list, and show its GPUs"},
       {"--job", "JOB", "arch: the profiled job (default: the newest)"},
       {"--key", "NAME", "lto: the parameter or axis that turns it on (default: found by its name)"},
       {"--group", "KEY", "lto: give a verdict for each value of this (default: the platform, else the pool)"},
       {"--run", "RUN", "parallel, overhead: default: the newest that has ended"},
       {"--cpus", "N", "parallel with --costs: the machine's cores (default: this one's)"},
       {"--memory", "SIZE", "parallel with --costs: the machine's memory"},
       {"--history", "DIR", "lto, parallel, overhead: read this folder of `weft gate`, and ask no daemon"},
       {"--name", "SPEC", "Only runs of the spec with this name"},
       {"--repository", "OWNER/NAME", "Only runs of this repository"},
       {"--json", "", "Print the advice as JSON"}},
      {"weft advise arch --costs costs --binary libkernels.so --keep 80,90", "weft advise arch --fit 6h --require H100",
       "weft advise arch --list '8.0;9.0+PTX' --cuda 12.4", "weft advise lto --name onnxruntime"},
      run_advise};
}

}  // namespace weft::client
