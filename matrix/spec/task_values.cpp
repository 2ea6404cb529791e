#include "matrix/spec/task_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/check_rules.hpp"
#include "common/pieces.hpp"
#include "common/shell.hpp"
#include "common/text.hpp"
#include "matrix/spec/names.hpp"

namespace weft::matrix {
namespace {

constexpr std::array kOwnContainerOptions{"--entrypoint", "--name", "--detach", "-d", "--tty", "-t", "-it"};

/// Reads fields for one job. A field that renders as empty counts as absent.
class FieldReader {
 public:
  /// Without a context, so does every field that has an expression.
  explicit FieldReader(const Json* context) : context_(context) {}

  std::string text(const Field& field) const {
    if (context_ == nullptr) return field.text.is_constant() ? field.text.render(Json()) : "";
    std::string text = field.text.render(*context_);
    if (text.find('\0') != std::string::npos) {
      throw InputError(field.place, "this gives a NUL character, which no job can be given; pass it through toJSON()");
    }
    return text;
  }

  /// Without repeats. `check` sees each text with its place.
  template <typename Check>
  std::vector<std::string> texts(const std::vector<Field>& fields, const Check& check) const {
    std::vector<std::string> found;
    TextSet seen;
    for (const Field& field : fields) {
      std::string value = text(field);
      if (value.empty() || !seen.insert(value).second) continue;
      check(value, field.place);
      found.push_back(std::move(value));
    }
    return found;
  }

  std::optional<Duration> duration(const Field& field, std::string_view key) const {
    const std::string value = text(field);
    if (value.empty()) return std::nullopt;
    const Duration parsed = parse_duration(value, field.place);
    if (parsed <= Duration(0) || parsed > std::chrono::days(365)) {
      throw InputError(field.place, fmt::format("`{}` is {}; write a time above zero and up to 365d, or leave it out",
                                                key, quote(value)));
    }
    return parsed;
  }

  int integer(const Field& field, std::string_view key, int least, int most, int fallback) const {
    const Yaml node{.kind = Yaml::Kind::scalar, .text = text(field), .place = field.place};
    return node.text.empty() ? fallback : static_cast<int>(node.as_integer(fmt::format("`{}`", key), least, most));
  }

 private:
  const Json* context_;
};

void take_any_text(const std::string& /*text*/, const Place& /*place*/) {}

void check_artifact_glob(const std::string& glob, const Place& place) {
  const bool has_variable = glob.starts_with('$') && !glob.starts_with("$WEFT_JOB_DIR/");
  if (!glob.starts_with('/') && !has_variable && std::ranges::count(pieces(glob, '/'), "..") == 0) return;
  throw InputError(place, fmt::format("the artifact {} must be a path inside the job's folder; write it without a "
                                      "leading '/', a variable or '..', such as dist/*.whl",
                                      quote(glob)));
}

// As in upload-artifact's `path`, a text may have one glob a line.
std::vector<std::string> read_globs(const std::vector<Field>& fields, const FieldReader& reader) {
  std::vector<std::string> globs;
  reader.texts(fields, [&](const std::string& text, const Place& place) {
    for (const std::string_view line : pieces(text, '\n')) {
      if (!trim(line).empty()) check_artifact_glob(globs.emplace_back(trim(line)), place);
    }
  });
  return globs;
}

// An empty image means no container, so that a matrix can have one in only some of its rows.
Container read_container(const Task& task, const FieldReader& reader) {
  const std::string image(trim(reader.text(task.image)));
  const auto is_allowed = [](char letter) { return letter > ' ' && letter <= '~' && letter != '$'; };
  if (image.starts_with('-') || !std::ranges::all_of(image, is_allowed)) {
    throw InputError(task.image.place, fmt::format("the image {} is no image's name; write one such as debian:12, and "
                                                   "put arguments under `options`",
                                                   quote(image)));
  }
  const Place& place = task.container_options.place;
  std::vector<std::string> options = command_words(reader.text(task.container_options), "`options`", place);
  for (const std::string& option : options) {
    const std::string name = option.substr(0, option.find('='));
    if (std::ranges::count(kOwnContainerOptions, name) == 0) continue;
    throw InputError(place, fmt::format("weft needs its own {} to supervise the container; remove it", quote(name)));
  }
  return image.empty() ? Container() : Container{image, std::move(options)};
}

// A rule whose expressions give nothing is off, so that a matrix can have it in only some of its rows. [] is a rule.
Json read_check(const Task& task, const FieldReader& reader) {
  Json check;
  for (const auto& [key, fields] : task.check) {
    const std::vector<std::string> texts = reader.texts(fields, take_any_text);
    if (texts.empty() && !fields.empty()) continue;
    CheckRules().set(key, texts, fields.empty() ? task.place : fields[0].place);
    check[key] = texts;
  }
  return check;
}

Json read_reuse(const Task& task, const FieldReader& reader) {
  if (!task.reuses) return {};
  const auto check_path = [](const std::string& glob, const Place& place) {
    const bool leaves =
        glob.starts_with('/') || glob.starts_with('$') || std::ranges::count(pieces(glob, '/'), "..") > 0;
    if (!leaves && glob.find_first_of("\\\n") == std::string::npos) return;
    throw InputError(place,
                     fmt::format("the path {} must be one glob inside the source; write it with '/', and without "
                                 "a leading '/', a variable or '..', such as src/**/*.cu",
                                 quote(glob)));
  };
  const std::vector<std::string> paths = reader.texts(task.reuse_paths, check_path);
  const std::string key = reader.text(task.reuse_key);
  if (key.empty() && std::ranges::all_of(paths, [](const std::string& glob) { return glob.starts_with('!'); }))
    throw InputError(task.place, fmt::format("the `reuse` of the task {} names no file and no `key`, so no edit would "
                                             "run it again; list what it reads in `paths`",
                                             quote(task.name)));
  return {{"paths", paths}, {"key", key}};
}

CacheUse read_cache_use(const std::string& text, const Place& place) {
  const std::string word = lower(text);
  if (word.empty() || word == "false") return CacheUse::off;
  if (word == "true") return CacheUse::on;
  if (word == "cold") return CacheUse::cold;
  throw InputError(place, fmt::format("`cache` is {}; write true, cold or false", quote(text)));
}

Work read_work(const Task& task, const FieldReader& reader) {
  Work work;
  for (const StepFields& step : task.steps) {
    work.steps.push_back({reader.text(step.name), step.run});
    if (step.spreads) work.helped_steps = work.steps.size();
  }
  work.setup = task.setup;
  work.shell = reader.text(task.shell);
  for (const auto& [name, field] : task.env) work.env.emplace_back(name, reader.text(field));
  work.secrets = reader.texts(task.secrets, check_variable_name);
  work.artifacts = read_globs(task.artifacts, reader);
  work.keep = read_globs(task.keep, reader);
  work.checkout = task.checkout;
  work.container = read_container(task, reader);
  work.check = read_check(task, reader);
  work.reuse = read_reuse(task, reader);
  work.timeout = reader.duration(task.timeout, "timeout");
  work.stall = reader.duration(task.stall, "stall");
  work.kill_after = reader.duration(task.kill_after, "kill-after");
  work.rescue = reader.texts(task.rescue, take_any_text);
  work.cache = read_cache_use(reader.text(task.cache), task.cache.place);
  work.resume = reader.integer(task.resume, "resume", 1, kMostLegs, 1);
  work.spread = reader.integer(task.spread, "spread", 1, kMostSpread, 1);
  if (work.cache == CacheUse::off && (work.resume > 1 || work.spread > 1)) {
    if (!reader.text(task.cache).empty()) {
      throw InputError(task.cache.place,
                       "`resume` and `spread` work through the compile store; remove `cache: false`, or them");
    }
    work.cache = CacheUse::on;
  }
  return work;
}

JobRules read_rules(const Task& task, const FieldReader& reader) {
  JobRules rules;
  rules.pools = reader.texts(task.pools, take_any_text);
  if (rules.pools.empty()) rules.pools = {"local"};
  rules.resources.cpus = reader.integer(task.cpus, "cpus", 1, 1'000'000, 0);
  rules.resources.gpus = reader.integer(task.gpus, "gpus", 0, 100'000, 0);
  if (const std::string memory = reader.text(task.memory); !memory.empty()) {
    rules.resources.memory = parse_size(memory, task.memory.place);
  }
  rules.retries = reader.integer(task.retries, "retries", 0, 100, rules.retries);
  for (const Field& field : task.allow_failure) {
    const std::string word = lower(reader.text(field));
    if (word == "true") {
      rules.allow_any_failure = true;
    } else if (!word.empty() && word != "false") {
      rules.allowed_causes.push_back(parse_cause(word, field.place));
    }
  }
  return rules;
}

}  // namespace

Work evaluate_work(const Task& task, const Json& context) { return read_work(task, FieldReader(&context)); }

JobRules evaluate_rules(const Task& task, const Json& context) { return read_rules(task, FieldReader(&context)); }

Duration evaluate_estimate(const Task& task, const Json& context) {
  return FieldReader(&context).duration(task.estimate, "estimate").value_or(Duration(0));
}

std::vector<const Field*> work_fields(const Task& task) {
  std::vector<const Field*> fields{&task.shell,  &task.timeout, &task.stall, &task.kill_after,        &task.cache,
                                   &task.resume, &task.spread,  &task.image, &task.container_options, &task.reuse_key};
  for (const StepFields& step : task.steps) fields.push_back(&step.name);
  for (const auto& [name, field] : task.env) fields.push_back(&field);
  for (const auto& [key, items] : task.check) {
    for (const Field& field : items) fields.push_back(&field);
  }
  for (const auto* list : {&task.secrets, &task.artifacts, &task.keep, &task.rescue, &task.reuse_paths}) {
    for (const Field& field : *list) fields.push_back(&field);
  }
  return fields;
}

std::vector<const Field*> rule_fields(const Task& task) {
  std::vector<const Field*> fields{&task.cpus, &task.memory, &task.gpus, &task.retries};
  for (const auto* list : {&task.pools, &task.allow_failure}) {
    for (const Field& field : *list) fields.push_back(&field);
  }
  return fields;
}

void check_constant_fields(const Task& task) {
  const FieldReader reader(nullptr);
  read_work(task, reader);
  read_rules(task, reader);
  reader.duration(task.estimate, "estimate");
}

}  // namespace weft::matrix
