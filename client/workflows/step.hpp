#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/command.hpp"
#include "common/files.hpp"

/// One use of the action, or of the Azure template, with no daemon. Only a provider's own steps reach its cache and its
/// artifacts, so weft is called twice: `prepare` tells them what to fetch and keep, and `perform` works in between.
namespace weft::client::workflows {

/// What a plan hands to its rows and its gate as their input `run`, so that they cannot differ from it.
struct Ticket {
  std::string spec;
  std::vector<std::string> params;
  std::string pool;
  std::string commit;

  // The rest is a row's.
  size_t row = 0;
  std::string jobs;
  std::optional<std::vector<size_t>> needs;  ///< rows; absent where they are too many to name
  std::string store;                         ///< the first task with `cache`, if there is one

  std::string text() const;
  static Ticket from_text(const std::string& text);
  /// For the commands that read a spec.
  Arguments arguments() const;
};

class Step {
 public:
  /// Takes the inputs from the variables INPUT_NAME, and keeps them in the folder, which it empties. Throws InputError.
  static Step begin(const fs::path& folder);
  static Step resume(const fs::path& folder);

  /// As action.yml names it, in lower case; empty where it is not set.
  std::string input(const std::string& name) const;
  /// exec, plan, agent or gate.
  std::string command() const { return input("exec").empty() ? input("command") : "exec"; }
  /// A whole number from 1, or 0 where it is not set.
  int64_t number(const std::string& name) const;
  /// Absent for exec, and for the gate after it.
  std::optional<Ticket> ticket() const;
  /// The values of an exec step's row.
  Values matrix() const;

  /// How the names of the artifacts of this step's run start.
  std::string run_key() const;
  /// Tells a row of exec or agent from the others, and is the same in all its legs.
  std::string row_key() const;
  bool keeps_compiles() const;

  fs::path file(const char* name) const { return folder_ / name; }
  fs::path store() const { return folder_ / "store"; }
  fs::path history() const { return folder_ / "history"; }
  fs::path downloaded() const { return folder_ / "in"; }
  fs::path to_upload() const { return folder_ / "out"; }

 private:
  Step(const fs::path& folder, Json inputs) : folder_(fs::absolute(folder)), inputs_(std::move(inputs)) {}
  void check() const;

  fs::path folder_;
  Json inputs_;
};

/// A text as a short word that any key or name may hold.
std::string key_of(std::string_view text);

void prepare(const Step& step);

/// Each gives the exit code.
int perform_plan(const Step& step);
int perform_row(const Step& step);
int perform_gate(const Step& step);

}  // namespace weft::client::workflows
