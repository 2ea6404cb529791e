#include "daemon/api/views/shares.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "matrix/planning/provider_matrix.hpp"

namespace weft::daemon {
namespace {

using matrix::kRowsPerPart;
using matrix::ProviderRow;

std::vector<ProviderRow> external_shares(const Config& config, const Run& run) {
  std::map<uint32_t, ProviderRow> shares;
  for (const Job& job : run.jobs) {
    const PoolConfig* pool = config.find_pool(job.pool);
    if (pool == nullptr || pool->abilities().starts_runners) continue;
    shares.try_emplace(job.lane, ProviderRow{job.lane, job.pool, {}}).first->second.jobs.push_back(&job);
  }
  std::vector<ProviderRow> rows;
  rows.reserve(shares.size());
  for (auto& [share, row] : shares) rows.push_back(std::move(row));
  return rows;
}

std::span<const ProviderRow> github_part(std::span<const ProviderRow> rows, int64_t part) {
  if (part == 0 && rows.size() > kRowsPerPart) {
    throw InputError(
        fmt::format("the run has {} shares, and GitHub takes {} in a matrix; ask for part=1 to part={}, one "
                    "for each matrix job",
                    rows.size(), kRowsPerPart, (rows.size() + kRowsPerPart - 1) / kRowsPerPart));
  }
  const size_t start = std::min(rows.size(), static_cast<size_t>(std::max<int64_t>(part - 1, 0)) * kRowsPerPart);
  return rows.subspan(start, std::min(kRowsPerPart, rows.size() - start));
}

}  // namespace

Json shares_view(const Config& config, const Run& run, const std::string& format, int64_t part) {
  const RunId id = run.id;
  const std::vector<ProviderRow> rows = external_shares(config, run);
  if (format == "github") return matrix::provider_matrix(github_part(rows, part), format, id);
  if (format != "json") return matrix::provider_matrix(rows, format, id);
  Json shares = Json::array();
  for (const ProviderRow& row : rows) shares.push_back(matrix::provider_row(row, id));
  return {{"run", id}, {"shares", shares}};
}

}  // namespace weft::daemon
