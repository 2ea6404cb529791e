#include "client/agent/source_checkout.hpp"

#include <fmt/format.h>

#include <thread>

#include "client/agent/platform.hpp"
#include "client/api/checkout.hpp"
#include "common/crypto.hpp"
#include "common/git_commands.hpp"
#include "common/text.hpp"

namespace weft::client::agent {
namespace {

// The header goes to one server only, since a run names its repository and a commit names its submodules.
Values login_settings() {
  if (checkout_secrets().empty()) return {};
  std::string server = environment("WEFT_CHECKOUT_SERVER").value_or("");
  if (server.empty()) server = github_server();
  if (!server.ends_with('/')) server += '/';
  const size_t host_at = server.find("//") + 2;
  const std::string host = server.substr(host_at, server.find_first_of(":/", host_at) - host_at);
  const std::string header = fmt::format("http.{}.extraheader", server);
  const std::string alias = fmt::format("url.{}.insteadOf", server);
  // The empty header drops one that the checkout's maker left: a server refuses two.
  return {{header, ""},
          {header, "Authorization: Basic " + checkout_secrets().back()},
          {alias, fmt::format("git@{}:", host)},
          {alias, fmt::format("ssh://git@{}/", host)}};
}

// As variables, settings reach submodules and LFS, and are neither on a command line nor in a file.
Values checkout_variables(Values variables) {
  for (auto& variable : git_variables()) variables.push_back(std::move(variable));
  int64_t count = parse_integer(environment("GIT_CONFIG_COUNT").value_or("")).value_or(0);
  for (const auto& [key, value] : login_settings()) {
    variables.emplace_back(fmt::format("GIT_CONFIG_KEY_{}", count), key);
    variables.emplace_back(fmt::format("GIT_CONFIG_VALUE_{}", count), value);
    variables.emplace_back("GIT_CONFIG_COUNT", std::to_string(++count));
  }
  return variables;
}

bool is_shallow(const fs::path& folder) {
  return trim(git_output(folder, {"rev-parse", "--is-shallow-repository"}).value_or("")) == "true";
}

bool lacks_history(const fs::path& root) {
  const bool has_tags = !git_output(root, {"for-each-ref", "--count=1", "refs/tags"}).value_or("").empty();
  return is_shallow(root) || (!has_tags && git_output(root, {"remote", "get-url", "origin"}));
}

bool lacks_submodules(const fs::path& root, const Preparer& preparer) {
  const auto status = git_output(root, {"submodule", "status", "--recursive"});
  std::string missing;
  std::string moved;
  for (const std::string& line : split(status.value_or(""), '\n')) {
    if (line.starts_with('-')) missing = line.substr(line.find(' ') + 1);
    if (line.starts_with('+')) moved = line.substr(line.find(' ') + 1, line.rfind(" (") - line.find(' ') - 1);
  }
  if (!moved.empty() && !missing.empty()) {
    throw InputError(
        fmt::format("the submodule {} is missing, and fetching it would undo the change to {}; run `git "
                    "submodule update --init --recursive` for those that you want",
                    quote(missing), quote(moved)));
  }
  if (!moved.empty())
    preparer.warn(fmt::format("the submodule {} is not at the commit that its repository names", quote(moved)));
  // Where git cannot tell, the update says why.
  return !status || !missing.empty();
}

std::optional<protocol::Report> run_git(const Commands& commands, const Checkout& wanted, const fs::path& folder,
                                        const Values& variables, const Preparer& preparer) {
  if (commands.empty()) return std::nullopt;
  Stage stage{.variables = checkout_variables(variables), .directory = folder};
  for (const auto& command : commands) stage.commands.push_back({.name = "checkout", .arguments = command});
  protocol::Report report = preparer.run(std::move(stage));
  if (report.state == State::passed) {
    if (!wanted.history || !is_shallow(folder)) return std::nullopt;
    throw InputError("the checkout failed: `history` asks for all commits, and the remote has only some itself");
  }
  if (report.state != State::failed) return report;
  report.evidence = "the checkout failed: " + report.evidence;
  if (report.cause == Cause::unknown || report.cause == Cause::auth) {
    report.advice =
        "See that the commit, and that of each submodule, is pushed. Private ones need a WEFT_CHECKOUT_TOKEN that may "
        "read them all, and `lfs` needs git-lfs on the runner.";
  }
  return report;
}

}  // namespace

std::string take_credential(const std::string& name) {
  const std::string value(trim(take_variable(name)));
  // Azure leaves the macro of a variable that is not defined as it is.
  return value.starts_with("$(") && value.ends_with(')') ? "" : value;
}

const std::vector<std::string>& checkout_secrets() {
  static const auto secrets = []() -> std::vector<std::string> {
    const std::string token = take_credential("WEFT_CHECKOUT_TOKEN");
    if (token.empty()) return {};
    return {token, base64_encode(token.find(':') == std::string::npos ? "x-access-token:" + token : token)};
  }();
  return secrets;
}

std::optional<protocol::Report> check_out(const Source& source, const Checkout& wanted, const fs::path& folder,
                                          const Values& variables, const Preparer& preparer) {
  return run_git(checkout_commands(source, wanted), wanted, folder, variables, preparer);
}

std::optional<protocol::Report> complete_checkout(const Checkout& wanted, const fs::path& folder,
                                                  const Values& variables, const Preparer& preparer) {
  if (wanted == Checkout()) return std::nullopt;
  const auto root = checkout_root(folder);
  if (!root) {
    throw InputError(fmt::format("the checkout failed: the spec has `checkout`, and {} is in no git repository",
                                 display_text(folder.string())));
  }
  // The sessions of a local pool share the folder.
  FolderLock lock(*root);
  while (!lock.try_lock()) {
    if (preparer.stop.stop_requested()) return protocol::Report{.state = State::cancelled};
    std::this_thread::sleep_for(Duration(50));
  }
  const Checkout lacking{.submodules = wanted.submodules && lacks_submodules(*root, preparer),
                         .history = wanted.history && lacks_history(*root),
                         .lfs = wanted.lfs};
  const Commands commands = completion_commands(lacking, !wanted.history && is_shallow(*root));
  return run_git(commands, wanted, *root, variables, preparer);
}

}  // namespace weft::client::agent
