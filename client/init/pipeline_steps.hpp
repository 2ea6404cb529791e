#pragma once

#include <vector>

#include "client/init/steps.hpp"

namespace weft::client::init {

/// An Azure job with what it stands in.
struct NestedJob {
  const Yaml& pipeline;
  const Yaml* stage;  ///< null in a pipeline with no stages
  const Yaml& job;

  /// From the outermost to the job.
  std::vector<const Yaml*> owners() const;
};

/// The system that the job's pool has in that leg.
System system_of(const NestedJob& job, const Values& leg);

/// The job's settings and steps, for these of its legs. They are all for Windows, or none is.
CarriedTask carry_pipeline_job(const std::string& name, const NestedJob& job, const std::vector<Values>& legs);

}  // namespace weft::client::init
