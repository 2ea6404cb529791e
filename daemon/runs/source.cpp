#include "daemon/runs/source.hpp"

#include <algorithm>
#include <array>

#include "common/text.hpp"
#include "daemon/base/refusal.hpp"
#include "runners/settings/provider_settings.hpp"

namespace weft::daemon {
namespace {

bool is_plain_argument(const std::string& text) {
  return !text.starts_with('-') && text.size() <= 1000 && display_text(text) == text;
}

// Only ssh needs a user, and elsewhere a user's name is often a token.
bool has_login(const std::string& url) {
  const size_t scheme = url.find("://");
  if (scheme == std::string::npos) return false;
  const std::string authority = url.substr(scheme + 3, url.find('/', scheme + 3) - scheme - 3);
  const size_t at = authority.rfind('@');
  return at != std::string::npos && (!url.starts_with("ssh://") || authority.find(':') < at);
}

}  // namespace

bool is_repository(const std::string& text) {
  const bool is_url = std::ranges::any_of(std::array{"https://", "http://", "ssh://", "git://", "git@", "file://", "/"},
                                          [&](const char* start) { return text.starts_with(start); });
  return is_plain_argument(text) && !has_login(text) && (is_url || provider_settings::is_github_repository(text));
}

void check_source(const Source& source) {
  const std::string& repository = source.repository;
  if (has_login(repository)) {
    throw InputError(
        "`source.repository` has a user or password in it; leave them out, and give the runner its own access");
  }
  if (!repository.empty() && !is_repository(repository)) {
    throw InputError("`source.repository` is " + quote(repository) + "; write OWNER/NAME or a git URL");
  }
  if (!is_plain_argument(source.commit) || source.commit.find_first_of(" \t:~^?*[\\") != std::string::npos) {
    throw InputError("`source.commit` is " + quote(source.commit) + "; give the commit's full hash");
  }
  if (!source.directory.empty() &&
      (!source.directory.starts_with('/') || source.directory.find('\0') != std::string::npos)) {
    throw InputError("`source.directory` is " + quote(source.directory) +
                     "; give an absolute path on the daemon's machine");
  }
}

Source admitted_source(const Caller& caller, Source source, const std::string& repository) {
  const bool on_this_machine =
      !source.directory.empty() || source.repository.starts_with('/') || source.repository.starts_with("file:");
  if (on_this_machine && caller.scope != Scope::admin) {
    throw Refusal(Refusal::Why::forbidden,
                  "only an admin token may name a directory as the source; give {repository, commit}");
  }
  if (!source.commit.empty() && repository.empty())
    throw InputError("`source` has a commit but no repository; give both");
  if (!source.repository.empty() && source.commit.empty() && source.directory.empty()) {
    throw InputError("`source` has a repository but no commit; give both, so that a rerun builds the same code");
  }
  if (!source.commit.empty()) source.repository = repository;
  return source;
}

}  // namespace weft::daemon
