#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>

#include "common/reuse.hpp"
#include "common/text.hpp"
#include "matrix/planning/draft.hpp"
#include "matrix/spec/expansion.hpp"
#include "matrix/spec/projection.hpp"
#include "matrix/spec/scope.hpp"
#include "matrix/spec/task_values.hpp"

namespace weft::matrix {
namespace {

size_t bytes_of(const Values& values) {
  size_t bytes = 0;
  for (const auto& [name, value] : values) bytes += sizeof(values[0]) + name.size() + value.size();
  return bytes;
}

size_t bytes_of(const std::vector<std::string>& texts) {
  size_t bytes = 0;
  for (const std::string& text : texts) bytes += sizeof(std::string) + text.size();
  return bytes;
}

size_t bytes_of(const Work& work) {
  size_t bytes = work.setup.size() + bytes_of(work.env) + bytes_of(work.artifacts) + bytes_of(work.secrets) +
                 bytes_of(work.rescue) + bytes_of(work.keep) + work.container.image.size() +
                 bytes_of(work.container.options) + dump_json(work.check).size() + dump_json(work.reuse).size();
  for (const Step& step : work.steps) bytes += sizeof(step) + step.name.size() + step.run.size();
  return bytes;
}

size_t bytes_of(const JobRules& rules) { return bytes_of(rules.pools); }

/// Keeps one T for all of a task's jobs whose fields render alike.
template <typename T>
class SharedValue {
 public:
  using Evaluate = std::function<T(const Task&, const Json&)>;

  SharedValue(const Task& task, std::vector<const Field*> fields, Evaluate evaluate)
      : task_(task), varying_(std::move(fields)), evaluate_(std::move(evaluate)) {
    std::erase_if(varying_, [](const Field* field) { return !reads_context(field->text, "matrix"); });
  }

  std::shared_ptr<const T> get(const Json& context, Allowance& allowance) {
    std::string key;
    for (const Field* field : varying_) {
      const std::string text = field->text.render(context);
      allowance.spend_steps(kStepsPerExpression * field->text.expressions().size() + text.size() / kBytesPerStep,
                            field->place);
      append_key(key, &text);
    }
    auto& value = values_[key];
    if (!value) {
      value = std::make_shared<const T>(evaluate_(task_, context));
      allowance.spend_bytes(key.size() + bytes_of(*value), task_.place);
    }
    return value;
  }

 private:
  const Task& task_;
  std::vector<const Field*> varying_;
  Evaluate evaluate_;
  std::unordered_map<std::string, std::shared_ptr<const T>> values_;
};

Work as_submitted(Work work, const Submission& submission) {
  if (submission.cold && work.cache == CacheUse::on) work.cache = CacheUse::cold;
  if (work.reuse.is_null()) return work;
  if (submission.cold || work.cache == CacheUse::cold) work.reuse["cold"] = true;
  if (const auto seen = submission.seen.find(what_to_see(work)); seen != submission.seen.end())
    work.reuse["seen"] = *seen;
  return work;
}

class JobMaker {
 public:
  JobMaker(const Task& task, Allowance& allowance, const Submission& submission)
      : task_(task),
        allowance_(allowance),
        work_(task, work_fields(task),
              [&submission](const Task& own, const Json& context) {
                return as_submitted(evaluate_work(own, context), submission);
              }),
        rules_(task, rule_fields(task), evaluate_rules) {}

  PlannedJob make(const Row& row) {
    PlannedJob job{
        .name = row_name(task_, row.cells), .task = task_.name, .matrix = row_values(*task_.matrix, row.cells)};
    job.work = work_.get(row.context, allowance_);
    job.rules = rules_.get(row.context, allowance_);
    job.share = task_.share.text.render(row.context);
    job.estimate = evaluate_estimate(task_, row.context);
    const size_t expressions = task_.share.text.expressions().size() + task_.estimate.text.expressions().size();
    allowance_.spend_steps(kStepsPerExpression * expressions, task_.place);
    allowance_.spend_bytes(bytes_of(job.matrix) + job.name.size() + job.share.size(), task_.place);
    return job;
  }

 private:
  const Task& task_;
  Allowance& allowance_;
  SharedValue<Work> work_;
  SharedValue<JobRules> rules_;
};

/// The jobs that an `if` left out, by the reason that their task gives.
class Omissions {
 public:
  void add(const Task& task, const Row& row) {
    constexpr size_t kMostReasons = 50;
    constexpr size_t kNamesShown = 3;
    const std::string reason = display_text(trim(task.because.text.render(row.context)));
    if (reason.empty() || (reasons_.size() == kMostReasons && !reasons_.contains(reason))) return;
    auto& [names, count] = reasons_[reason];
    if (++count <= kNamesShown) names.push_back(display_text(row_name(task, row.cells)));
  }

  void warn(Plan& plan) const {
    for (const auto& [reason, jobs] : reasons_) {
      const auto& [names, count] = jobs;
      const std::string more = count > names.size() ? fmt::format(" and {} more", count - names.size()) : "";
      plan.warnings.push_back(fmt::format("left out {}{}: {}", join(names, ", "), more, reason));
    }
  }

 private:
  std::map<std::string, std::pair<std::vector<std::string>, size_t>> reasons_;
};

/// A task that `params` or `event` switch off is meant to have no jobs; one that its own values rule out is not.
void warn_of_idle_tasks(Draft& draft) {
  if (draft.plan.jobs.empty()) return;
  std::vector<bool> has_job(draft.spec.tasks.size());
  for (const auto& note : draft.notes) has_job[note.task] = true;
  const auto reads_row = [](const expressions::Reference& read) { return lower(read.path[0]) == "matrix"; };
  for (size_t index = 0; index < has_job.size(); ++index) {
    const Task& task = draft.spec.tasks[index];
    if (has_job[index] || std::ranges::any_of(task.matrix->columns, &Column::open)) continue;
    if (task.condition) {
      const auto reads = task.condition->references();
      const bool has_reason = !task.because.text.is_constant() || !task.because.text.render(Json()).empty();
      if (has_reason || reads.empty() || !std::ranges::all_of(reads, reads_row)) continue;
    }
    draft.plan.warnings.push_back(
        fmt::format("{}: the task {} has no jobs; `weft plan --explain` says what removed them", to_string(task.place),
                    quote(task.name)));
  }
}

}  // namespace

void add_jobs(Draft& draft, const Submission& submission) {
  std::optional<JobMaker> maker;
  Omissions omissions;
  expand(draft.spec, draft.allowance, [&](const Row& row) {
    const Task& task = draft.spec.tasks[row.task];
    if (row.fate == Row::Fate::condition_false) omissions.add(task, row);
    if (row.fate != Row::Fate::planned) return;
    if (draft.notes.size() == kMaxJobs) refuse_job_count(task.name, task.place);
    if (draft.notes.empty() || draft.notes.back().task != row.task) maker.emplace(task, draft.allowance, submission);
    draft.plan.jobs.push_back(maker->make(row));
    draft.notes.push_back({row.task});
  });
  omissions.warn(draft.plan);
  warn_of_idle_tasks(draft);
}

}  // namespace weft::matrix
