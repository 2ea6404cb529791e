#include "daemon/runs/request.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "runners/settings/provider_settings.hpp"

namespace weft::daemon {
namespace {

// curl labels any body as a form unless it is told otherwise, so then the body itself must say.
bool has_json_body(const Call& call) {
  const std::string type = lower(call.header("content-type").value_or(""));
  if (type.find("json") != std::string::npos) return true;
  if (type.find("yaml") != std::string::npos || type.find("yml") != std::string::npos) return false;
  if (type.starts_with("multipart/")) {
    throw ApiError(415, "send the spec itself as application/yaml (curl --data-binary @weft.yml), or JSON");
  }
  const std::string text = decode_text_file(call.request.body);
  return trim(text).starts_with('{') && text.find("\"spec\"") != std::string::npos;
}

void set_pair(Json& object, const std::string& key, const std::string& pair) {
  const size_t equals = pair.find('=');
  if (equals == std::string::npos)
    throw InputError(fmt::format("`{0}` is {1}; write {0}=NAME=VALUE", key, quote(pair)));
  object[pair.substr(0, equals)] = pair.substr(equals + 1);
}

void add_query_value(Json& body, const std::string& key, const std::string& value) {
  const size_t dot = key.find_first_of(".[");
  const std::string head = key.substr(0, dot);
  const std::string member = head == "p" || head == "param" ? "params" : head;
  const bool holds_names =
      member == "params" || member == "where" || member == "event" || member == "source" || member == "files";
  if (holds_names && dot != std::string::npos) {
    body[member][key.substr(dot + 1, key.size() - dot - (key[dot] == '[' ? 2 : 1))] = value;
  } else if (holds_names && value.starts_with('{')) {
    body[member].update(parse_json(value, "`" + key + "` in the query"));
  } else if (holds_names) {
    set_pair(body[member], key, value);
  } else if (key == "repository" || key == "commit" || key == "directory") {
    body["source"][key] = value;
  } else if (key == "pool" || key == "spec_name") {
    body[key] = value;
  } else if (key == "force") {
    body[key] = value != "0" && value != "false";
  } else if (key != "format" && key != "part" && key != "wait") {
    throw InputError(fmt::format(
        "the query has the unknown name {}; {}", quote(key),
        suggest(key, {"param", "where", "event", "files", "pool", "force", "repository", "commit", "directory"})));
  }
}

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

// These reach git's command line on a runner, and are shown to every reader.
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

Source read_source(const Json& body) {
  const Json source = member_or(body, "source", Json::object());
  if (!source.is_object()) throw InputError("`source` must be {repository, commit} or {directory}");
  const std::vector<std::string> members{"repository", "commit", "directory"};
  for (const auto& [name, value] : source.items()) {
    if (std::ranges::count(members, name) == 0) {
      throw InputError(fmt::format("`source` has the unknown member {}; {}", quote(name), suggest(name, members)));
    }
    if (!value.is_string() && !value.is_null()) throw InputError(fmt::format("`source.{}` must be text", name));
  }
  Source read = source_from_json(source);
  check_source(read);
  return read;
}

}  // namespace

bool is_repository(const std::string& text) {
  const bool is_url = std::ranges::any_of(std::array{"https://", "http://", "ssh://", "git://", "git@", "file://", "/"},
                                          [&](const char* start) { return text.starts_with(start); });
  return is_plain_argument(text) && !has_login(text) && (is_url || provider_settings::is_github_repository(text));
}

RunRequest read_run_request(const Call& call) {
  if (call.request.body.empty())
    throw InputError("the request has no body; send the spec as application/yaml, or JSON");
  Json body = has_json_body(call) ? call.json() : Json{{"spec", call.request.body}};
  for (const auto& [key, value] : call.request.query) add_query_value(body, key, value);
  return {matrix::submission_from_json(body), read_source(body)};
}

}  // namespace weft::daemon
