#include "client/init/recipe_tasks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "client/init/steps.hpp"
#include "common/text.hpp"
#include "matrix/dialects/reading.hpp"
#include "matrix/dialects/texts.hpp"

namespace weft::client::init {
namespace {

// Never from the source folder, whose `output` has the packages that were built by hand, nor from src_cache.
constexpr const char* kPackages = "$WEFT_JOB_DIR/output/{noarch,*-*}/*.{conda,tar.bz2}";

// conda-forge's images have conda, and leave it to an entry point to put that on PATH.
constexpr const char* kFindTools = "PATH=$PATH:$WEFT_SESSION_DIR/tools/bin:/opt/conda/bin\n";
constexpr const char* kInstallTools = R"sh(command -v rattler-build > /dev/null ||
  conda create --yes --quiet --prefix "$WEFT_SESSION_DIR/tools" --override-channels -c conda-forge rattler-build ccache
)sh";

constexpr const char* kBorrowInputs = R"sh(mkdir -p "$WEFT_JOB_DIR/output"
for built in "$WEFT_INPUTS"/*/output; do
  if [ -d "$built" ]; then cp -R "$built" "$WEFT_JOB_DIR"; fi
done
# Only this job's own packages are to be its artifacts.
trap 'for file in "$WEFT_INPUTS"/*/output/*/*; do rm -f "$WEFT_JOB_DIR/${file#"$WEFT_INPUTS"/*/}"; done' EXIT
)sh";

std::string value_in(const Values& values, const std::string& key) {
  const std::string* value = find_value(values, key);
  return value == nullptr ? "" : *value;
}

class RecipeWriter {
 public:
  RecipeWriter(const RecipeTask& task, const Recipe& recipe) : task_(task), recipe_(recipe), table_(rows()) {}

  std::string yaml(const fs::path& root) {
    std::string text;
    for (const RecipeNeed& need : task_.needs) {
      std::vector<std::string> match = need.keys;
      if (is_feedstock()) match.emplace_back("config");
      text += need_yaml(task_name(need.output), match, need.is_optional);
    }
    if (!text.empty()) text.insert(0, "    needs:\n");
    if (is_feedstock()) text += feedstock_keys();
    // A recipe's own build script may run any of these.
    const std::string tools = recipe_.is_for_rattler_build ? "rattler-build" : "conda build";
    text += "    cache: true\n" + yaml_list("artifacts", {kPackages}) +
            yaml_list("keep", logs_to_keep(tools + " cmake meson configure", root)) + yaml_run(script(), "    ");
    return fmt::format("  {}:\n{}{}", yaml_scalar(task_name(task_.output)), table_.yaml(), text);
  }

 private:
  bool is_feedstock() const { return !task_.jobs[0].rendering->heading.empty(); }

  template <typename Read>
  Column column(const Read& read) const {
    Column values;
    values.reserve(task_.jobs.size());
    for (const RecipeJob& job : task_.jobs) values.push_back(read(job));
    return values;
  }

  Column heading(const std::string& key) const {
    return column([&](const RecipeJob& job) { return value_in(job.rendering->heading, key); });
  }

  Column setting(const std::string& key) const {
    return column([&](const RecipeJob& job) {
      return value_in(find_value(job.variant, key) != nullptr ? job.variant : job.rendering->settings, key);
    });
  }

  // The values that may name a job, with those first that say most to a person.
  std::vector<std::string> naming_keys() const {
    std::set<std::string> keys = task_.keys;
    std::map<std::string, std::set<std::string>> on_one_platform;
    for (const RecipeJob& job : task_.jobs) {
      for (const auto& [key, value] : job.rendering->settings) {
        auto& values = on_one_platform[value_in(job.rendering->heading, "target_platform") + " " + key];
        values.insert(value);
        if (values.size() > 1) keys.insert(key);
      }
    }
    const auto rank = [](const std::string& key) {
      if (key == "cuda_compiler_version") return 0;
      if (key == "python") return 1;
      const bool is_plumbing = key.find("compiler") != std::string::npos || key.starts_with("c_stdlib") ||
                               key.starts_with("channel_") || key == "docker_image" || key == "github_actions_labels";
      return is_plumbing ? 3 : 2;
    };
    std::vector<std::string> ordered(keys.begin(), keys.end());
    std::ranges::sort(ordered, {}, [&](const std::string& key) { return std::pair(rank(key), key); });
    return ordered;
  }

  std::vector<Values> rows() const {
    std::vector<Values> rows(task_.jobs.size());
    const auto add = [&](const std::string& key, const Column& values) {
      for (size_t row = 0; row < rows.size(); ++row) rows[row].emplace_back(key, values[row]);
    };
    if (is_feedstock()) add("target_platform", heading("target_platform"));
    for (const auto& key : naming_keys()) {
      const Column full = setting(key);
      Column brief = full;
      std::ranges::transform(brief, brief.begin(), dialects::short_pin);
      const bool tells_apart = std::set(brief.begin(), brief.end()).size() == std::set(full.begin(), full.end()).size();
      add(key, tells_apart ? brief : full);
    }
    if (is_feedstock()) {
      add("config", heading("config"));
      add("build_platform", heading("build_platform"));
    }
    return rows;
  }

  /// For a script, in double quotes.
  std::string word(const std::string& stem, const Column& values) {
    return is_constant(values) ? values[0] : "$" + variable_name("MATRIX", table_.name_for(stem, values));
  }

  Column images() const {
    return column([](const RecipeJob& job) {
      const bool on_linux = value_in(job.rendering->heading, "build_platform").starts_with("linux");
      return on_linux ? value_in(job.rendering->settings, "docker_image") : "";
    });
  }

  std::string feedstock_keys() {
    const auto key = [&](const char* name, const char* stem, const Column& values) {
      const std::string field = table_.field_for(stem, values);
      return field.empty() ? "" : fmt::format("    {}: {}\n", name, yaml_scalar(field));
    };
    std::string text = key("pool", "pool", column([](const RecipeJob& job) { return pool_of(*job.rendering); }));
    text += key("container", "docker_image", images()) + "    share: ${{ matrix.config }}\n";
    if (!recipe_.is_for_rattler_build || (is_constant(images()) && images()[0].empty())) return text;
    return text + dialects::replace_all(yaml_run(std::string(kFindTools) + kInstallTools, "    "), "run:", "setup:");
  }

  // What conda-forge's own scripts do before they build.
  std::string feedstock_lines() {
    Column systems = heading("build_platform");
    for (std::string& platform : systems) platform = uname_pattern(system_of(platform));
    std::string text = system_check('"' + word("system", systems) + '"') + kFindTools + "export CPU_COUNT=$WEFT_CPUS\n";
    Column cuda = setting("cuda_compiler_version");
    std::ranges::replace(cuda, std::string("None"), std::string());
    if (!is_constant(cuda) || !cuda[0].empty())
      text += fmt::format("if [ -n \"{0}\" ]; then export CONDA_OVERRIDE_CUDA={0}; fi\n", word("cuda", cuda));
    if (recipe_.has_yum_requirements) {
      text += "if [ \"$(uname)\" = Linux ]; then grep -v '^#' recipe/yum_requirements.txt | xargs yum install -y; fi\n";
    }
    return text;
  }

  std::string rattler_build_command() {
    std::string text =
        fmt::format("weft launch rattler-build build --recipe {} --output-dir \"$WEFT_JOB_DIR/output\"", recipe_.path);
    if (is_feedstock()) {
      text += " \\\n  -m \".ci_support/$MATRIX_CONFIG.yaml\" --target-platform \"$MATRIX_TARGET_PLATFORM\"";
      if (heading("target_platform") != heading("build_platform")) text += " --test native";
    }
    if (!task_.output.empty()) text += " \\\n  --skip-existing local --up-to " + task_name(task_.output);
    for (const auto& key : task_.keys) {
      const Column values = setting(key);
      const auto own = table_.find(key, values);
      const std::string variable =
          variable_name("MATRIX", own ? *own : table_.name_for(task_name(key) + "-pin", values));
      text += fmt::format(" \\\n  ${{{1}:+--variant \"{0}=${1}\"}}", as_key(task_name(key)), variable);
    }
    return text;
  }

  // rattler-build reads these from the config. conda-build would use the runner's own.
  std::string channel_options() {
    Column options = setting("channel_sources");
    for (std::string& channels : options) {
      if (!channels.empty()) channels = "--override-channels -c " + dialects::replace_all(channels, ",", " -c ");
    }
    const std::string text = word("channels", options);
    return text.empty() ? "" : " \\\n  " + text;
  }

  std::string conda_build_command() {
    std::string text = fmt::format(
        R"(conda build {} --croot "$WEFT_JOB_DIR/build" --output-folder "$WEFT_JOB_DIR/output")", recipe_.path);
    if (is_feedstock()) text += " \\\n  -m \".ci_support/$MATRIX_CONFIG.yaml\"";
    if (heading("target_platform") != heading("build_platform"))
      text += R"sh( $([ "$MATRIX_TARGET_PLATFORM" = "$MATRIX_BUILD_PLATFORM" ] || echo --no-test))sh";
    return text + channel_options();
  }

  std::string script() {
    std::string text = is_feedstock() ? feedstock_lines() : "";
    if (!task_.needs.empty()) text += kBorrowInputs;
    return text + (recipe_.is_for_rattler_build ? rattler_build_command() : conda_build_command());
  }

  const RecipeTask& task_;
  const Recipe& recipe_;
  RowTable table_;
};

}  // namespace

std::string pool_of(const Rendering& rendering) {
  const std::string label = value_in(rendering.settings, "github_actions_labels");
  // conda-smithy's words for GitHub's own runners.
  return label.empty() || label == "default" || label == "hosted" ? "" : task_name(label);
}

std::string recipe_task_yaml(const RecipeTask& task, const Recipe& recipe, const fs::path& root) {
  return RecipeWriter(task, recipe).yaml(root);
}

}  // namespace weft::client::init
