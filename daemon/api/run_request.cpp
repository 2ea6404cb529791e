#include "daemon/api/run_request.hpp"

#include <fmt/format.h>

#include "common/crypto.hpp"
#include "common/text.hpp"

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
    // params.NAME or params[NAME]
    std::string name = key.substr(dot + 1);
    if (key[dot] == '[' && !name.empty()) name.pop_back();
    body[member][name] = value;
  } else if (holds_names && value.starts_with('{')) {
    body[member].update(parse_json(value, "`" + key + "` in the query"));
  } else if (holds_names) {
    set_pair(body[member], key, value);
  } else if (key == "repository" || key == "commit" || key == "directory") {
    body["source"][key] = value;
  } else if (key == "pool" || key == "spec_name") {
    body[key] = value;
  } else if (key == "force" || key == "cold") {
    body[key] = value != "0" && value != "false";
  } else if (key != "format" && key != "part" && key != "wait") {
    throw InputError(fmt::format("the query has the unknown name {}; {}", quote(key),
                                 suggest(key, {"param", "where", "event", "files", "pool", "force", "cold",
                                               "repository", "commit", "directory"})));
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
  return source_from_json(source);
}

std::optional<Revision> read_revision_header(const Call& call) {
  const auto header = call.header("weft-revision");
  if (!header) return std::nullopt;
  auto revision = revision_from_json(parse_json(*header, "Weft-Revision"));
  if (!revision) throw InputError("Weft-Revision must have the texts `commit`, a full hash, `branch` and `changes`");
  return revision;
}

}  // namespace

RunRequest read_run_request(const Call& call) {
  if (call.request.body.empty())
    throw InputError("the request has no body; send the spec as application/yaml, or JSON");
  Json body = has_json_body(call) ? call.json() : Json{{"spec", call.request.body}};
  for (const auto& [key, value] : call.request.query) add_query_value(body, key, value);
  return {.submission = matrix::submission_from_json(body),
          .source = read_source(body),
          .idempotency_key = call.header("idempotency-key").value_or(""),
          .digest = sha256_hex(dump_json(call.request.query) + call.request.body),
          .revision = read_revision_header(call)};
}

}  // namespace weft::daemon
