#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/init/shell_text.hpp"
#include "client/init/starter.hpp"

/// Another CI's job, on its way to being a task. What cannot be carried over becomes a step that fails.
namespace weft::client::init {

using Environment = std::vector<std::pair<std::string, Text>>;

struct CarriedStep {
  std::string name;
  std::string shell;  ///< as a spec names it; empty where any will do
  Text script;
  Text folder;  ///< seen from the workspace
  Environment env;
  Text condition;  ///< `true` or `false`; empty for always
  Text may_fail;   ///< the same; empty for never
  Text timeout;    ///< in seconds

  std::string why_not;   ///< after "it": the step fails with this
  std::string needless;  ///< after "it": the step becomes a comment
  std::string remark;    ///< a way in which it differs from the original
};

enum class System { any, linux_any, linux_arm, macos, windows };

/// What a runner's labels or image say of it.
System system_of(const std::string& labels);
/// For system_check.
std::string uname_pattern(System system);

struct CarriedNeed {
  std::string task;
  std::vector<std::string> match;  ///< only jobs that agree on these values
};

struct CarriedTask {
  CarriedTask(std::string task, const std::vector<Values>& rows) : name(std::move(task)), table(rows) {}

  /// Adds a step, which `fill` fills in. Where that throws NotCarried, the step fails with the reason.
  void carry(const std::string& title, const std::function<void(CarriedStep&)>& fill);
  /// The same for a setting of the job, which leaves a step only where it cannot be carried over.
  void carry_setting(const std::string& title, const std::function<void()>& apply);
  /// Replaces an earlier value. Throws NotCarried.
  void set_variable(const std::string& variable, Text value);

  std::string name;
  RowTable table;
  std::string from;             ///< as YAML: where the rows can be read, unless the table is pinned
  std::vector<System> systems;  ///< for each row
  Column runners;               ///< the labels that a pool must honour, since `systems` does not tell them apart
  std::vector<CarriedNeed> needs;
  Environment env;
  std::vector<CarriedStep> steps;
  std::optional<Text> source_folder;  ///< where in the workspace the source goes
  Checkout checkout;
  std::string image, container_options, timeout, allow_failure;
  std::vector<std::string> artifacts, keep;
};

/// Adds the task, and notes on how it differs from the job. Returns whether it has a step that fails.
bool add_carried_task(CarriedTask task, const fs::path& root, Starter& starter);
/// Adds a task that only fails, and says why.
void add_failing_task(const std::string& name, const std::string& reason, Starter& starter);

/// Makes the step one that fails unless Python has this version, in place of one that installs it.
void require_python(const Column& versions, CarriedTask& task, CarriedStep& step);
/// Minutes as seconds, with 0 for none. Throws NotCarried.
Column as_seconds(Column minutes);
/// The value of `timeout`. Throws NotCarried.
std::string timeout_field(const Column& minutes, RowTable& table);
/// Throws NotCarried.
void check_variable_name(const std::string& name);
/// Throws NotCarried at the first key that is not known.
void check_keys(const Yaml& map, const std::vector<std::string>& known);

/// The text under the first of these keys that the map has, else "".
std::string text_under(const Yaml& map, const std::vector<std::string>& keys);

}  // namespace weft::client::init
