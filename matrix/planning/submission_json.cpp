#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "matrix/plan.hpp"

namespace weft::matrix {
namespace {

[[noreturn]] void refuse_member(std::string_view key, const Json& value, std::string_view wanted) {
  throw InputError(fmt::format("`{}` in the request is {}; it must be {}", key, quote(dump_json(value)), wanted));
}

std::string text_member(std::string_view key, const Json& value) {
  if (!value.is_string()) refuse_member(key, value, "text");
  return value;
}

/// A fraction is refused, since JSON has already turned 3.10 into 3.1.
std::string value_member(const std::string& key, const Json& value) {
  if (value.is_boolean() || value.is_number_integer()) return dump_json(value);
  if (!value.is_string()) refuse_member(key, value, "text in quotes, which keeps a version such as \"3.10\" as it is");
  return value;
}

const Json& object_member(std::string_view key, const Json& value) {
  if (!value.is_object()) refuse_member(key, value, "an object");
  return value;  // NOLINT(bugprone-return-const-ref-from-parameter): every caller passes a part of the request
}

Values where_member(const Json& object) {
  Values where;
  for (const auto& [name, values] : object_member("where", object).items()) {
    const std::string key = "where." + display_text(name);
    if (values.is_array() && values.empty()) refuse_member(key, values, "a value, or a list of at least one");
    for (const Json& value : values.is_array() ? values : Json::array({values}))
      where.emplace_back(name, value_member(key, value));
  }
  return where;
}

void read_member(const std::string& key, const Json& value, Submission& submission) {
  if (key == "spec") {
    submission.spec = text_member(key, value);
  } else if (key == "spec_name") {
    submission.spec_name = display_text(text_member(key, value).substr(0, 300));
  } else if (key == "files") {
    for (const auto& [path, bytes] : object_member(key, value).items()) {
      submission.files[path.starts_with("./") ? path.substr(2) : path] =
          text_member("files." + display_text(path), bytes);
    }
  } else if (key == "params") {
    for (const auto& [name, given] : object_member(key, value).items()) {
      submission.params.emplace_back(name, value_member("params." + display_text(name), given));
    }
  } else if (key == "event") {
    submission.event = object_member(key, value);
  } else if (key == "seen") {
    submission.seen = object_member(key, value);
  } else if (key == "where") {
    submission.where = where_member(value);
  } else if (key == "pool") {
    submission.pool = text_member(key, value);
  } else if (key == "force" || key == "cold") {
    if (!value.is_boolean()) refuse_member(key, value, "true or false");
    (key == "force" ? submission.force : submission.cold) = value;
  }
}

}  // namespace

Json submission_to_json(const Submission& submission) {
  Json where = Json::object();
  for (const auto& [name, value] : submission.where) where[name].push_back(value);
  for (Json& values : where) {
    if (values.size() == 1) values = Json(values.front());
  }
  Json body{{"spec", submission.spec}, {"spec_name", submission.spec_name}};
  if (!submission.files.empty()) body["files"] = submission.files;
  if (!submission.params.empty()) body["params"] = values_to_json(submission.params);
  if (!submission.event.empty()) body["event"] = submission.event;
  if (!where.empty()) body["where"] = std::move(where);
  if (!submission.pool.empty()) body["pool"] = submission.pool;
  if (submission.force) body["force"] = true;
  if (submission.cold) body["cold"] = true;
  if (!submission.seen.empty()) body["seen"] = submission.seen;
  return body;
}

Submission submission_from_json(const Json& body) {
  static const std::vector<std::string> members = {"spec", "spec_name", "files", "params", "event", "where",
                                                   "pool", "force",     "cold",  "seen",   "source"};
  if (!body.is_object()) throw InputError(R"(the request must be an object, such as {"spec": "tasks: ..."})");
  Submission submission;
  for (const auto& [key, value] : body.items()) {
    if (std::ranges::count(members, key) == 0) {
      throw InputError(fmt::format("unknown member {} in the request; {}", quote(key), suggest(key, members)));
    }
    if (!value.is_null()) read_member(key, value, submission);
  }
  if (!body.contains("spec")) throw InputError("the request has no `spec`; send the text of weft.yml in it");
  return submission;
}

}  // namespace weft::matrix
