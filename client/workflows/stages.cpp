#include "client/workflows/stages.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "matrix/planning/provider_matrix.hpp"

namespace weft::client::workflows {
namespace {

/// When a job runs: how many rounds of rows come before it, and in which session.
using Turn = std::pair<size_t, size_t>;

std::set<Turn> turns_needed(const matrix::Plan& plan, uint32_t job, const std::vector<Turn>& turns,
                            std::map<uint32_t, std::set<Turn>>& of_sets) {
  std::set<Turn> needed;
  for (const uint32_t set : plan.jobs[job].needs) {
    const auto [known, is_new] = of_sets.try_emplace(set);
    if (is_new) {
      for (const uint32_t need : plan.need_sets[set]) known->second.insert(turns[need]);
    }
    needed.insert(known->second.begin(), known->second.end());
  }
  return needed;
}

}  // namespace

std::vector<Stage> stages_of(const matrix::Plan& plan) {
  std::vector<Turn> turns(plan.jobs.size());
  for (size_t session = 0; session < plan.sessions.size(); ++session) {
    for (const uint32_t job : plan.sessions[session].jobs) turns[job].second = session;
  }
  std::map<Turn, Row> rows;
  std::map<Turn, std::set<Turn>> needs;
  std::map<uint32_t, std::set<Turn>> of_sets;
  for (const uint32_t job : matrix::needs_first(plan)) {
    auto& [round, session] = turns[job];
    std::set<Turn> needed = turns_needed(plan, job, turns, of_sets);
    for (const Turn& need : needed) round = std::max(round, need.second == session ? need.first : need.first + 1);
    needed.erase(turns[job]);
    needs[turns[job]].merge(needed);
    rows[turns[job]].jobs.push_back(job);
  }

  std::vector<Stage> stages;
  std::optional<size_t> last_round;
  size_t numbered = 0;
  for (auto& [turn, row] : rows) {
    row.number = numbered++;
    for (const Turn& need : needs[turn]) row.needs.insert(rows.at(need).number);
    if (last_round != turn.first || stages.back().size() == matrix::kRowsPerPart) stages.emplace_back();
    last_round = turn.first;
    stages.back().push_back(row);
  }
  return stages;
}

}  // namespace weft::client::workflows
