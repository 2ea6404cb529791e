// GitHub Actions' strategy.matrix, by the rules of the parser in actions/runner.
#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "matrix/dialects/github_values.hpp"
#include "matrix/dialects/reading.hpp"
#include "matrix/expressions/expression.hpp"
#include "matrix/expressions/value.hpp"

namespace weft::dialects {
namespace {

constexpr size_t kGithubRowLimit = 256;
constexpr double kMaxFilterTests = 5e7;

// Each leaf of a filter is compared by `==`, so an object or a list matches on the parts that the filter has.
bool leaves_match(const Json& filter, const Json* value) {
  if (!filter.is_structured()) return expressions::loosely_equal(value == nullptr ? Json() : *value, filter);
  size_t index = 0;
  for (auto item = filter.begin(); item != filter.end(); ++item, ++index) {
    const Json* part = nullptr;
    if (value != nullptr && filter.is_object()) part = expressions::find_member(*value, item.key());
    if (value != nullptr && filter.is_array() && value->is_array() && index < value->size()) part = &(*value)[index];
    if (!leaves_match(*item, part)) return false;
  }
  return true;
}

/// An entry of `include` or `exclude`.
struct MatrixEntry {
  Place place;
  Json filter = Json::object();
  Json extras = Json::object();
  std::vector<std::pair<size_t, std::vector<bool>>> accepted;  // for each axis it names, which values match
  bool matched = false;
  bool matched_excluded = false;

  bool matches(const std::vector<size_t>& position) const {
    return std::ranges::all_of(accepted, [&](const auto& axis) { return axis.second[position[axis.first]]; });
  }
};

class GithubMatrix {
 public:
  /// `node` is where `matrix` came from, and gives places as far as no expression replaced its parts.
  GithubMatrix(const Json& matrix, const Yaml& node, Reading& reading) : node_(node), reading_(reading) {
    if (!matrix.is_object()) refuse(node.place, "the matrix", matrix, "a map of axes");
    for (const auto& item : matrix.items()) {
      if (!item.value().is_array()) refuse(node_of(item.key()).place, quote(item.key()), item.value(), "a list");
      if (item.key() != "include" && item.key() != "exclude") add_axis(item.key(), item.value());
    }
    const Json include = matrix.value("include", Json::array());
    const Json exclude = matrix.value("exclude", Json::array());
    if (names_.empty() && include.empty())
      throw InputError(node.place, "the matrix needs an axis or an `include` entry");
    check_size(size_of(include) + size_of(exclude), include.size() + exclude.size());
    includes_ = read_entries("include", include);
    excludes_ = read_entries("exclude", exclude);
  }

  void add_rows() {
    if (!names_.empty()) {
      std::vector<size_t> position(sizes_.size());
      do add_product_row(position);
      while (next_position(position, sizes_));
    }
    for (const auto& entry : includes_) {
      if (!entry.matched) add_own_row(entry);
    }
    warn_of_idle_excludes();
  }

 private:
  [[noreturn]] static void refuse(const Place& place, std::string_view what, const Json& value,
                                  std::string_view wanted) {
    const std::string found =
        value.is_null() ? "empty (an expression may lack its `context`)" : quote(dump_json(value));
    throw InputError(place, fmt::format("{} is {}; GitHub needs {}", what, found, wanted));
  }

  const Yaml& node_of(std::string_view key) const {
    const Yaml* found = node_.find(key);
    return found == nullptr ? node_ : *found;
  }

  void add_axis(const std::string& name, const Json& values) {
    if (values.empty()) {
      throw InputError(node_of(name).place,
                       fmt::format("the axis {} has no values; add one, or remove it", quote(name)));
    }
    if (names_.size() == 1000) throw InputError(node_.place, "the matrix has more than 1000 axes; remove some");
    names_.push_back(name);
    values_.push_back(&values);
    sizes_.push_back(values.size());
  }

  void check_size(size_t entry_bytes, size_t entries) const {
    const double product = product_of(sizes_);
    if (product > kMaxRows) {
      throw InputError(
          node_.place,
          fmt::format("the axes multiply to {:.0f} rows, past the limit of {}; split the matrix", product, kMaxRows));
    }
    if (product * static_cast<double>(std::max(entries, entry_bytes / 100)) > kMaxFilterTests) {
      throw InputError(node_.place, "`include` and `exclude` are too long for this many rows; split the matrix");
    }
  }

  std::vector<MatrixEntry> read_entries(std::string_view key, const Json& list) const {
    const Yaml& node = node_of(key);
    std::vector<MatrixEntry> entries;
    for (const auto& item : list) {
      MatrixEntry entry{node.items.size() == list.size() ? node.items[entries.size()].place : node.place};
      if (!item.is_object() || item.empty()) {
        refuse(entry.place, fmt::format("an entry of `{}`", key), item, "a map with at least one value");
      }
      for (const auto& member : item.items()) read_member(member.key(), member.value(), entry);
      if (key == "exclude" && !entry.extras.empty()) {
        const std::string& name = entry.extras.begin().key();
        throw InputError(entry.place,
                         fmt::format("`exclude` names {}, which is no axis; {}", quote(name),
                                     names_.empty() ? "it never applies to `include`" : suggest(name, names_)));
      }
      entries.push_back(std::move(entry));
    }
    return entries;
  }

  void read_member(const std::string& name, const Json& value, MatrixEntry& entry) const {
    const auto axis =
        std::ranges::find_if(names_, [&](const auto& known) { return expressions::same_name(known, name); });
    append_member(axis == names_.end() ? entry.extras : entry.filter, name, value);
    if (axis == names_.end()) return;
    auto& [index, accepted] = entry.accepted.emplace_back(axis - names_.begin(), std::vector<bool>());
    for (const auto& candidate : *values_[index]) accepted.push_back(leaves_match(value, &candidate));
  }

  void add_product_row(const std::vector<size_t>& position) {
    bool excluded = false;
    for (auto& entry : excludes_) {
      if (!entry.matches(position)) continue;
      entry.matched = true;
      excluded = true;
    }
    Json row = Json::object();
    for (size_t i = 0; !excluded && i < names_.size(); ++i) append_member(row, names_[i], (*values_[i])[position[i]]);
    for (auto& entry : includes_) {
      if (!entry.matches(position)) continue;
      if (excluded) {
        entry.matched_excluded = true;
      } else {
        entry.matched = true;
        add_extras(entry.extras, row);
      }
    }
    if (!excluded) reading_.add({{}, std::move(row), node_.place});
  }

  static void add_extras(const Json& extras, Json& row) {
    for (const auto& extra : extras.items()) {
      auto earlier = row.begin();
      while (earlier != row.end() && !expressions::same_name(earlier.key(), extra.key())) ++earlier;
      (earlier == row.end() ? row[extra.key()] : *earlier) = extra.value();
    }
  }

  void add_own_row(const MatrixEntry& entry) {
    if (entry.matched_excluded && entry.filter.size() < names_.size()) {
      reading_.warn(entry.place,
                    "this `include` entry matches only excluded rows, so it becomes a row that lacks the other axes");
    }
    Json row = entry.filter;
    for (const auto& extra : entry.extras.items()) append_member(row, extra.key(), extra.value());
    reading_.add({{}, std::move(row), entry.place});
  }

  void warn_of_idle_excludes() {
    for (const auto& entry : excludes_) {
      if (entry.matched) continue;
      const bool has_list = std::ranges::any_of(entry.filter, &Json::is_array);
      reading_.warn(entry.place, fmt::format("this `exclude` entry removes nothing{}",
                                             has_list ? "; to GitHub a list does not mean \"any of\"" : ""));
    }
  }

  const Yaml& node_;
  Reading& reading_;
  std::vector<std::string> names_;
  std::vector<const Json*> values_;
  std::vector<size_t> sizes_;
  std::vector<MatrixEntry> includes_;
  std::vector<MatrixEntry> excludes_;
};

bool has_github_matrix(const Yaml& job) {
  const Yaml* strategy = job.find("strategy");
  return strategy != nullptr && (strategy->is_scalar() || strategy->find("matrix") != nullptr);
}

const Yaml& pick_github_job(const Yaml& workflow, const std::string& wanted) {
  const Yaml* jobs = workflow.find("jobs");
  if (jobs == nullptr) throw InputError(workflow.place, "the file has no `jobs`, so it is no GitHub workflow");
  std::vector<std::string> names;
  for (const auto& job : jobs->as_map("`jobs`")) {
    if (expressions::same_name(job.key, wanted)) return job.value;
    if (!wanted.empty() || has_github_matrix(job.value)) names.push_back(job.key);
  }
  if (names.empty()) throw InputError(jobs->place, "no job has a `strategy.matrix`");
  if (!wanted.empty())
    throw InputError(jobs->place, fmt::format("unknown job {}; {}", quote(wanted), suggest(wanted, names)));
  if (names.size() == 1) return *jobs->find(names[0]);
  throw InputError(jobs->place,
                   fmt::format("{} jobs have a matrix, so name the `job`; {}", names.size(), suggest("", names)));
}

// Keys at the wrong depth, which GitHub refuses, would otherwise change the rows in silence.
void check_github_strategy(const Yaml& job, bool is_fragment) {
  if (const Yaml* matrix = job.find("matrix"); matrix != nullptr && !is_fragment) {
    throw InputError(matrix->place, "GitHub needs `matrix` under `strategy`");
  }
  const Yaml* strategy = job.find("strategy");
  if (strategy == nullptr || strategy->is_scalar()) return;
  const std::vector<std::string> keys{"matrix", "fail-fast", "max-parallel"};
  for (const auto& entry : strategy->as_map("`strategy`")) {
    if (has(keys, entry.key) || entry.key.find("${{") != std::string::npos) continue;
    throw InputError(entry.place,
                     fmt::format("unknown key {} in `strategy`; {}", quote(entry.key),
                                 entry.value.is_list() ? "indent it under `matrix`" : suggest(entry.key, keys)));
  }
}

}  // namespace

void read_github(Reading& reading) {
  const Source& source = reading.source;
  if (source.paths.size() > 1) throw InputError(source.place, "the github dialect reads one workflow; name one file");
  const Yaml workflow = parse_yaml(reading.bytes(source.paths[0]), source.paths[0], {.merge_keys = false});
  const bool is_fragment =
      workflow.find("jobs") == nullptr && (has_github_matrix(workflow) || workflow.find("matrix") != nullptr);
  const Yaml& job = is_fragment ? workflow : pick_github_job(workflow, source.job);
  check_github_strategy(job, is_fragment);
  const Json context = github::context_of(workflow, source);

  const Yaml* strategy = job.find("strategy");
  const Yaml* node = (strategy == nullptr ? job : *strategy).find("matrix");
  if (strategy != nullptr && strategy->is_scalar()) {
    const Json value = github::evaluate(*strategy, context, reading);
    GithubMatrix(value.contains("matrix") ? value["matrix"] : Json(), *strategy, reading).add_rows();
  } else if (node != nullptr) {
    GithubMatrix(github::evaluate(*node, context, reading), *node, reading).add_rows();
  }

  const Place& place = node == nullptr ? job.place : node->place;
  if (reading.result.records.empty()) {
    reading.warn(place, node == nullptr
                            ? "the job has no matrix, so it runs once"
                            : "every row is excluded, for which GitHub's parser gives one job with no values");
    reading.add({{}, Json::object(), place});
  } else if (reading.result.records.size() > kGithubRowLimit) {
    reading.warn(place, fmt::format("GitHub refuses to run these {} rows; its limit is {}",
                                    reading.result.records.size(), kGithubRowLimit));
  }
}

}  // namespace weft::dialects
