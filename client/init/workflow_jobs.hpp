#pragma once

#include <map>
#include <string>
#include <vector>

#include "client/init/starter.hpp"

namespace weft::client::init {

/// One run of a job: a row of its matrix, for one row of each workflow that calls it.
struct WorkflowRow {
  Values values;
  Json context;  ///< with no `matrix` where only a run knows that
};

struct WorkflowJob {
  std::string key;  ///< in its file
  std::string file;
  const Yaml* workflow;
  const Yaml* node;
  std::vector<WorkflowRow> rows;
  /// By id, with the values on which the two must agree: those of the workflows that call both.
  std::map<std::string, std::vector<std::string>> needs;
  Values refusals;                ///< what cannot be carried over, and why
  bool has_plain_matrix = false;  ///< one that a spec's `from` can read
};

/// Works out which jobs a workflow runs, and follows its calls of the repository's other workflows.
class WorkflowJobs {
 public:
  WorkflowJobs(fs::path root, std::vector<std::string>& notes) : root_(std::move(root)), notes_(notes) {}

  /// Throws InputError.
  const Yaml& read(const std::string& file);
  /// Adds the jobs that the file runs, given that much of the `github` context. Throws InputError.
  void add(const std::string& file, const Json& github);

  /// In an order in which they can run. An id is the keys of the calling jobs and the job's own, joined by `/`,
  /// after the first file's path.
  std::vector<std::string> ids;
  std::map<std::string, WorkflowJob> jobs;

 private:
  /// One call of a workflow, with what its jobs inherit.
  struct Call {
    std::string id;
    WorkflowJob inherited;
    WorkflowRow row;
    int depth = 0;
  };
  /// What became of a job, for those that need it.
  struct Outcome {
    std::vector<std::string> ids;  ///< empty where it was skipped
    Json outputs = Json::object();
  };
  using Outcomes = std::map<std::string, Outcome>;

  std::vector<std::string> add_call(const std::string& file, const Call& call);
  Outcome add_job(WorkflowJob job, const Call& call, const Outcomes& earlier);
  std::vector<WorkflowRow> rows_of(WorkflowJob& job, const WorkflowRow& outer);
  std::vector<std::string> follow(const WorkflowJob& caller, const WorkflowRow& row, const std::string& id, int depth);
  void record(const std::string& id, WorkflowJob job);
  void note(std::string text);

  fs::path root_;
  std::vector<std::string>& notes_;
  std::map<std::string, Yaml> files_;
  size_t rows_ = 0;
};

/// The path of the repository's own workflow that the job calls, else "".
std::string called_workflow(const Yaml& job);

}  // namespace weft::client::init
