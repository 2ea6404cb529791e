#include <fmt/format.h>

#include "client/costs/cost_text.hpp"
#include "client/display/run_text.hpp"
#include "common/text.hpp"
#include "dashboards/reports/arch_code.hpp"

namespace weft::client {
namespace {

using Show = std::string (*)(const Json&, std::string_view);

// A daemon of version 0.1.0 gives only the GPUs' whole descriptions.
std::string gpus_cell(const Json& row, const std::string& outcome) {
  const Json gpus = member_or(row, "capabilities_" + outcome, row.at("gpus_" + outcome));
  return join(gpus.get<std::vector<std::string>>(), " ");
}

std::string support_text(const Json& gpu) {
  if (member_or(gpu, "traps", false)) return "may trap";
  return member_or(gpu, "older_ptx", false) ? "jit, from older PTX" : shown(gpu, "predicted");
}

void print_seen(const Console& console, const Json& advice) {
  const Json& seen = advice.at("seen");
  if (advice.contains("job"))
    console.line(fmt::format("Job {}/{}", shown(advice["job"], "run"), shown(advice["job"], "name")));
  if (seen.at("files") == 0) return;
  const std::string expected = shown(seen, "expected_files");
  console.line(fmt::format(
      "Profiled {}{}{}; {} of CPU does not depend on the architectures.",
      counted(seen.at("files").get<size_t>(), "CUDA source"), expected.empty() ? "" : " of " + expected,
      seen.at("complete") == true ? "" : " before the build was cut off", shown_seconds(advice, "fixed_cpu_seconds")));
  console.line("");
}

void print_architectures(const Console& console, const Json& advice) {
  Table table(
      {"ARCH", ">CPU SAVED", ">PREPROCESS", ">CICC", ">PTXAS", ">BYTES SAVED", "LOST", "LEFT TO JIT", "MADE FOR"});
  for (const Json& row : advice.at("architectures")) {
    const Json phases = row.at("phases").is_null() ? Json::object() : row["phases"];
    table.add({Cell(shown(row, "entry"), row.at("kept") == true ? Colour::none : Colour::dim),
               shown_seconds(row, "cpu_seconds"), shown_seconds(phases, "preprocess"), shown_seconds(phases, "cicc"),
               shown_seconds(phases, "ptxas"), shown_size(row, "bytes"), gpus_cell(row, "lost"), gpus_cell(row, "jit"),
               shown(row, "gpus")});
  }
  console.line(console.paint("Dropping each one alone", Colour::bold));
  console.table(table);
}

void print_prediction(const Console& console, const Json& advice) {
  Table table({"TOTAL", ">NOW", ">PREDICTED", ">CHANGE"});
  const auto add = [&](std::string_view name, const Json& amounts, Show show) {
    const double now = member_or(amounts, "now", 0.0);
    if (now <= 0) return;
    const double change = member_or(amounts, "predicted", 0.0) / now - 1;
    table.add({name, show(amounts, "now"), change == 0 ? "" : show(amounts, "predicted"),
               change == 0 ? "" : fmt::format("{:+.0f}%", 100 * change)});
  };
  add("CPU time", advice.at("cpu_seconds"), shown_seconds);
  add("wall time", advice.at("seconds"), shown_seconds);
  if (const Json& whole = advice.at("projected"); !whole.is_null()) {
    add("CPU time, whole build", whole.at("cpu_seconds"), shown_seconds);
    add("wall time, whole build", whole.at("seconds"), shown_seconds);
  }
  add("file size", advice.at("bytes"), shown_size);
  add("device code", advice.at("fatbin_bytes"), shown_size);
  console.line("");
  console.table(table);
  if (const auto files = member_or(advice, "sized_files", std::vector<std::string>()); !files.empty())
    console.line(fmt::format("Sizes are of {}.", display_text(reports::first_and_others(files))));
  for (const Json& gpu : advice.at("gpus_lost"))
    console.line(console.paint("Lost: ", Colour::red) + display_text(gpu.get<std::string>()));
  for (const Json& gpu : advice.at("gpus")) {
    const std::string name = fmt::format("{}: {}", shown(gpu, "capability"), shown(gpu, "names"));
    if (member_or(gpu, "traps", false)) {
      console.line(console.paint("May trap: ", Colour::red) + name);
    } else if (gpu.at("predicted") == "jit" && gpu.at("now") == "native") {
      const bool older = member_or(gpu, "older_ptx", false);
      console.line((older ? console.paint("Left to PTX JIT, unproven: ", Colour::yellow) : "Left to PTX JIT: ") + name);
    }
  }
}

void print_spellings(const Console& console, const Json& list) {
  console.line("");
  // Neither can spell LTO IR.
  if (const auto text = shown(list, "cmake"); !text.empty()) console.line("CMAKE_CUDA_ARCHITECTURES='" + text + "'");
  if (const auto text = shown(list, "torch"); !text.empty()) console.line("TORCH_CUDA_ARCH_LIST='" + text + "'");
  console.line(fmt::format("nvcc {}", shown(list, "gencode")));
  console.line(fmt::format("weft launch --prune {}", shown(list, "wrapper")));
  console.line(fmt::format("Builds with {}.", shown(list, "toolkits")));
}

void print_fit(const Console& console, const Json& fit) {
  console.line("");
  if (const int sessions = member_or(fit, "sessions", 1); sessions > 1) {
    console.line(
        fmt::format("To lose no GPU, give the task `resume: {0}`, or `spread: {0}` to finish sooner too.", sessions));
  }
  console.line(fmt::format(fmt::runtime(fit.at("fits") == true ? "Within {}: '{}' would take {}."
                                                               : "Nothing fits in {}: even '{}' would take {}."),
                           shown_seconds(fit, "cap_seconds"), shown(fit.at("list"), "cmake"),
                           shown_seconds(fit, "seconds")));
  if (fit.at("split").empty()) return;
  console.line(fmt::format("Or keep every architecture in {}:", counted(fit["split"].size(), "job")));
  Table table({"LIST", ">TIME", "GPUS"});
  for (const Json& job : fit["split"])
    table.add({shown(job.at("list"), "cmake"), shown_seconds(job, "seconds"), shown(job, "gpus")});
  console.table(table);
}

}  // namespace

void print_arch_advice(const Console& console, const Json& advice) {
  print_seen(console, advice);
  print_architectures(console, advice);
  print_prediction(console, advice);
  if (!advice.at("fit").is_null()) print_fit(console, advice["fit"]);
  print_spellings(console, advice.at("list"));
  print_report_warnings(advice);
}

void print_arch_list(const Console& console, const Json& description) {
  Table table({"CAPABILITY", "RUNS", "GPUS"});
  for (const Json& gpu : description.at("gpus"))
    table.add({shown(gpu, "capability"), support_text(gpu), shown(gpu, "names")});
  console.table(table);
  print_spellings(console, description.at("list"));
  print_report_warnings(description);
}

}  // namespace weft::client
