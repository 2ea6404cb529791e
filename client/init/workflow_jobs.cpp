#include "client/init/workflow_jobs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "client/init/steps.hpp"
#include "client/init/workflow_values.hpp"
#include "common/text.hpp"
#include "matrix/dialects/reading.hpp"
#include "matrix/expressions/expression.hpp"

namespace weft::client::init {
namespace {

constexpr int kDeepestCall = 10;  // GitHub's own limit
constexpr size_t kMostWorkflowRows = 10'000;

std::vector<std::string> needed_keys(const Yaml& job) {
  const Yaml* needs = job.find("needs");
  std::vector<std::string> keys;
  if (needs != nullptr && !needs->is_null()) keys = needs->as_texts("`needs`");
  std::ranges::transform(keys, keys.begin(), lower);
  return keys;
}

const Yaml& inputs_of(const Yaml& workflow, const char* trigger) {
  static const Yaml none;
  const Yaml* node = &workflow;
  for (const char* key : {"on", trigger, "inputs"}) node = node == nullptr ? nullptr : node->find(key);
  return node == nullptr ? none : *node;
}

// Those that only a run knows are left out, so that reading one is refused.
Json inputs_for(const Yaml& called, const Yaml& caller, const Json& context) {
  Json inputs = Json::object();
  for (const auto& input : inputs_of(called, "workflow_dispatch").entries) inputs[input.key] = nullptr;
  const Yaml* with = caller.find("with");
  for (const auto& input : inputs_of(called, "workflow_call").entries) {
    const Yaml* given = with == nullptr ? nullptr : with->find(input.key);
    if (given == nullptr) given = input.value.find("default");
    const std::string type = text_under(input.value, {"type"});
    try {
      Json value = given == nullptr ? Json() : value_of(*given, context);
      if (value.is_null() && type == "boolean") value = false;
      if (value.is_null() && type == "number") value = 0;
      inputs[input.key] = type == "boolean" || type == "number" ? value : Json(expressions::to_text(value));
    } catch (const NotCarried&) {
      inputs.erase(input.key);
    }
  }
  return inputs;
}

// Only those that are the same in every row, and come from no step.
Json outputs_of(const WorkflowJob& job) {
  Json outputs = Json::object();
  const Yaml* declared = job.node->find("outputs");
  for (size_t i = 0; declared != nullptr && i < declared->entries.size(); ++i) {
    const YamlEntry& output = declared->entries[i];
    try {
      Column values;
      for (const auto& row : job.rows) values.push_back(expressions::to_text(value_of(output.value, row.context)));
      if (is_constant(values)) outputs[output.key] = values[0];
    } catch (const NotCarried&) {
      continue;  // whoever reads it is refused
    }
  }
  return outputs;
}

}  // namespace

std::string called_workflow(const Yaml& job) {
  const std::string uses = text_under(job, {"uses"});
  return uses.starts_with("./") ? dialects::normal_path(uses) : "";
}

const Yaml& WorkflowJobs::read(const std::string& file) {
  if (!files_.contains(file)) files_.emplace(file, parse_yaml(read_file(root_ / file), file, {.merge_keys = false}));
  return files_.at(file);
}

void WorkflowJobs::note(std::string text) {
  if (!dialects::has(notes_, text)) notes_.push_back(std::move(text));
}

void WorkflowJobs::add(const std::string& file, const Json& github) {
  Json inputs = Json::object();
  for (const char* trigger : {"workflow_call", "workflow_dispatch"}) {
    // Other events have no inputs. For these two, only the defaults are known.
    const bool is_started_so = github["event_name"] == trigger;
    for (const auto& input : inputs_of(read(file), trigger).entries) {
      const Yaml* given = input.value.find("default");
      if (!is_started_so && !inputs.contains(input.key)) inputs[input.key] = nullptr;
      if (is_started_so && given != nullptr && given->text.find("${{") == std::string::npos)
        inputs[input.key] = value_of(*given, Json());
    }
  }
  add_call(file, {file, {}, {{}, {{"github", github}, {"inputs", inputs}}}});
}

std::vector<std::string> WorkflowJobs::add_call(const std::string& file, const Call& call) {
  const Yaml& workflow = read(file);
  const Yaml* listed = workflow.find("jobs");
  if (listed == nullptr) throw InputError(workflow.place, "the workflow has no `jobs`");
  std::vector<std::string> added;
  Outcomes outcomes;
  for (size_t done = 0; done < listed->as_map("`jobs`").size(); ++done) {
    const auto next = std::ranges::find_if(listed->entries, [&](const YamlEntry& job) {
      const auto has_ended = [&](const std::string& key) { return outcomes.contains(key); };
      return !has_ended(lower(job.key)) && std::ranges::all_of(needed_keys(job.value), has_ended);
    });
    if (next == listed->entries.end())
      throw InputError(listed->place, "a job needs one that does not exist, or the `needs` form a cycle");
    WorkflowJob job{next->key, file, &workflow, &next->value, {}, call.inherited.needs, call.inherited.refusals};
    Outcome outcome = add_job(std::move(job), call, outcomes);
    added.insert(added.end(), outcome.ids.begin(), outcome.ids.end());
    outcomes[lower(next->key)] = std::move(outcome);
  }
  return added;
}

WorkflowJobs::Outcome WorkflowJobs::add_job(WorkflowJob job, const Call& call, const Outcomes& earlier) {
  WorkflowRow outer = call.row;
  std::vector<std::string> outer_names;
  outer_names.reserve(outer.values.size());
  for (const auto& value : outer.values) outer_names.push_back(value.first);
  bool succeeded = true;
  outer.context["needs"] = Json::object();
  for (const auto& key : needed_keys(*job.node)) {
    const Outcome& needed = earlier.at(key);
    succeeded = succeeded && !needed.ids.empty();
    for (const auto& id : needed.ids) job.needs[id] = outer_names;
    outer.context["needs"][key] = {{"result", needed.ids.empty() ? "skipped" : "success"},
                                   {"outputs", needed.ids.empty() ? Json() : needed.outputs}};
  }
  try {
    if (!condition_holds(text_under(*job.node, {"if"}), outer.context, succeeded)) {
      note(fmt::format("the job {} of {} is left out where GitHub skips it", quote(job.key), job.file));
      return {};
    }
  } catch (const NotCarried& refusal) {
    job.refusals.emplace_back("the condition of " + job.key, refusal.what());
  }

  const std::string id = call.id + "/" + job.key;
  job.rows = rows_of(job, outer);
  if (job.node->find("uses") == nullptr) {
    job.has_plain_matrix = job.has_plain_matrix && call.depth == 0;
    Outcome outcome{{id}, outputs_of(job)};
    record(id, std::move(job));
    return outcome;
  }
  try {
    Outcome outcome;
    for (const auto& row : job.rows) {
      for (auto& inner : follow(job, row, id, call.depth + 1)) outcome.ids.push_back(std::move(inner));
    }
    return outcome;
  } catch (const NotCarried& refusal) {
    job.refusals.emplace_back("the job " + job.key, refusal.what());
    record(id, std::move(job));
    return {{id}};
  }
}

std::vector<WorkflowRow> WorkflowJobs::rows_of(WorkflowJob& job, const WorkflowRow& outer) {
  const Yaml* strategy = job.node->find("strategy");
  std::vector<dialects::Record> records(1);
  if (strategy != nullptr && (strategy->is_scalar() || strategy->find("matrix") != nullptr)) {
    try {
      // The dialect reads what it does not know as null.
      const Yaml& matrix = strategy->is_scalar() ? *strategy : *strategy->find("matrix");
      value_of(matrix, outer.context);
      dialects::Expansion expansion = expand_in(
          root_, {.paths = {job.file}, .dialect = dialects::Dialect::github, .job = job.key, .context = outer.context});
      for (auto& warning : expansion.warnings) note(std::move(warning));
      records = std::move(expansion.records);
      job.has_plain_matrix = dump_json(dialects::as_typed(matrix)).find("${{") == std::string::npos;
    } catch (const NotCarried& refusal) {
      job.refusals.emplace_back("the matrix of " + job.key, refusal.what());
      return {outer};
    } catch (const InputError& error) {
      job.refusals.emplace_back("the matrix of " + job.key, fmt::format("is refused: {}", error.what()));
      return {outer};
    }
  }
  rows_ += records.size();
  if (rows_ > kMostWorkflowRows)
    throw InputError(job.node->place, fmt::format("the workflows have more than {} jobs", kMostWorkflowRows));
  std::vector<WorkflowRow> rows(records.size(), outer);
  for (size_t i = 0; i < records.size(); ++i) {
    rows[i].context["matrix"] = records[i].values;
    for (auto& [name, value] : flatten(records[i])) {
      const std::string* callers = find_value(outer.values, name);
      if (callers == nullptr || *callers != value)
        rows[i].values.emplace_back(callers == nullptr ? name : job.key + "-" + name, value);
    }
  }
  return rows;
}

std::vector<std::string> WorkflowJobs::follow(const WorkflowJob& caller, const WorkflowRow& row, const std::string& id,
                                              int depth) {
  const std::string file = called_workflow(*caller.node);
  if (file.empty()) throw NotCarried("calls another repository's workflow, " + text_under(*caller.node, {"uses"}));
  if (depth > kDeepestCall) throw NotCarried("calls workflows too deeply; does one call itself?");
  const Json context{{"github", row.context["github"]}, {"inputs", inputs_for(read(file), *caller.node, row.context)}};
  return add_call(file, {id, {.needs = caller.needs, .refusals = caller.refusals}, {row.values, context}, depth});
}

// Each row of a caller adds to the same job.
void WorkflowJobs::record(const std::string& id, WorkflowJob job) {
  if (!jobs.contains(id)) {
    ids.push_back(id);
    jobs.emplace(id, std::move(job));
    return;
  }
  WorkflowJob& whole = jobs.at(id);
  whole.rows.insert(whole.rows.end(), job.rows.begin(), job.rows.end());
  whole.needs.merge(job.needs);
  for (const auto& refusal : job.refusals) {
    if (std::ranges::count(whole.refusals, refusal) == 0) whole.refusals.push_back(refusal);
  }
}

}  // namespace weft::client::init
