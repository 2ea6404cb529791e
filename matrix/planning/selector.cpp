#include "matrix/planning/selector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/text.hpp"
#include "matrix/dialects/texts.hpp"
#include "matrix/planning/draft.hpp"

namespace weft::matrix {
namespace {

std::vector<bool> with_their_needs(const Plan& plan, std::vector<uint32_t> pending) {
  std::vector<bool> kept(plan.jobs.size());
  std::vector<bool> set_seen(plan.need_sets.size());
  while (!pending.empty()) {
    const uint32_t job = pending.back();
    pending.pop_back();
    kept[job] = true;
    for (const uint32_t set : plan.jobs[job].needs) {
      if (!set_seen[set]) pending.insert(pending.end(), plan.need_sets[set].begin(), plan.need_sets[set].end());
      set_seen[set] = true;
    }
  }
  return kept;
}

void keep_only(Draft& draft, const std::vector<bool>& kept) {
  Plan& plan = draft.plan;
  std::vector<uint32_t> new_index(kept.size());
  std::vector<PlannedJob> jobs;
  std::vector<JobNotes> notes;
  for (size_t job = 0; job < kept.size(); ++job) {
    if (!kept[job]) continue;
    new_index[job] = jobs.size();
    jobs.push_back(std::move(plan.jobs[job]));
    notes.push_back(draft.notes[job]);
  }
  std::map<uint32_t, uint32_t> new_set;
  std::vector<std::vector<uint32_t>> sets;
  for (PlannedJob& job : jobs) {
    for (uint32_t& set : job.needs) {
      const auto [found, is_new] = new_set.emplace(set, sets.size());
      if (is_new) {
        sets.push_back(std::move(plan.need_sets[set]));
        for (uint32_t& member : sets.back()) member = new_index[member];
      }
      set = found->second;
    }
  }
  plan.partial = jobs.size() < kept.size();
  plan.jobs = std::move(jobs);
  plan.need_sets = std::move(sets);
  draft.notes = std::move(notes);
}

}  // namespace

Selector::Selector(const Spec& spec, const Values& where) {
  std::set<const Matrix*> matrices;
  std::map<std::string, Column> known;
  for (const Task& task : spec.tasks) {
    if (where.empty() || !matrices.insert(task.matrix.get()).second) continue;
    for (const Column& column : task.matrix->columns) {
      known[column.name].values.insert(column.values.begin(), column.values.end());
      known[column.name].open |= column.open && !column.is_axis();
    }
  }
  const bool names_tasks = !known.contains("task");
  for (size_t task = 0; names_tasks && task < spec.tasks.size(); ++task)
    known["task"].values.insert(spec.tasks[task].name);
  for (const auto& [name, value] : where) {
    const auto column = known.find(name);
    if (column == known.end()) {
      std::vector<std::string> names;
      names.reserve(known.size());
      for (const auto& entry : known) names.push_back(entry.first);
      throw InputError(fmt::format("unknown axis {} in --where; {}", quote(name), suggest(name, names)));
    }
    const TextSet& values = column->second.values;
    TextSet& wanted = names_tasks && name == "task" ? tasks_ : wanted_[name];
    wanted.insert(value);
    bool is_known = column->second.open;
    for (const std::string& full : values) {
      if (full != value && dialects::short_pin(full) != value) continue;
      wanted.insert(full);
      is_known = true;
    }
    if (!is_known) {
      throw InputError(fmt::format("unknown value {} of {} in --where; {}", quote(value), quote(name),
                                   suggest(value, {values.begin(), values.end()})));
    }
  }
}

bool Selector::selects(const std::string& task, const Values& values) const {
  return (tasks_.empty() || tasks_.contains(task)) && std::ranges::all_of(wanted_, [&](const auto& wanted) {
           const std::string* value = find_value(values, wanted.first);
           return value != nullptr && wanted.second.contains(*value);
         });
}

void select_jobs(Draft& draft, const Values& where) {
  if (where.empty()) return;
  const Selector selector(draft.spec, where);
  std::vector<uint32_t> selected;
  for (uint32_t job = 0; job < draft.plan.jobs.size(); ++job) {
    if (selector.selects(draft.plan.jobs[job].task, draft.plan.jobs[job].matrix)) selected.push_back(job);
  }
  if (selected.empty()) {
    throw InputError("--where matches no job; `weft plan --explain` with the same --where says what removed them");
  }
  keep_only(draft, with_their_needs(draft.plan, std::move(selected)));
}

}  // namespace weft::matrix
