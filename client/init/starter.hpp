#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/files.hpp"
#include "matrix/dialects/source.hpp"

/// Drafts a spec from what a repository has.
namespace weft::client::init {

struct Starter {
  std::string found;               ///< what it was made from, for a sentence
  std::string tasks;               ///< the YAML under `tasks:`, indented
  std::vector<std::string> notes;  ///< what is left for the user to do
  Checkout checkout;
  std::string proposal;  ///< another way than a spec, with its lines
};

/// Each gives nothing, or no tasks, where the repository at `root` has no such thing. They throw InputError.
std::optional<Starter> from_feedstock(const fs::path& root);
std::optional<Starter> from_list(const fs::path& root);
std::optional<Starter> from_workflows(const fs::path& root);
std::optional<Starter> from_pipeline(const fs::path& root);
std::optional<Starter> from_recipe(const fs::path& root);
/// For a repository that has no matrix anywhere.
std::optional<Starter> from_plain_workflows(const fs::path& root);
std::optional<Starter> from_plain_pipeline(const fs::path& root);
std::optional<Starter> from_build(const fs::path& root);

/// Globs for `keep`: the logs that the errors of these scripts' tools, or of the repository's build, point to.
std::vector<std::string> logs_to_keep(std::string_view scripts, const fs::path& root);
/// A script that fails with the reason.
std::string failing_script(const std::string& reason);
/// Lines that fail unless `uname -sm` and $OS fit the pattern in this shell word.
std::string system_check(std::string_view pattern);

/// The whole weft.yml.
std::string spec_text(const Starter& starter, const fs::path& root);
/// Plans it, and returns the number of jobs. Throws InputError.
size_t count_jobs(const std::string& spec, const fs::path& root);

dialects::Expansion expand_in(const fs::path& root, const dialects::Source& source);
/// The first of the paths that exists under `root`.
std::optional<std::string> first_existing(const fs::path& root, const std::vector<std::string>& paths);

/// Text as a YAML scalar that is safe inside [] and {} too.
std::string yaml_scalar(std::string_view text);
/// `run:` and the script, after `lead`, which is the indentation.
std::string yaml_run(std::string_view script, std::string_view lead);
/// A task's key with a list; empty where the list is.
std::string yaml_list(std::string_view key, const std::vector<std::string>& items);
/// An item of `needs`: all of the task's jobs that agree on the values in `match`.
std::string need_yaml(const std::string& task, const std::vector<std::string>& match, bool optional);
/// With `-` for each character that a task's name cannot have.
std::string task_name(std::string_view text);

}  // namespace weft::client::init
