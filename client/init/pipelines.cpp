// A task for each job of an Azure pipeline.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "client/init/pipeline_steps.hpp"
#include "client/matrix_files.hpp"
#include "common/text.hpp"
#include "matrix/dialects/azure_jobs.hpp"
#include "matrix/dialects/azure_template.hpp"

namespace weft::client::init {
namespace {

using dialects::azure::PipelineJob;

dialects::Files read_with_templates(const fs::path& root, const std::string& file) {
  dialects::Files files;
  std::vector<std::string> paths{file};
  for (size_t i = 0; i < paths.size(); ++i) {
    read_matrix_files({paths[i]}, root, files);
    for (auto& path : dialects::azure::template_paths(paths[i], files[paths[i]], true)) {
      std::error_code absent;
      if (!dialects::has(paths, path) && fs::is_regular_file(root / path, absent)) paths.push_back(std::move(path));
    }
  }
  return files;
}

std::vector<std::string> depends_on(const Yaml& node) {
  const Yaml* names = node.find("dependsOn");
  return names == nullptr || names->is_null() ? std::vector<std::string>() : names->as_texts("`dependsOn`");
}

class PipelineCarrier {
 public:
  PipelineCarrier(const fs::path& root, const std::string& file)
      : root_(root),
        source_{.paths = {file}, .dialect = dialects::Dialect::azure},
        files_(read_with_templates(root, file)),
        starter_{file} {
    source_.context["variables"]["Build.Reason"] = "PullRequest";
    dialects::Reading reading(source_, files_);
    reading.with_steps = true;
    pipeline_ = dialects::azure::expand_pipeline(dialects::azure::parse_pipeline(files_[file], file), {}, reading);
    doubts_ = reading.result.warnings;
    jobs_ = dialects::azure::jobs_of(pipeline_);
    if (jobs_.empty() && pipeline_.find("steps") != nullptr) jobs_.push_back({"Job", "", &pipeline_});
  }

  bool has_matrix() const {
    return std::ranges::any_of(jobs_, [](const PipelineJob& job) { return job.strategy() != nullptr; });
  }

  Starter carry() {
    for (const auto& job : jobs_) name_tasks(job);
    for (const auto& job : jobs_) add_tasks(job);
    if (!doubts_.empty()) add_failing_task(unused_name("pipeline"), join(doubts_, "; "), starter_);
    return starter_;
  }

 private:
  /// A job's legs for Windows are a task of their own, since a task has one shell.
  struct Part {
    std::string name;
    std::vector<Values> legs;
  };

  std::vector<const Yaml*> stages() const {
    const Yaml* base = pipeline_.find("extends") == nullptr ? &pipeline_ : pipeline_.find("extends");
    std::vector<const Yaml*> all;
    for (size_t i = 0; base->find("stages") != nullptr && i < base->find("stages")->items.size(); ++i)
      all.push_back(&base->find("stages")->items[i]);
    return all;
  }

  NestedJob nested(const PipelineJob& job) const {
    for (const Yaml* stage : stages()) {
      if (text_under(*stage, {"stage"}) == job.stage) return {pipeline_, stage, *job.node};
    }
    return {pipeline_, nullptr, *job.node};
  }

  std::string unused_name(const std::string& wanted) {
    std::string name = task_name(wanted);
    for (int number = 2; !names_.insert(lower(name)).second; ++number)
      name = fmt::format("{}-{}", task_name(wanted), number);
    return name;
  }

  void name_tasks(const PipelineJob& job) {
    std::vector<Values> legs(1);
    try {
      if (job.strategy() != nullptr) {
        dialects::Source source = source_;
        source.job = job.full_name();
        legs.clear();
        for (const auto& leg : dialects::expand(source, files_).records) legs.push_back(flatten(leg));
      }
    } catch (const InputError& error) {
      return add_failing_task(parts_[&job].emplace_back(Part{unused_name(job.full_name())}).name, error.what(),
                              starter_);
    }
    std::vector<Values> on_windows;
    std::vector<Values> others;
    for (const auto& leg : legs) (system_of(nested(job), leg) == System::windows ? on_windows : others).push_back(leg);
    if (!others.empty()) parts_[&job].push_back({unused_name(job.full_name()), others});
    if (!on_windows.empty())
      parts_[&job].push_back({unused_name(job.full_name() + (others.empty() ? "" : "-win")), on_windows});
  }

  // A stage with no `dependsOn` waits for the one before it.
  bool waits_for(const PipelineJob& job, const PipelineJob& other) const {
    const auto names = [](const Yaml& node, const std::string& name) {
      return std::ranges::any_of(depends_on(node), [&](const auto& needed) { return lower(needed) == lower(name); });
    };
    if (job.stage == other.stage) return names(*job.node, other.name);
    const Yaml* stage = nested(job).stage;
    if (stage == nullptr) return false;
    return stage->find("dependsOn") != nullptr ? names(*stage, other.stage)
                                               : nested(other).stage != nullptr && nested(other).stage + 1 == stage;
  }

  void add_tasks(const PipelineJob& job) {
    const auto reads_reason = [](const auto& file) { return file.second.find("Build.Reason") != std::string::npos; };
    for (const Part& part : parts_[&job]) {
      if (part.legs.empty()) continue;
      CarriedTask task = carry_pipeline_job(part.name, nested(job), part.legs);
      const Yaml* pool = job.node->find("pool");
      const bool has_one_pool = pool == nullptr || dump_json(dialects::as_typed(*pool)).find("$(") == std::string::npos;
      if (job.strategy() != nullptr && has_one_pool && parts_[&job].size() == 1 &&
          std::ranges::none_of(files_, reads_reason))
        task.from =
            fmt::format("{{file: {}, dialect: azure, job: {}}}", source_.paths[0], yaml_scalar(job.full_name()));
      for (const auto& other : jobs_) {
        for (const Part& needed : waits_for(job, other) ? parts_[&other] : std::vector<Part>())
          task.needs.push_back({needed.name});
      }
      add_carried_task(std::move(task), root_, starter_);
    }
  }

  fs::path root_;
  dialects::Source source_;
  dialects::Files files_;
  Starter starter_;
  Yaml pipeline_;
  std::vector<std::string> doubts_;  ///< such as a template of another repository
  std::vector<PipelineJob> jobs_;
  std::set<std::string> names_;
  std::map<const PipelineJob*, std::vector<Part>> parts_;
};

std::optional<Starter> carry_pipeline(const fs::path& root, bool only_matrices) {
  const auto file = first_existing(root, {"azure-pipelines.yml", "azure-pipelines.yaml", ".azure-pipelines.yml"});
  if (!file) return std::nullopt;
  PipelineCarrier carrier(root, *file);
  return only_matrices && !carrier.has_matrix() ? std::nullopt : std::optional(carrier.carry());
}

}  // namespace

std::optional<Starter> from_pipeline(const fs::path& root) { return carry_pipeline(root, true); }

std::optional<Starter> from_plain_pipeline(const fs::path& root) { return carry_pipeline(root, false); }

}  // namespace weft::client::init
