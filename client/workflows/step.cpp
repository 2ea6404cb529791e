#include "client/workflows/step.hpp"

#include <fmt/format.h>

#include "common/crypto.hpp"
#include "common/platform_name.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "runners/supervisor/program.hpp"

namespace weft::client::workflows {
namespace {

constexpr const char* kInputsFile = "inputs.json";

Ticket ticket_from_inputs(const Step& step) {
  Ticket ticket{.spec = step.input("spec"), .pool = step.input("pool"), .commit = step.input("commit")};
  for (const std::string& line : split(decode_text_file(step.input("params")), '\n')) {
    if (!trim(line).empty()) ticket.params.push_back(line);
  }
  return ticket;
}

}  // namespace

std::string key_of(std::string_view text) { return sha256_hex(text).substr(0, 12); }

std::string Ticket::text() const {
  Json object{{"spec", spec}, {"params", params}, {"pool", pool}, {"commit", commit}};
  if (!jobs.empty()) object.update(Json{{"row", row}, {"jobs", jobs}, {"needs", or_null(needs)}, {"store", store}});
  return dump_json(object);
}

Ticket Ticket::from_text(const std::string& text) try {
  const Json object = Json::parse(text);
  Ticket ticket{object.at("spec"), object.at("params"), object.at("pool"), object.at("commit")};
  if (!object.contains("jobs")) return ticket;
  object.at("row").get_to(ticket.row);
  object.at("jobs").get_to(ticket.jobs);
  object.at("store").get_to(ticket.store);
  if (!object.at("needs").is_null()) ticket.needs = object.at("needs").get<std::vector<size_t>>();
  return ticket;
} catch (const Json::exception&) {
  throw InputError(
      fmt::format("the input run is {}, which no plan without a daemon gave; a daemon's run needs the "
                  "input url too",
                  quote(text)));
}

Arguments Ticket::arguments() const {
  Arguments arguments{.given = {{"SPEC", {spec}}}};
  if (!params.empty()) arguments.given["param"] = params;
  if (!pool.empty()) arguments.given["pool"] = {pool};
  return arguments;
}

Step Step::begin(const fs::path& folder) {
  constexpr std::string_view kPrefix = "INPUT_";
  Json inputs = Json::object();
  for (const auto& [name, value] : supervisor::own_environment()) {
    // Azure leaves the macro of a variable that is not defined as it is.
    const bool is_unset = (name == "INPUT_RUN" || name == "INPUT_NEEDS") && value.starts_with("$(");
    if (name.starts_with(kPrefix) && name != "INPUT_TOKEN" && !is_unset)
      inputs[lower(name.substr(kPrefix.size()))] = value;
  }
  Step step(folder, std::move(inputs));
  step.check();
  for (const fs::path& part : {step.store(), step.history(), step.downloaded(), step.to_upload()}) {
    fs::remove_all(part);
    fs::create_directories(part);
  }
  write_file(step.file(kInputsFile), dump_json(step.inputs_), true);
  return step;
}

Step Step::resume(const fs::path& folder) { return {folder, parse_json(read_file(folder / kInputsFile), kInputsFile)}; }

void Step::check() const {
  const std::vector<std::string> commands{"exec", "plan", "agent", "gate"};
  if (std::ranges::count(commands, command()) == 0)
    throw InputError(fmt::format("the input command is {}; {}", quote(command()), suggest(command(), commands)));
  if (command() == "exec" && trim(input("exec")).empty()) throw InputError("the input exec is empty; give the script");
  if (command() == "agent" && ticket().value_or(Ticket()).jobs.empty())
    throw InputError("the command agent needs the input run, from a row of the plan's matrix");
  if (!input("cache").empty() && input("cache") != "true" && input("cache") != "false")
    throw InputError(fmt::format("the input cache is {}; write true or false", quote(input("cache"))));
  if (!input("until").empty()) parse_duration(input("until"), {"the input until"});
  if (number("leg") > 0 && !keeps_compiles() && command() == "exec")
    throw InputError("a leg goes on from the compiles of the one before, so it needs Linux and the input cache");
}

std::string Step::input(const std::string& name) const { return member_or<std::string>(inputs_, name, ""); }

int64_t Step::number(const std::string& name) const {
  if (input(name).empty()) return 0;
  const auto number = parse_integer(input(name));
  if (number && *number >= 1) return *number;
  throw InputError(fmt::format("the input {} is {}; give a whole number from 1", name, quote(input(name))));
}

std::optional<Ticket> Step::ticket() const {
  if (command() == "plan") return ticket_from_inputs(*this);
  if (command() == "exec" || input("run").empty()) return std::nullopt;
  return Ticket::from_text(input("run"));
}

Values Step::matrix() const {
  const Json row = input("matrix").empty() ? Json() : parse_json(input("matrix"), "the input matrix");
  if (!row.is_null() && !row.is_object())
    throw InputError("the input matrix must be a JSON object of the row's values");
  Values values;
  // A value may be a map or a list.
  const Json flat = row.empty() ? Json::object() : row.flatten();
  for (const auto& [pointer, value] : flat.items()) {
    std::string axis = pointer.substr(1);
    std::ranges::replace(axis, '/', '_');
    if (!value.is_null()) values.emplace_back(axis, value.is_string() ? value.get<std::string>() : dump_json(value));
  }
  return values;
}

std::string Step::run_key() const {
  const auto run = ticket();
  return "weft-" + (run ? key_of(dump_json(Json::array({run->spec, run->params}))) : "exec");
}

std::string Step::row_key() const {
  if (const auto run = ticket()) return std::to_string(run->row);
  return key_of(dump_json(Json::array({input("task"), values_to_json(matrix())})));
}

bool Step::keeps_compiles() const {
  const bool compiles = command() == "exec" || (command() == "agent" && !ticket()->store.empty());
  return compiles && input("cache") != "false" && platform_name().starts_with("linux");
}

}  // namespace weft::client::workflows
