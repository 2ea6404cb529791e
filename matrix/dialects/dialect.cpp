#include "matrix/dialects/dialect.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "matrix/dialects/reading.hpp"
#include "matrix/dialects/source.hpp"
#include "matrix/expressions/expression.hpp"

namespace weft::dialects {
namespace {

/// Reads the options of a `from` map, evaluating the `${{ }}` in their values.
class FromReader {
 public:
  FromReader(const Yaml& from, const Json& context) : from_(from), context_(context) {}

  void read(Source& source) const {
    if (const Yaml* node = from_.find("dialect")) source.dialect = parse_dialect(text(*node, "dialect"), node->place);
    if (const Yaml* node = from_.find("job")) source.job = text(*node, "job");
    if (const Yaml* node = from_.find("parameters")) source.parameters = node->as_boolean("`parameters`");
    if (const Yaml* node = from_.find("first")) source.first = node->as_integer("`first`", 1, kMaxRows);
    if (const Yaml* node = from_.find("context"); node != nullptr && !node->as_map("`context`").empty()) {
      source.context = value(*node);
    }
    for (const auto& entry : entries("env")) source.env.emplace_back(entry.key, text(entry.value, entry.key));
    for (const auto& entry : entries("where")) read_condition(entry, source.where);
    source.path = join(option("path"), ".");
    source.reject = option("reject");
    source.platforms = option("platform");
    source.newest = option("newest");
    source.per = option("per");
    source.keys = option("keys");
  }

 private:
  Json evaluate(const Yaml& node) const {
    const auto text = expressions::Template::parse(node.text, node.place);
    for (const auto& expression : text.expressions()) expression.check_contexts({"params", "event"});
    return text.evaluate(context_);
  }

  std::string text(const Yaml& node, std::string_view name) const {
    node.as_text(fmt::format("`{}`", name));
    return expressions::to_text(evaluate(node));
  }

  std::vector<std::string> texts(const Yaml& node, std::string_view name) const {
    if (!node.is_list()) return {text(node, name)};
    std::vector<std::string> all;
    all.reserve(node.items.size());
    for (const auto& item : node.items) all.push_back(text(item, name));
    return all;
  }

  std::vector<std::string> option(std::string_view name) const {
    const Yaml* node = from_.find(name);
    return node == nullptr ? std::vector<std::string>() : texts(*node, name);
  }

  const std::vector<YamlEntry>& entries(std::string_view name) const {
    static const Yaml absent;
    const Yaml* node = from_.find(name);
    return (node == nullptr ? absent : *node).as_map(fmt::format("`{}`", name));
  }

  // A workflow tests its inputs for truth, and the text "false" is true.
  Json value(const Yaml& node) const {
    if (node.is_null()) return nullptr;
    if (node.is_scalar() && !node.quoted && (node.text == "true" || node.text == "false")) return node.text == "true";
    if (node.is_scalar()) return evaluate(node);
    Json result = node.is_list() ? Json::array() : Json::object();
    for (const auto& item : node.items) result.push_back(value(item));
    for (const auto& entry : node.entries) append_member(result, entry.key, value(entry.value));
    return result;
  }

  void read_condition(const YamlEntry& entry, std::vector<Condition>& where) const {
    if (!entry.value.is_map()) {
      where.push_back({entry.key, Condition::Test::any_of, texts(entry.value, entry.key), entry.place});
      return;
    }
    entry.value.check_keys("a test in `where`", {"match", "not"});
    if (const Yaml* range = entry.value.find("match")) {
      where.push_back({entry.key, Condition::Test::version, {text(*range, "match")}, range->place});
    }
    if (const Yaml* others = entry.value.find("not")) {
      where.push_back({entry.key, Condition::Test::none_of, texts(*others, "not"), others->place});
    }
  }

  const Yaml& from_;
  const Json& context_;
};

// A row of CCCL's lists several jobs.
std::vector<Record> one_for_each_job(const std::vector<Record>& rows) {
  std::vector<Record> jobs;
  for (Record row : rows) {
    if (!row.values.contains("jobs")) return rows;  // `keys` left it out
    const Json names = row.values["jobs"];
    row.values.erase("jobs");
    for (const Json& name : names) jobs.push_back({{{"job", expressions::to_text(name)}}, row.values, row.place});
  }
  return jobs;
}

}  // namespace

std::vector<std::string> named_paths(const Yaml& from) {
  const Yaml* named = &from;
  if (from.is_map()) {
    from.check_keys("`from`", {"file", "files", "dialect", "job", "context", "parameters", "reject", "platform", "env",
                               "path", "where", "newest", "per", "first", "keys"});
    if ((from.find("file") == nullptr) == (from.find("files") == nullptr)) {
      throw InputError(from.place, "`from` needs either `file` or `files`, as in `from: {file: ci/test-matrix.yml}`");
    }
    named = from.find(from.find("file") == nullptr ? "files" : "file");
  }
  std::vector<std::string> paths = named->as_texts("the file of `from`");
  for (auto& path : paths) {
    if (path.empty() || path.find("${{") != std::string::npos || path.find('\0') != std::string::npos) {
      throw InputError(named->place, fmt::format("the file of `from` is {}; it must be a fixed path", quote(path)));
    }
    path = normal_path(path);
  }
  return paths;
}

Imported import_rows(const Yaml& from, const Files& files, const Json& context) {
  Source source;
  source.paths = named_paths(from);
  source.place = from.place;
  if (from.is_map()) FromReader(from, context).read(source);
  Expansion expansion = expand(source, files);

  Imported imported{{}, std::move(expansion.warnings)};
  // A feedstock's job builds all the variants of its file, unless `keys` splits it.
  const bool whole_jobs = expansion.dialect == Dialect::feedstock && source.keys.empty();
  if (expansion.dialect == Dialect::cccl) expansion.records = one_for_each_job(expansion.records);
  for (auto& record : expansion.records) {
    if (whole_jobs && !imported.rows.empty() && imported.rows.back().values == record.heading) continue;
    imported.rows.push_back({whole_jobs ? record.heading : flatten(record), std::move(record.place)});
    record.values = nullptr;
  }
  return imported;
}

}  // namespace weft::dialects
