#include "matrix/spec/needs_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "common/text.hpp"

namespace weft::matrix {
namespace {

using TaskIndex = std::map<std::string, size_t>;

bool task_has_value(const Task& task, const std::string& name) {
  const auto column = task.matrix->find(name);
  return column && task.has[*column];
}

[[noreturn]] void refuse_match(const Task& task, const std::string& name, const Place& place) {
  std::vector<std::string> names;
  for (size_t column = 0; column < task.has.size(); ++column) {
    if (task.has[column]) names.push_back(task.matrix->columns[column].name);
  }
  throw InputError(place,
                   fmt::format("the task {} has no axis {}; {}", quote(task.name), quote(name), suggest(name, names)));
}

/// THEIRS: OURS. The reverse is taken too, where only that makes sense.
std::pair<std::string, std::string> read_pair(const YamlEntry& entry, const Task& needed, const Task& task) {
  const std::string& value = entry.value.as_text("an axis in `match`");
  if (task_has_value(needed, entry.key) && task_has_value(task, value)) return {entry.key, value};
  if (task_has_value(needed, value) && task_has_value(task, entry.key)) return {value, entry.key};
  if (task_has_value(needed, entry.key)) refuse_match(task, value, entry.value.place);
  if (task_has_value(task, entry.key)) refuse_match(needed, value, entry.value.place);
  refuse_match(task_has_value(needed, value) ? task : needed, entry.key, entry.place);
}

void pair_common_axes(const Task& needed, const Task& task, Need& need) {
  for (size_t column = 0; column < task.has.size(); ++column) {
    if (!task.has_axis(column)) continue;
    const std::string& name = task.matrix->columns[column].name;
    const auto theirs = needed.matrix->find(name);
    const bool paired = std::ranges::any_of(need.pairs, [&](const auto& pair) { return pair.first == name; });
    if (theirs && needed.has_axis(*theirs) && !paired) need.pairs.emplace_back(name, name);
  }
}

Need read_need(const Yaml& node, const Task& task, const std::vector<Task>& tasks, const TaskIndex& index) {
  if (node.is_map()) node.check_keys("an entry of `needs`", {"task", "match", "optional", "all"});
  const Yaml* name = node.is_map() ? node.find("task") : &node;
  if (name == nullptr) throw InputError(node.place, "this entry of `needs` names no task; add `task: NAME`");
  const auto found = index.find(name->as_text("a task in `needs`"));
  if (found == index.end()) {
    std::vector<std::string> names;
    names.reserve(tasks.size());
    for (const Task& other : tasks) names.push_back(other.name);
    throw InputError(name->place,
                     fmt::format("unknown task {} in `needs`; {}", quote(name->text), suggest(name->text, names)));
  }
  Need need{found->second, node.place};
  if (const Yaml* optional = node.find("optional")) need.optional = optional->as_boolean("`optional`");
  if (const Yaml* match = node.find("match")) {
    for (const YamlEntry& entry : match->as_map("`match`"))
      need.pairs.push_back(read_pair(entry, tasks[need.task], task));
  }
  const Yaml* all = node.find("all");
  if (all == nullptr || !all->as_boolean("`all`")) pair_common_axes(tasks[need.task], task, need);
  return need;
}

/// Every task that still waits needs another such task, so a walk among them comes round.
[[noreturn]] void refuse_cycle(const std::vector<Task>& tasks, const std::vector<size_t>& waiting) {
  const auto next = [&](size_t task) -> const Need& {
    return *std::ranges::find_if(tasks[task].needs, [&](const Need& need) { return waiting[need.task] > 0; });
  };
  std::vector<bool> seen(tasks.size());
  size_t start = std::ranges::find_if(waiting, [](size_t count) { return count > 0; }) - waiting.begin();
  for (; !seen[start]; start = next(start).task) seen[start] = true;
  constexpr size_t kShown = 20;
  std::vector<std::string> names{tasks[start].name};
  for (size_t at = next(start).task; at != start; at = next(at).task) {
    if (names.size() <= kShown) names.push_back(names.size() < kShown ? tasks[at].name : "...");
  }
  throw InputError(next(start).place, fmt::format("`needs` forms a cycle: {} -> {}; remove one of these needs",
                                                  join(names, " -> "), names.front()));
}

std::vector<size_t> needed_first(const std::vector<Task>& tasks) {
  std::vector<size_t> order;
  std::vector<size_t> waiting(tasks.size());
  std::vector<std::vector<size_t>> dependants(tasks.size());
  for (size_t task = 0; task < tasks.size(); ++task) {
    waiting[task] = tasks[task].needs.size();
    if (waiting[task] == 0) order.push_back(task);
    for (const Need& need : tasks[task].needs) dependants[need.task].push_back(task);
  }
  for (size_t done = 0; done < order.size(); ++done) {
    for (const size_t task : dependants[order[done]]) {
      if (--waiting[task] == 0) order.push_back(task);
    }
  }
  if (order.size() < tasks.size()) refuse_cycle(tasks, waiting);
  return order;
}

}  // namespace

std::vector<size_t> read_needs(const std::vector<TaskSource>& sources, std::vector<Task>& tasks) {
  TaskIndex index;
  for (size_t task = 0; task < tasks.size(); ++task) index[tasks[task].name] = task;
  for (size_t task = 0; task < tasks.size(); ++task) {
    const Yaml* needs = sources[task].find("needs");
    if (needs == nullptr) continue;
    for (const Yaml& node : needs->is_list() ? std::span(needs->items) : std::span(needs, 1)) {
      Need need = read_need(node, tasks[task], tasks, index);
      // A default need is for the other tasks.
      if (need.task != task || !sources[task].inherits("needs")) tasks[task].needs.push_back(std::move(need));
    }
  }
  return needed_first(tasks);
}

}  // namespace weft::matrix
