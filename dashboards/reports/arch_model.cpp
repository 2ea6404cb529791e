#include "dashboards/reports/arch_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "common/cuda/gpus.hpp"
#include "common/text.hpp"

namespace weft::reports {
namespace {

using cuda::Code;

bool is_cuda_compile(const Edge& edge) { return !edge.front_ends.empty() || edge.source.ends_with(".cu"); }

// A folder that was built into twice holds both builds.
std::vector<Edge> newest_of_each(const std::vector<Edge>& edges) {
  std::map<std::pair<std::string, std::string>, const Edge*> newest;
  for (const auto& edge : edges) newest[{edge.path(), edge.source}] = &edge;
  std::vector<Edge> kept;
  for (const auto& edge : edges) {
    if (newest.at({edge.path(), edge.source}) == &edge) kept.push_back(edge);
  }
  return kept;
}

double device_seconds(const cuda::FrontEnd& front) {
  double seconds = front.preprocess_seconds + front.cicc_seconds;
  for (const auto& [target, ptxas] : front.products) seconds += ptxas;
  return seconds;
}

void add_front_end(std::vector<cuda::FrontEnd>& sums, const cuda::FrontEnd& front, double scale) {
  const auto same_target = [](const auto& a, const auto& b) { return a.first == b.first; };
  auto sum = std::ranges::find_if(sums, [&](const cuda::FrontEnd& other) {
    return other.arch == front.arch && std::ranges::equal(other.products, front.products, same_target);
  });
  if (sum == sums.end()) sum = sums.insert(sum, {front.arch});
  sum->preprocess_seconds += front.preprocess_seconds * scale;
  sum->cicc_seconds += front.cicc_seconds * scale;
  for (const auto& [target, seconds] : front.products) sum->products[target] += seconds * scale;
}

TimeModel time_model(const std::vector<Edge>& edges, double cuda_scale, double host_scale) {
  TimeModel model;
  double cpu = 0;
  double finished_wall = 0;
  double all_wall = 0;
  const Time last = last_moment(edges);
  for (const auto& edge : edges) {
    all_wall += edge.finished ? edge.seconds : to_seconds(last - edge.started_at);
    if (!edge.passed()) continue;
    // ninja's edges have no CPU time; they are one process each.
    double own = edge.cpu_seconds.value_or(edge.seconds);
    cpu += own;
    finished_wall += edge.seconds;
    double scale = edge.kind == EdgeKind::compile ? host_scale : 1;
    if (is_cuda_compile(edge)) scale = cuda_scale;
    for (const auto& front : edge.front_ends) {
      add_front_end(model.front_ends, front, scale);
      own -= device_seconds(front);
    }
    model.fixed_seconds += std::max(own, 0.0) * scale;
  }
  if (cpu > 0 && all_wall > 0) model.wall_per_cpu_second = finished_wall / cpu * busy_seconds(edges) / all_wall;
  return model;
}

// Sets `seen`, and `projected` where there is more to the build than was seen.
void judge_completeness(const ArchInput& input, const std::vector<Edge>& edges, ArchModel& model) {
  double cuda_done = 0;
  double host_done = 0;
  double cuda_begun = 0;
  for (const auto& edge : edges) {
    if (!edge.passed()) ++model.seen.unfinished;
    if (is_cuda_compile(edge)) ++cuda_begun;
    if (edge.passed() && is_cuda_compile(edge)) ++cuda_done;
    if (edge.passed() && !is_cuda_compile(edge) && edge.kind == EdgeKind::compile) ++host_done;
  }
  Seen& seen = model.seen;
  const BuildPlan& plan = input.costs.plan;
  // A build that ended in a link built what it was asked for, though the plan may have more targets.
  const bool linked_last = std::ranges::max_element(edges, {}, &Edge::ended_at)->kind == EdgeKind::link;
  const bool lacks_files = static_cast<double>(plan.cuda_compiles) > cuda_done;
  seen.complete =
      input.seen_fraction ? *input.seen_fraction >= 1 : seen.unfinished == 0 && (!lacks_files || linked_last);
  if (plan.cuda_compiles > 0) seen.expected_files = plan.cuda_compiles;
  if (seen.complete) {
    seen.fraction = 1;
    if (lacks_files)
      model.warnings.push_back(
          fmt::format("the build has rules for {} CUDA sources, and compiled {}", plan.cuda_compiles, cuda_done));
    return;
  }

  double cuda_scale = std::max(cuda_begun, static_cast<double>(plan.cuda_compiles)) / cuda_done;
  double host_scale = std::max(1.0, static_cast<double>(plan.compiles - plan.cuda_compiles) / std::max(host_done, 1.0));
  if (input.seen_fraction) {
    cuda_scale = 1 / *input.seen_fraction;
    host_scale = cuda_scale;
  }
  if (input.seen_fraction || seen.expected_files) seen.fraction = 1 / cuda_scale;
  model.projected = time_model(edges, cuda_scale, host_scale);
  model.warnings.push_back(
      seen.fraction
          ? fmt::format("the build was cut off after {:.0f}% of its CUDA sources; the projection takes the rest to "
                        "be like them",
                        *seen.fraction * 100)
          : "the build was cut off, and no build.ninja or compile_commands.json tells how much was left; "
            "the projection is a lower bound unless you give --seen");
}

std::vector<Binary> recorded_binaries(const std::vector<Edge>& edges) {
  for (const EdgeKind kind : {EdgeKind::link, EdgeKind::compile}) {
    std::vector<Binary> binaries;
    for (const auto& edge : edges) {
      if (edge.kind != kind || edge.device_code.empty()) continue;
      // A device link gives an object, whose code is in the final link too.
      if (kind == EdgeKind::link && is_object_file(edge.output)) continue;
      binaries.push_back({edge.output, edge.bytes.value_or(0), edge.fatbin_bytes, edge.device_code});
    }
    if (!binaries.empty()) return binaries;
  }
  return {};
}

// With device LTO the cubins are made by the link, from the compiles' LTO IR, and go when that goes.
void add_cubins_of_lto(ArchModel& model) {
  bool added = false;
  for (const auto& [target, bytes] : model.device_bytes()) {
    if (target.code == Code::cubin && model.built.targets.contains({target.arch, Code::lto}))
      added |= model.built.targets.insert(target).second;
  }
  if (added) model.warnings.emplace_back("the device link's time is not split by architecture, so a trim saves more");
}

void add_profile(const ArchInput& input, const std::vector<Edge>& edges, ArchModel& model) {
  model.seen.files = static_cast<int64_t>(model.sources.size());
  model.code = CodeDifferences(model.sources);
  model.measured = time_model(edges, 1, 1);
  judge_completeness(input, edges, model);
  if (input.job_seconds && model.seen.complete) {
    model.measured->other_wall_seconds = std::max(0.0, *input.job_seconds - busy_seconds(edges));
  }
  for (const auto& front : model.measured->front_ends) {
    for (const auto& [target, seconds] : front.products) {
      model.built.targets.insert(target);
      if (target.arch != front.arch) model.built.made_from[target.arch] = front.arch;
    }
  }
  add_cubins_of_lto(model);
  const auto unprofiled = std::ranges::count_if(
      edges, [](const Edge& edge) { return edge.passed() && edge.front_ends.empty() && is_cuda_compile(edge); });
  if (unprofiled > 0) {
    model.warnings.push_back(fmt::format("{} ran without WEFT_PROFILE=arch; no saving is predicted there",
                                         counted(unprofiled, "CUDA compile")));
  }
}

}  // namespace

double TimeModel::cpu_seconds(const cuda::ArchList& kept) const {
  const auto has_front_end = [&](cuda::Arch arch) {
    return std::ranges::count(front_ends, arch, &cuda::FrontEnd::arch) > 0;
  };
  double seconds = fixed_seconds;
  for (const auto& front : front_ends) {
    int runs = kept.targets.contains({front.arch, Code::ptx}) ? 1 : 0;
    int new_runs = 0;
    for (const auto& [target, ptxas] : front.products) {
      if (!kept.targets.contains(target)) continue;
      seconds += ptxas;
      const auto from = target.code == Code::cubin ? kept.made_from.find(target.arch) : kept.made_from.end();
      if (from == kept.made_from.end() || from->second == front.arch || !has_front_end(from->second)) runs = 1;
      // PTX for an architecture that shared this front end needs one of its own.
      if (kept.targets.contains({target.arch, Code::ptx}) && !has_front_end(target.arch)) ++new_runs;
    }
    for (const auto& [arch, from] : kept.made_from) {
      if (from == front.arch && kept.targets.contains({arch, Code::cubin})) runs = 1;
    }
    seconds += (runs + new_runs) * (front.preprocess_seconds + front.cicc_seconds);
  }
  return seconds;
}

double TimeModel::wall_seconds(const cuda::ArchList& kept) const {
  return other_wall_seconds + cpu_seconds(kept) * wall_per_cpu_second;
}

cuda::TargetBytes ArchModel::device_bytes() const {
  cuda::TargetBytes sum;
  for (const auto& binary : binaries) {
    for (const auto& [target, bytes] : binary.device_code) sum[target] += bytes;
  }
  return sum;
}

bool ArchModel::would_trap(const cuda::ArchList& kept, int gpu) const {
  const auto now = cuda::code_run_by(built, gpu);
  const auto then = cuda::code_run_by(kept, gpu);
  return now && then && code.loss(*then, *now).shortfall.traps > 0;
}

bool ArchModel::serves_worse(const cuda::ArchList& kept, int gpu) const {
  const cuda::Coverage now = cuda::coverage(built.targets, gpu);
  const cuda::Coverage then = cuda::coverage(kept.targets, gpu);
  if (then < now || would_trap(kept, gpu)) return true;
  return then == cuda::Coverage::jit && cuda::code_run_by(kept, gpu) < cuda::code_run_by(built, gpu);
}

int64_t ArchModel::bytes_saved(const cuda::Targets& kept) const {
  int64_t saved = 0;
  int64_t ptx_bytes = 0;
  for (const auto& [target, bytes] : device_bytes()) {
    // What the build did not compile came in a prebuilt library, and stays.
    if (!built.targets.contains(target)) continue;
    if (!kept.contains(target)) saved += bytes;
    if (target.code == Code::ptx) ptx_bytes = bytes;
  }
  for (const auto& target : kept) {
    if (target.code == Code::ptx && !built.targets.contains(target)) saved -= ptx_bytes;
  }
  return saved;
}

ArchModel build_arch_model(const ArchInput& input) {
  ArchModel model{.warnings = input.costs.warnings};
  const std::vector<Edge> edges = newest_of_each(input.costs.edges);
  if (const size_t older = input.costs.edges.size() - edges.size(); older > 0) {
    model.warnings.push_back(
        fmt::format("{} of outputs that were built again are left out", counted(older, "earlier record")));
  }
  std::ranges::copy_if(edges, std::back_inserter(model.sources),
                       [](const Edge& edge) { return edge.passed() && !edge.front_ends.empty(); });
  model.binaries = input.binaries.empty() ? recorded_binaries(edges) : input.binaries;
  if (!model.sources.empty()) {
    add_profile(input, edges, model);
    return model;
  }
  model.built.targets = cuda::targets_of(model.device_bytes());
  if (model.built.targets.empty()) {
    throw InputError(
        "no nvcc compile was profiled; build through `weft launch` with WEFT_PROFILE=arch, or give --binary");
  }
  model.warnings.emplace_back("times need a build through `weft launch` with WEFT_PROFILE=arch");
  return model;
}

}  // namespace weft::reports
