#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "client/ci_environment.hpp"
#include "client/display/console.hpp"
#include "client/results/history.hpp"
#include "client/results/reported_run.hpp"
#include "client/results/results.hpp"
#include "client/workflows/provider.hpp"
#include "client/workflows/recap.hpp"
#include "client/workflows/receipts.hpp"
#include "client/workflows/step.hpp"
#include "common/text.hpp"
#include "dashboards/report_page/members.hpp"
#include "dashboards/report_page/report_page.hpp"

namespace weft::client::workflows {
namespace {

results::Expected expected_of_plan(const Ticket& ticket) {
  if (!fs::exists(ticket.spec))
    throw InputError(fmt::format("the gate reads {}; check the repository out before this step", quote(ticket.spec)));
  Arguments arguments = ticket.arguments();
  if (!ticket.commit.empty()) arguments.given["commit"] = {ticket.commit};
  return results::expected_from(arguments, ticket.spec);
}

results::Expected expected_of_exec(const Step& step, const std::vector<Receipt>& receipts) {
  if (step.input("needs").empty() && step.input("expect").empty()) {
    throw InputError(
        "the gate cannot tell what should have run; give it the input run of a plan that passed, or after exec the "
        "input needs or expect");
  }
  const int64_t count = step.input("expect").empty() ? jobs_to_expect(receipts) : step.number("expect");
  Arguments arguments{.given = {{"expect", {std::to_string(std::max<int64_t>(count, 1))}}}};
  if (!step.input("commit").empty()) arguments.given["commit"] = {step.input("commit")};
  return results::expected_from(arguments, std::nullopt);
}

/// The provider's verdicts cover the steps that weft did not run. A skipped job counts too, unless something else
/// tells whether it had work: a plan, or the receipts of legs.
std::vector<std::string> providers_objections(const Step& step, bool may_skip) {
  if (step.input("needs").empty()) return {};
  const Json needs = parse_json(step.input("needs"), "the input needs");
  if (!needs.is_object() || needs.empty())
    throw InputError("the input needs names no job; give the gate's job its `needs`, and this input their JSON");
  std::vector<std::string> objections;
  for (const auto& [job, outcome] : needs.items()) {
    const std::string result = lower(report_page::text_of(outcome, "result"));
    const bool passed = result == "success" || result.starts_with("succeeded");
    if (!passed && !(may_skip && result == "skipped"))
      objections.push_back(fmt::format("the workflow's job `{}` ended as {}", job, result));
  }
  return objections;
}

bool is_run_of_base_branch(const Step& step) {
  static const std::set<std::string> events{"push",         "schedule",  "workflow_dispatch",
                                            "individualci", "batchedci", "manual"};
  return events.contains(lower(first_set({"GITHUB_EVENT_NAME", "BUILD_REASON"}))) &&
         first_set({"GITHUB_REF", "BUILD_SOURCEBRANCH"}) == "refs/heads/" + step.input("base");
}

// History that cannot be written changes no verdict.
void write_history(const Step& step, const Json& run) try {
  notice(results::add_to_history(step.history(), run));
  set_variable("save", "history");
} catch (const std::exception& error) {
  notice("warning: the history was not written: " + display_text(error.what()));
}

}  // namespace

int perform_gate(const Step& step) {
  const auto ticket = step.ticket();
  const std::vector<Receipt> receipts = read_receipts(step.downloaded());
  const Json found =
      results::read_run(step.downloaded(), ticket ? expected_of_plan(*ticket) : expected_of_exec(step, receipts));

  Json run = results::against_history(found, step.history());
  results::follow_gate(run);
  const bool has_legs = std::ranges::any_of(receipts, [](const Receipt& receipt) { return receipt.leg > 0; });
  // A failed job accounts for its row, so the provider's word is news only where none failed.
  for (const std::string& objection : providers_objections(step, ticket || has_legs)) {
    if (found.at("gate").at("jobs").empty()) results::object_to(run, objection);
  }
  write_bytes(stdout, add_to_summary(report_page::render(run)));

  if (is_run_of_base_branch(step) && !receipts.empty()) write_history(step, found);
  const bool passed = found.at("gate").at("passed") == true && report_page::has_passed(run);
  const std::string reason = report_page::text_of(run, "reason");
  const std::string detail = display_text(reason.empty() ? found.at("gate").at("detail").get<std::string>() : reason);
  write_bytes(stdout, recap(run));
  if (!reason.empty()) write_bytes(stdout, annotation(Level::error, "The gate fails", detail));
  Console().line(fmt::format("The gate {}: {}", passed ? "passes" : "fails", detail));
  return passed ? kExitPassed : kExitFailed;
}

}  // namespace weft::client::workflows
