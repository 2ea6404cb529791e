#include "common/git_commands.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/error.hpp"
#include "common/files.hpp"
#include "common/text.hpp"

namespace weft {
namespace {

std::string repository_url(const std::string& repository) {
  const bool short_name = std::ranges::count(repository, '/') == 1 && repository.find(':') == std::string::npos &&
                          !repository.starts_with('/');
  return short_name ? fmt::format("{}/{}", github_server(), repository) : repository;
}

}  // namespace

Commands completion_commands(const Checkout& lacking, bool shallow) {
  Commands commands;
  // This depth is what --unshallow asks for, but a checkout that lacks only its tags accepts it too.
  if (lacking.history) commands.push_back({"git", "fetch", "-q", "--force", "--tags", "--depth=2147483647", "origin"});
  if (lacking.submodules) {
    commands.push_back({"git", "submodule", "update", "-q", "--init", "--recursive", "--jobs=4"});
    if (shallow) commands.back().emplace_back("--depth=1");
  }
  if (!lacking.lfs) return commands;
  // Without the filters, `pull` fetches the files, leaves their pointers in place, and succeeds.
  const Commands lfs{{"git", "lfs", "install", "--local", "--force", "--skip-repo"}, {"git", "lfs", "pull"}};
  for (const auto& command : lfs) {
    commands.push_back(command);
    commands.push_back({"git", "submodule", "foreach", "-q", "--recursive", join(command, " ")});
  }
  return commands;
}

Commands checkout_commands(const Source& source, const Checkout& wanted) {
  const std::string& commit = source.commit;
  if (source.repository.starts_with('-') || commit.starts_with('-') ||
      commit.find_first_of(":*+ ") != std::string::npos) {
    throw InputError(
        fmt::format("cannot check out {} of {}; give a commit, a branch or a tag, and OWNER/NAME or a git URL",
                    quote(commit), quote(source.repository)));
  }
  Commands commands{{"git", "init", "-q"}, {"git", "remote", "add", "origin", repository_url(source.repository)}};
  // A server sends one commit only by its whole id.
  const bool abbreviated = commit.size() < 40 && commit.find_first_not_of("0123456789abcdef") == std::string::npos;
  if (abbreviated) {
    commands.push_back({"git", "fetch", "-q", "--tags", "origin"});
  } else {
    commands.push_back({"git", "fetch", "-q", "--depth", "1", "origin", commit});
  }
  commands.push_back({"git", "checkout", "-q", "--detach", abbreviated ? commit : "FETCH_HEAD"});
  for (auto& command : completion_commands(wanted, !wanted.history)) commands.push_back(std::move(command));
  return commands;
}

Values git_variables() {
  return {
      {"GIT_TERMINAL_PROMPT", "0"}, {"GIT_LFS_SKIP_SMUDGE", "1"}, {"GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file"}};
}

std::string github_server() { return environment("GITHUB_SERVER_URL").value_or("https://github.com"); }

}  // namespace weft
