#include "daemon/store/fingerprints.hpp"

#include "daemon/store/history.hpp"

namespace weft::daemon {

void save_fingerprint(Database& database, int64_t series, Time passed_at, const std::string& fingerprint) {
  constexpr size_t kLongestFingerprint = 16 << 10;
  if (fingerprint.empty() || fingerprint.size() > kLongestFingerprint) return;
  database.run(
      "INSERT INTO fingerprints VALUES (?1, ?2, ?3) "
      "ON CONFLICT DO UPDATE SET passed_at = ?2, fingerprint = ?3 WHERE passed_at <= ?2",
      series, passed_at, fingerprint);
}

std::string passed_fingerprint(Database& database, JobId job) {
  return database
      .query(
          "SELECT f.fingerprint FROM jobs j JOIN runs r ON r.id = j.run "
          "JOIN series s ON (s.repository, s.spec, s.task, s.matrix) = (r.repository, r.name, j.task, j.matrix) "
          "JOIN fingerprints f ON f.series = s.id WHERE j.id = ? "
          "ORDER BY json_remove(s.params, '$.' || json_quote(?)) = json(r.history_params) DESC, f.passed_at DESC LIMIT "
          "1",
          job, std::string(kWarmSeriesParam))
      .first([](const Rows& row) { return row.text("fingerprint"); })
      .value_or("");
}

}  // namespace weft::daemon
