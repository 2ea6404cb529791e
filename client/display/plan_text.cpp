#include "client/display/plan_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "common/text.hpp"

namespace weft::client {
namespace {

std::string planned_time(const Json& object, std::string_view key) {
  const double seconds = member_or(object, key, 0.0);
  return seconds > 0 ? format_duration(from_seconds(seconds)) : "";
}

/// Takes a plan's jobs and then its sessions one by one, since 100,000 of them are too many to hold as Json.
class SessionTable {
 public:
  void add_job(const Json& job) {
    const std::string time = planned_time(job, "estimate_seconds");
    std::vector<std::string> notes;
    if (!time.empty()) notes.push_back(job.at("estimate_source"));
    if (const int legs = member_or(job, "legs", 1); legs > 1) notes.push_back(counted(legs, "leg"));
    if (const int helpers = member_or(job, "helpers", 0); helpers > 0) notes.push_back(counted(helpers, "helper"));
    estimates_[job.at("name")] = {time, join(notes, "; ")};
    if (job.contains("reuse")) reuse_.add({job["name"].get<std::string>(), job["reuse"].get<std::string>()});
  }

  void add_session(const Json& session) {
    const bool fits = session.at("fits");
    const std::string cap = planned_time(session, "cap_seconds") + (fits ? "" : " (does not fit)");
    std::vector<Cell> head{std::to_string(++sessions_), session.at("pool").get<std::string>(),
                           planned_time(session, "estimate_seconds"), Cell(cap, fits ? Colour::dim : Colour::red)};
    const auto add_row = [&](const Cell& name, const std::string& time, const std::string& source) {
      head.insert(head.end(), {name, time, Cell(source, Colour::dim)});
      table_.add(std::exchange(head, {"", "", "", ""}));
    };
    if (const std::string setup = planned_time(session, "setup_seconds"); !setup.empty()) {
      add_row(Cell("(setup)", Colour::dim), setup, "history");
    }
    for (const Json& name : session.at("jobs")) {
      const auto& [time, source] = estimates_[name];
      add_row(name.get<std::string>(), time, source);
    }
  }

  const Table& table() const { return table_; }
  const Table& reuse() const { return reuse_; }
  size_t jobs() const { return estimates_.size(); }
  size_t sessions() const { return sessions_; }

 private:
  Table table_{{">SESSION", "POOL", ">LENGTH", "CAP", "JOB", ">TIME", "FROM"}};
  Table reuse_{{"JOB", "REUSE"}};
  std::unordered_map<std::string, std::pair<std::string, std::string>> estimates_;
  size_t sessions_ = 0;
};

std::string plan_totals(const Json& plan, size_t jobs) {
  const auto unknown = plan.at("jobs_without_estimate").get<size_t>();
  if (unknown == jobs) return jobs == 0 ? "" : "; no times yet, for want of `estimate` or history";
  const double minutes = plan.at("runner_minutes");
  std::string text = fmt::format(": about {}, {:.{}f} runner minutes", planned_time(plan, "expected_seconds"), minutes,
                                 minutes < 10 ? 1 : 0);
  if (const double price = plan.at("price"); price > 0) text += fmt::format(", price {:.2f}", price);
  return unknown == 0 ? text : fmt::format("{}, without {} of unknown length", text, counted(unknown, "job"));
}

}  // namespace

void show_plan(const Console& console, const std::string& document) {
  SessionTable sessions;
  std::string section;
  const Json plan = Json::parse(document, [&](int depth, Json::parse_event_t event, Json& value) {
    if (depth == 1 && event == Json::parse_event_t::key) section = value;
    if (depth != 2 || event != Json::parse_event_t::object_end) return section != "need_sets";
    if (section == "jobs") sessions.add_job(value);
    if (section == "sessions") sessions.add_session(value);
    return false;
  });
  for (const Json& warning : plan.at("warnings")) notice("warning: " + display_text(warning.get<std::string>()));
  for (const Table* table : {&sessions.table(), &sessions.reuse()}) {
    if (table->empty()) continue;
    console.table(*table);
    console.line("");
  }
  const std::string counts = counted(sessions.jobs(), "job") + " in " + counted(sessions.sessions(), "session");
  console.line(console.paint(counts, Colour::bold) + plan_totals(plan, sessions.jobs()));
}

void show_explanations(const Console& console, const std::vector<matrix::Explanation>& rows) {
  Table table({"ROW", "IS", "WHY", "WHERE", "SOURCE"});
  for (const matrix::Explanation& row : rows) {
    const std::string derived =
        row.derived_lines.empty() ? "" : fmt::format("; `derive` at line {}", fmt::join(row.derived_lines, ", "));
    table.add({row.name, row.planned ? Cell("planned", Colour::green) : Cell("left out", Colour::yellow),
               row.reason + derived, to_string(Place{row.place.file, row.place.line}), Cell(row.source, Colour::dim)});
  }
  if (!rows.empty()) {
    console.table(table);
    console.line("");
  }
  const size_t planned = std::ranges::count(rows, true, &matrix::Explanation::planned);
  console.line(fmt::format("{}: {} planned, {} left out", counted(rows.size(), "row"), planned, rows.size() - planned));
}

void show_plan_diff(const Console& console, const matrix::PlanDiff& diff) {
  for (const matrix::PlannedJob* job : diff.removed) console.line(console.paint("- " + job->name, Colour::red));
  for (const matrix::PlannedJob* job : diff.added) console.line(console.paint("+ " + job->name, Colour::green));
  for (const auto& [job, keys] : diff.changed) {
    console.line(console.paint("~ " + job->name, Colour::yellow) + "  " + join(keys, ", "));
  }
  console.line(fmt::format("{} added, {} removed, {} changed, {} unchanged", diff.added.size(), diff.removed.size(),
                           diff.changed.size(), diff.unchanged));
}

}  // namespace weft::client
