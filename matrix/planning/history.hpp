#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "matrix/plan.hpp"

namespace weft::matrix {

struct Measured {
  Duration estimate{0};
  Duration usual{0};  ///< 0 unless it is the job's own
  Duration setup{0};
  int64_t peak_memory_bytes = 0;  ///< 0 unless the same values were measured
  std::string source;
  bool cut_off = false;  ///< the estimate is from an attempt that the cap ended
};

/// Estimates from past attempts: the job's own on this pool with these parameters, else the nearest job's.
class History {
 public:
  /// `job_count` is how many jobs will be asked for; the more, the fewer past jobs each is compared with.
  History(std::vector<PastJob> past, const Values& params, size_t job_count);
  std::optional<Measured> find(const PlannedJob& job, const std::string& pool) const;

 private:
  /// One number for each name with its value, sorted.
  using Features = std::vector<size_t>;
  struct Entry {
    PastJob job;
    Features features;
    size_t other_params = 0;
    Duration high{0};
  };
  using Entries = std::vector<const Entry*>;

  std::optional<Measured> find_clean(const PlannedJob& job, const std::string& pool) const;
  const Entry* nearest(const Entries& entries, const Features& features, const std::string& pool) const;

  std::vector<Entry> entries_;
  std::unordered_map<std::string, Entries> by_values_;
  std::unordered_map<std::string, Entries> by_task_;
  std::unordered_map<std::string, std::vector<PastJob>> cut_offs_;  // with these parameters, by values
  size_t most_compared_;
};

}  // namespace weft::matrix
