#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "client/command.hpp"
#include "client/init/starter.hpp"
#include "client/submission.hpp"
#include "client/workers/worker.hpp"
#include "client/workflows/planned_workflow.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

struct StarterKind {
  const char* name;
  std::optional<init::Starter> (*find)(const fs::path&);
};

// What says most about the matrix comes first.
constexpr std::array<StarterKind, 8> kStarterKinds{{{"feedstock", init::from_feedstock},
                                                    {"list", init::from_list},
                                                    {"github", init::from_workflows},
                                                    {"azure", init::from_pipeline},
                                                    {"recipe", init::from_recipe},
                                                    {"github", init::from_plain_workflows},
                                                    {"azure", init::from_plain_pipeline},
                                                    {"build", init::from_build}}};

init::Starter find_starter(const fs::path& root, const std::optional<std::string>& wanted) {
  std::vector<std::string> names;
  for (const auto& kind : kStarterKinds) {
    if (std::ranges::count(names, kind.name) == 0) names.emplace_back(kind.name);
    std::optional<init::Starter> starter = !wanted || wanted == kind.name ? kind.find(root) : std::nullopt;
    if (starter && !starter->tasks.empty()) return *starter;
  }
  if (std::ranges::count(names, *wanted) == 0) {
    throw InputError(fmt::format("--from {}: {}", quote(*wanted), suggest(*wanted, names)));
  }
  throw InputError(fmt::format("--from {}: {} has nothing of that kind", *wanted, quote(root.string())));
}

void refuse_to_replace(const fs::path& path, const Arguments& arguments) {
  if (arguments.has("force") || arguments.has("print") || !fs::exists(fs::symlink_status(path))) return;
  throw InputError(fmt::format("{} exists; replace it with --force, or see the new one with --print",
                               quote(path.lexically_normal().string())));
}

void deliver(const fs::path& path, const std::string& text, const Arguments& arguments) {
  if (arguments.has("print")) return fmt::print("{}", text);
  fs::create_directories(path.parent_path());
  write_file(path, text);
  fmt::print(stderr, "Wrote {}\n", display_text(path.lexically_normal().string()));
}

void write_files(const fs::path& root, const workers::Worker& worker, const Arguments& arguments) {
  for (const auto& file : worker.files) refuse_to_replace(root / file.path, arguments);
  for (const auto& file : worker.files) deliver(root / file.path, file.text, arguments);
  fmt::print(stderr, "{}\n", trim(worker.next_steps));
}

void write_spec(const fs::path& root, const Arguments& arguments) {
  refuse_to_replace(root / "weft.yml", arguments);
  refuse_to_replace(root / "weft.yaml", arguments);
  const init::Starter starter = find_starter(root, arguments.value("from"));
  const std::string spec = init::spec_text(starter, root);
  const size_t jobs = init::count_jobs(spec, root);
  deliver(root / "weft.yml", spec, arguments);
  fmt::print(stderr, "{}, from {}. Read it, then try `weft plan` and `weft run`.\n", counted(jobs, "job"),
             starter.found);
  for (const auto& note : starter.notes) fmt::print(stderr, "  - {}\n", display_text(note));
  if (!starter.proposal.empty()) fmt::print(stderr, "\n{}", starter.proposal);
}

void write_workflow(const fs::path& root, const Arguments& arguments) {
  const bool has_spec = fs::exists(root / "weft.yml") || fs::exists(root / "weft.yaml");
  if (!has_spec && !arguments.has("print")) write_spec(root, arguments);
  const matrix::Plan plan = matrix::make_plan(read_submission(arguments, root).submission, {});
  write_files(root, workflows::planned_workflow(plan, arguments.value("provider").value_or("github")), arguments);
}

int run_init(const Arguments& arguments) {
  const fs::path root = arguments.value("FOLDER").value_or(".");
  if (!fs::is_directory(root))
    throw InputError(fmt::format("{} is no folder; name the repository's root", quote(root.string())));
  if (arguments.has("worker") && arguments.has("from"))
    throw InputError("--from is for a spec; leave it out with --worker");
  if (arguments.has("workflow") && arguments.has("worker"))
    throw InputError("--workflow is for a run with no daemon, and --worker for a daemon's pool; give one");
  if (arguments.has("provider") && !arguments.has("workflow")) throw InputError("--provider needs --workflow");
  if (arguments.has("agentless") && !arguments.has("worker")) throw InputError("--agentless needs --worker");
  if (arguments.has("worker")) {
    write_files(root, workers::worker_for(*arguments.value("worker"), arguments.has("agentless")), arguments);
  } else if (arguments.has("workflow")) {
    write_workflow(root, arguments);
  } else {
    write_spec(root, arguments);
  }
  return kExitPassed;
}

}  // namespace

Command init_command() {
  return {"init",
          "Write a weft.yml from what a repository has, its workflow, or a pool's worker",
          {{"FOLDER", "", "The repository's root (default: this folder)"},
           {"--from", "KIND", "feedstock, list, github, azure, recipe or build (default: the first that is there)"},
           {"--workflow", "", "Write a workflow that plans and runs weft.yml, with no daemon"},
           {"--provider", "NAME", "With --workflow: github, which is the default, or azure"},
           {"--worker", "PROVIDER", "Write the worker for github, namespace or azure"},
           {"--agentless", "", "The worker for runners that cannot reach the daemon"},
           {"--print", "", "Print the file and write nothing"},
           {"--force", "", "Replace a file that exists"}},
          {"weft init", "weft init --from build --print", "weft init --workflow", "weft init --worker github"},
          run_init};
}

}  // namespace weft::client
