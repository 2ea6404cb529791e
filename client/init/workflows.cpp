// A task for each job of the GitHub workflows that check a pull request.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "client/init/workflow_steps.hpp"
#include "client/init/wrapping.hpp"
#include "common/text.hpp"
#include "matrix/dialects/reading.hpp"

namespace weft::client::init {
namespace {

struct StartedWorkflow {
  std::string path;
  Json github;  ///< what is known of that context
  bool checks_pull_requests = false;
};

std::vector<std::string> events_of(const Yaml& on) {
  std::vector<std::string> events;
  if (on.is_scalar()) events.push_back(on.text);
  for (const auto& item : on.items) events.push_back(item.text);
  for (const auto& entry : on.entries) events.push_back(entry.key);
  return events;
}

// NVIDIA's bot copies each approved pull request to such a branch.
bool is_for_copied_pull_requests(const Yaml& on) {
  const Yaml* push = on.find("push");
  const Yaml* branches = push == nullptr ? nullptr : push->find("branches");
  return branches != nullptr && std::ranges::any_of(branches->as_texts("`branches`"), [](const std::string& branch) {
           return branch.starts_with("pull-request/");
         });
}

// One that waits for a label, or for the merge, is no check of each commit.
bool starts_on_new_commits(const Yaml& on) {
  const Yaml* trigger = on.find("pull_request");
  const Yaml* types = trigger == nullptr ? nullptr : trigger->find("types");
  if (types == nullptr) return dialects::has(events_of(on), "pull_request");
  return std::ranges::any_of(events_of(*types), [](const std::string& type) {
    return dialects::has({"opened", "reopened", "synchronize", "ready_for_review"}, type);
  });
}

StartedWorkflow how_started(const std::string& path, const Yaml& workflow) {
  const Yaml on = workflow.find("on") == nullptr ? Yaml() : *workflow.find("on");
  const std::vector<std::string> events = events_of(on);
  const auto change = [](const char* event, const char* ref) {
    return Json{{"event_name", event}, {"kind_of_ref", ref}, {"ref_type", "branch"}, {"event", {{"inputs", nullptr}}}};
  };
  if (starts_on_new_commits(on)) {
    Json github = change("pull_request", "refs/pull/0/merge");
    github["event"]["pull_request"]["draft"] = false;
    return {path, github, true};
  }
  if (is_for_copied_pull_requests(on)) return {path, change("push", "refs/heads/pull-request/0"), true};
  return {path, {{"event_name", events.empty() || dialects::has(events, "push") ? "push" : events[0]}}};
}

/// The file, and the repository's workflows that it calls.
void add_reached(const std::string& path, WorkflowJobs& reader, std::set<std::string>& reached) {
  if (!reached.insert(path).second) return;
  const Yaml* jobs = reader.read(path).find("jobs");
  for (size_t i = 0; jobs != nullptr && i < jobs->entries.size(); ++i) {
    const std::string called = called_workflow(jobs->entries[i].value);
    if (!called.empty()) add_reached(called, reader, reached);
  }
}

bool has_matrix(const Yaml& workflow) {
  const Yaml* jobs = workflow.find("jobs");
  return jobs != nullptr && std::ranges::any_of(jobs->entries, [](const YamlEntry& job) {
           const Yaml* strategy = job.value.find("strategy");
           return strategy != nullptr && (strategy->is_scalar() || strategy->find("matrix") != nullptr);
         });
}

std::set<std::string> workflow_paths(const fs::path& root) {
  std::set<std::string> paths;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(root / ".github" / "workflows", absent)) {
    const std::string name = entry.path().filename().string();
    if ((name.ends_with(".yml") || name.ends_with(".yaml")) && !name.starts_with("weft-"))
      paths.insert(".github/workflows/" + name);
  }
  return paths;
}

class WorkflowCarrier {
 public:
  explicit WorkflowCarrier(const fs::path& root) : root_(root), reader_(root, starter_.notes) {}

  Starter carry(bool only_matrices) {
    const std::vector<StartedWorkflow> chosen = choose(only_matrices);
    if (chosen.empty() && only_matrices) return {};
    for (const auto& workflow : chosen) {
      if (!workflow.checks_pull_requests) {
        starter_.notes.push_back(fmt::format("{} is taken as on the event {}; see that it publishes nothing",
                                             workflow.path, quote(workflow.github["event_name"].get<std::string>())));
      }
      try {
        reader_.add(workflow.path, workflow.github);
      } catch (const InputError& error) {
        unreadable_.emplace_back(workflow.path, error.what());
      }
    }
    for (const auto& id : reader_.ids) name_tasks(id);
    for (const auto& id : reader_.ids) add_tasks(id);
    for (const auto& [path, reason] : unreadable_)
      add_failing_task(unused_name(fs::path(path).stem().string(), path), reason, starter_);
    if (!chosen.empty() && starter_.tasks.empty()) add_failing_task("build", "GitHub skips every job", starter_);
    if (!chosen.empty()) {
      starter_.found += fmt::format(", as on the event {}", quote(chosen[0].github["event_name"].get<std::string>()));
      starter_.proposal = wrapping_proposal(reader_, 2 * failing_tasks_ > tasks_);
    }
    return starter_;
  }

 private:
  /// A job's rows for Windows are a task of their own, since a task has one shell.
  struct Part {
    std::string name;
    std::vector<WorkflowRow> rows;
  };

  // Those for pull requests where there are any, since the others tend to publish.
  std::vector<StartedWorkflow> choose(bool only_matrices) {
    std::vector<StartedWorkflow> chosen;
    std::map<std::string, std::set<std::string>> reached;
    for (const auto& path : workflow_paths(root_)) {
      try {
        add_reached(path, reader_, reached[path]);
        StartedWorkflow workflow = how_started(path, reader_.read(path));
        const auto has_one = [&](const std::string& file) { return has_matrix(reader_.read(file)); };
        const bool checks_changes = workflow.checks_pull_requests || workflow.github["event_name"] == "push";
        if (only_matrices ? std::ranges::any_of(reached[path], has_one) : checks_changes)
          chosen.push_back(std::move(workflow));
      } catch (const InputError& error) {
        unreadable_.emplace_back(path, error.what());
      }
    }
    if (std::ranges::any_of(chosen, &StartedWorkflow::checks_pull_requests))
      std::erase_if(chosen, [](const StartedWorkflow& workflow) { return !workflow.checks_pull_requests; });
    std::set<std::string> called;
    for (const auto& workflow : chosen) {
      std::ranges::copy_if(reached[workflow.path], std::inserter(called, called.end()),
                           [&](const std::string& path) { return path != workflow.path; });
    }
    std::erase_if(chosen, [&](const auto& one) { return !one.checks_pull_requests && called.contains(one.path); });
    for (const auto& entry : reached) {
      const std::string& path = entry.first;
      if (called.contains(path) || find_value(unreadable_, path) != nullptr ||
          std::ranges::count(chosen, path, &StartedWorkflow::path) > 0)
        continue;
      const bool is_check = how_started(path, reader_.read(path)).checks_pull_requests;
      starter_.notes.push_back(fmt::format("{} is left out, since {}", path,
                                           is_check ? "it has no matrix" : "it does not check each pull request"));
    }
    return chosen;
  }

  std::string unused_name(const std::string& wanted, const std::string& file) {
    const std::string with_file = task_name(wanted + "-" + fs::path(file).stem().string());
    std::string name = names_.contains(lower(task_name(wanted))) ? with_file : task_name(wanted);
    for (int number = 2; !names_.insert(lower(name)).second; ++number) name = fmt::format("{}-{}", with_file, number);
    return name;
  }

  void name_tasks(const std::string& id) {
    const WorkflowJob& job = reader_.jobs.at(id);
    const size_t after_file = id.find('/', std::string_view(".github/workflows/").size());
    const std::string file = id.substr(0, after_file);
    const std::string name = id.substr(after_file + 1);
    std::vector<WorkflowRow> on_windows;
    std::vector<WorkflowRow> others;
    for (const auto& row : job.rows) (system_of(job, row) == System::windows ? on_windows : others).push_back(row);
    if (!others.empty()) parts_[id].push_back({unused_name(name, file), others});
    if (!on_windows.empty())
      parts_[id].push_back({unused_name(others.empty() ? name : name + "-win", file), on_windows});
  }

  void add_tasks(const std::string& id) {
    const WorkflowJob& job = reader_.jobs.at(id);
    for (const Part& part : parts_.at(id)) {
      CarriedTask task = carry_workflow_job(part.name, job, part.rows);
      for (const auto& [needed_id, names] : job.needs) {
        for (const Part& needed : parts_.at(needed_id))
          task.needs.push_back({needed.name, shared_names(names, part, needed)});
      }
      ++tasks_;
      if (add_carried_task(std::move(task), root_, starter_)) ++failing_tasks_;
    }
  }

  static std::vector<std::string> shared_names(std::vector<std::string> names, const Part& one, const Part& other) {
    std::erase_if(names, [&](const std::string& name) {
      const auto lacks_it = [&](const WorkflowRow& row) { return find_value(row.values, name) == nullptr; };
      return name != task_name(name) || std::ranges::any_of(one.rows, lacks_it) ||
             std::ranges::any_of(other.rows, lacks_it);
    });
    return names;
  }

  fs::path root_;
  Starter starter_{".github/workflows"};
  WorkflowJobs reader_;
  Values unreadable_;
  std::set<std::string> names_;
  std::map<std::string, std::vector<Part>> parts_;
  size_t tasks_ = 0;
  size_t failing_tasks_ = 0;
};

}  // namespace

std::optional<Starter> from_workflows(const fs::path& root) { return WorkflowCarrier(root).carry(true); }

std::optional<Starter> from_plain_workflows(const fs::path& root) { return WorkflowCarrier(root).carry(false); }

}  // namespace weft::client::init
