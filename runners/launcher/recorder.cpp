#include "runners/launcher/recorder.hpp"

#include <algorithm>

#include "runners/launcher/link_options.hpp"
#include "runners/launcher/warning.hpp"

namespace weft::launcher {
namespace {

bool times_itself(const CommandLine& line) {
  return std::ranges::any_of(line.arguments, [](const std::string& word) {
    return word == "--time" || word == "-time" || word.starts_with("--time=") || word.starts_with("-time=");
  });
}

// It hands the options that it does not know to the host compiler, which would refuse --time.
bool is_kokkos_wrapper(const std::string& word) { return fs::path(word).filename() == "nvcc_wrapper"; }

std::string ccache_result(const fs::path& log) {
  if (!fs::exists(log)) return "";
  const std::string counters = read_file(log);
  if (counters.find("_cache_hit\n") != std::string::npos) return "hit";
  return counters.find("\ncache_miss\n") == std::string::npos ? "" : "miss";
}

}  // namespace

Recorder::Recorder(const fs::path& folder, const CommandLine& line, bool by_arch)
    : folder_(fs::absolute(folder)),
      by_arch_(by_arch),
      edge_{.id = unique_name(),
            .kind = line.kind,
            .directory = fs::current_path().string(),
            .output = line.output,
            .source = line.source,
            .started_at = wall_clock(),
            .finished = false,
            .lto = line.lto} {
  fs::create_directories(folder_);
  write();
  if (line.kind == EdgeKind::link) edge_.cache = thinlto_cache_state(line.arguments);
  const bool profiles = by_arch && line.driver == Driver::nvcc && !line.source.empty();
  if (profiles && times_itself(line))
    warn(quote(line.source) +
         " is not profiled, since its command has its own --time; remove that, or give its file to --costs");
  // No cache stores a command that also links, so timing its parts costs nothing.
  const bool has_parts = line.driver == Driver::nvcc && edge_.compiles_and_links();
  if ((profiles || has_parts) && !times_itself(line)) {
    // NVCC_APPEND_FLAGS has no quoting, and the folder's path may have spaces.
    const bool through_variable = std::ranges::any_of(line.programs, is_kokkos_wrapper);
    profile_.emplace((through_variable ? fs::temp_directory_path() : folder_) / (edge_.id + ".time"));
  } else if (line.kind == EdgeKind::compile && !environment("CCACHE_STATSLOG")) {
    ccache_log_.emplace(folder_ / (edge_.id + ".ccache"));
  }
}

Usage Recorder::run(Words command, Values variables) {
  // Set for every compile, since ccache may be hiding behind the compiler's name.
  if (ccache_log_ && find_value(variables, "CCACHE_STATSLOG") == nullptr)
    variables.emplace_back("CCACHE_STATSLOG", ccache_log_->path().string());
  if (!profile_) return run_command(command, variables);
  // ccache stores nothing with --time, and would only add a preprocessor run to the rows.
  variables.emplace_back("CCACHE_DISABLE", "1");
  if (std::ranges::any_of(command, is_kokkos_wrapper)) {
    const std::string flags = environment("NVCC_APPEND_FLAGS").value_or("");
    variables.emplace_back("NVCC_APPEND_FLAGS", flags + " --time " + profile_->file().string());
  } else {
    command.insert(command.end(), {"--time", profile_->file().string()});
  }
  return run_command(command, variables, [&](int process) { profile_->watch(process); });
}

void Recorder::note(const Verdict& verdict) {
  if (!verdict.cache.empty()) edge_.cache = verdict.cache;
  edge_.miss_reason = verdict.miss_reason;
  edge_.miss_detail = verdict.miss_detail;
  edge_.started_at += from_seconds(verdict.seconds_waited);
}

void Recorder::finish(const Usage& usage) {
  edge_.finished = true;
  edge_.seconds = usage.seconds;
  edge_.exit_code = usage.exit_code;
  edge_.cpu_seconds = usage.cpu_seconds;
  edge_.peak_memory_bytes = usage.peak_memory_bytes;
  try {
    if (ccache_log_ && edge_.cache.empty()) edge_.cache = ccache_result(ccache_log_->path());
    if (usage.exit_code == 0) measure_output();
  } catch (const std::exception&) {
    write();  // the times are good without the rest
    throw;
  }
  write();
}

void Recorder::measure_output() {
  if (profile_) {
    ArchProfile::Parts parts = profile_->finish(*edge_.cpu_seconds);
    if (by_arch_) edge_.front_ends = std::move(parts.front_ends);
    edge_.link_cpu_seconds = parts.link_seconds;
  }
  if (!fs::is_regular_file(edge_.output)) return;
  edge_.bytes = static_cast<int64_t>(fs::file_size(edge_.output));
  if (!by_arch_ || (!profile_ && edge_.kind != EdgeKind::link)) return;
  cuda::BinaryFile file(edge_.output);
  const cuda::DeviceCode code = cuda::read_device_code(file);
  edge_.device_code = code.total();
  edge_.fatbin_bytes = code.section_bytes;
  // nvcc's rows do not show LTO IR, which cicc writes beside the PTX.
  for (auto& front : edge_.front_ends) {
    const cuda::Target lto{front.arch, cuda::Code::lto};
    const cuda::Target ptx{front.arch, cuda::Code::ptx};
    if (!edge_.device_code.contains(lto)) continue;
    front.products.try_emplace(lto, 0);
    if (!edge_.device_code.contains(ptx)) front.products.erase(ptx);
  }
}

void Recorder::write() const { append_whole(folder_ / kEdgeFile, dump_json(edge_to_json(edge_)) + "\n"); }

}  // namespace weft::launcher
