#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "common/compile_counts.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "dashboards/report_page/markdown.hpp"
#include "dashboards/report_page/sections.hpp"

namespace weft::report_page {
namespace {

constexpr size_t kJobsTimed = 10;
// One attempt on a shared runner differs from the next by less than both of these.
constexpr double kNotableRatio = 1.25;
constexpr double kNotableSeconds = 10;

double seconds_of(const Json* job) { return amount_of(*job, "seconds"); }
double usual_of(const Json* job) { return has_passed(*job) ? amount_of(*job, "usual_seconds") : 0; }
double seconds_lost(const Json* job) { return seconds_of(job) - usual_of(job); }
std::string time_text(double seconds) { return format_duration(from_seconds(std::min(seconds, 1e12))); }

bool is_slower(const Json* job) {
  return usual_of(job) > 0 && seconds_of(job) > kNotableRatio * usual_of(job) && seconds_lost(job) > kNotableSeconds;
}

std::string change_text(double seconds, double usual) {
  return fmt::format("{:+.0f}%", std::min(100 * (seconds / usual - 1), 1e6));
}

int64_t all_compiles(const CompileCounts& counts) { return counts.compiled + counts.fetched + counts.uncacheable; }

std::vector<std::string> time_row(const Json* job) {
  const double usual = usual_of(job);
  const auto memory = static_cast<int64_t>(amount_of(*job, "peak_memory_bytes"));
  const CompileCounts counts = compile_counts_from_json(member(*job, "compiles"));
  return {markdown::code(text_of(*job, "name")),
          time_text(seconds_of(job)),
          usual > 0 ? time_text(usual) : "",
          usual > 0 ? change_text(seconds_of(job), usual) : "",
          memory > 0 ? format_size(memory) : "",
          all_compiles(counts) > 0 ? fmt::format("{} of {}", counts.fetched, all_compiles(counts)) : "",
          amount_of(*job, "legs") > 1 ? fmt::format("{:.0f}", amount_of(*job, "legs")) : ""};
}

std::string time_table(Jobs jobs, double (*weight)(const Json*)) {
  jobs = ranked(jobs, [&](const Json* job) { return -weight(job); });
  jobs.resize(std::min(jobs.size(), kJobsTimed));
  std::vector<std::vector<std::string>> rows{
      {"Job", "Time", "Usually", "Change", "Memory", "Compiles fetched", "Legs"}};
  std::ranges::transform(jobs, std::back_inserter(rows), time_row);
  return markdown::table(rows);
}

std::string totals_text(const Jobs& jobs) {
  double all = 0;
  double compared = 0;
  double usual = 0;
  size_t with_history = 0;
  CompileCounts counts;
  for (const Json* job : jobs) {
    all += seconds_of(job);
    counts += compile_counts_from_json(member(*job, "compiles"));
    if (usual_of(job) <= 0) continue;
    compared += seconds_of(job);
    usual += usual_of(job);
    ++with_history;
  }
  std::string text = fmt::format("The jobs took {} in all.", time_text(all));
  if (with_history > 0) {
    text += fmt::format(" The {} with a history took {}, and usually {} ({}).", counted(with_history, "job"),
                        time_text(compared), time_text(usual), change_text(compared, usual));
  }
  if (all_compiles(counts) > 0) {
    text += fmt::format(" The run fetched {} of {}, which saved {} of compiling.", counts.fetched,
                        counted(all_compiles(counts), "compile"), time_text(counts.seconds_saved));
  }
  return text + "\n";
}

}  // namespace

Blocks time_blocks(const Jobs& jobs) {
  Jobs timed;
  std::ranges::copy_if(jobs, std::back_inserter(timed), [](const Json* job) { return seconds_of(job) > 0; });
  const auto is_reused = [](const Json* job) { return !text_of(*job, "reused_from").empty(); };
  Blocks blocks;
  if (const size_t reused = std::ranges::count_if(jobs, is_reused); reused > 0)
    blocks.push_back(fmt::format("{} took an earlier result, and needed no runner.\n", counted(reused, "job")));
  if (timed.empty()) return blocks;
  blocks.push_back(totals_text(timed));
  Jobs slower;
  std::ranges::copy_if(timed, std::back_inserter(slower), is_slower);
  if (!slower.empty()) {
    blocks.push_back(fmt::format("**Slower than usual:** {}. One run may be a slow runner's doing.\n\n{}",
                                 counted(slower.size(), "job"), time_table(slower, seconds_lost)));
  }
  blocks.push_back(markdown::folded("The longest jobs", time_table(timed, seconds_of)));
  return blocks;
}

}  // namespace weft::report_page
