#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/text.hpp"
#include "matrix/planning/draft.hpp"
#include "matrix/planning/history.hpp"
#include "matrix/planning/legs.hpp"
#include "matrix/planning/pool_fit.hpp"
#include "matrix/planning/pools.hpp"

namespace weft::matrix {
namespace {

/// From the best to the worst. A job that outgrew a pool's memory or cap once may still fit it; --force takes
/// `too_small`.
enum class Fit { fits, tight, too_small, unable };

/// One job on one pool.
struct Offer {
  const PoolConfig* pool = nullptr;
  Measured times;
  Fit fit = Fit::fits;
  std::string objection;
  std::string way_out;
  std::string_view risk;  ///< for `tight`
  const Place* place = nullptr;
};

const Place& place_of(const Task& task, Objection::Key key) {
  using enum Objection::Key;
  switch (key) {
    case secrets: return task.secrets.front().place;
    case artifacts: return task.artifacts.front().place;
    case keep: return task.keep.front().place;
    case container: return task.image.place;
    case stall: return task.stall.place;
    case rescue: return task.rescue.front().place;
    case kill_after: return task.kill_after.place;
    case cache: return task.cache.place;
    case needs: return task.needs.front().place;
    case gpus: return task.gpus.place;
    case cpus: return task.cpus.place;
    case memory: return task.memory.place;
  }
  return task.place;
}

class PoolChooser {
 public:
  PoolChooser(Draft& draft, const Submission& submission, const PlanContext& context)
      : draft_(draft),
        submission_(submission),
        context_(context),
        pools_(context),
        history_(context.history ? context.history(draft.plan.name) : std::vector<PastJob>(), draft.plan.history_params,
                 draft.plan.jobs.size()) {
    for (const auto& set : draft.plan.need_sets) {
      set_has_artifacts_.push_back(
          std::ranges::any_of(set, [&](uint32_t job) { return !draft.plan.jobs[job].work->artifacts.empty(); }));
    }
  }

  void choose_all() {
    for (size_t job = 0; job < draft_.plan.jobs.size(); ++job) {
      if (!submission_.pool.empty()) replace_pools(draft_.plan.jobs[job]);
      choose(job);
    }
    if (misfits_ == 0) return;
    if (misfits_ > 1)
      refusal_ += fmt::format("\n  {} do not fit in all, such as {}.", counted(misfits_, "job"), join(others_, ", "));
    if (!submission_.force) throw InputError(refusal_place_, refusal_ + "\n  " + ways_out_);
    // A warning is one line.
    std::vector<std::string> lines;
    for (const std::string& line : split(refusal_, '\n')) lines.emplace_back(trim(line));
    draft_.plan.warnings.push_back(
        fmt::format("{}: planned by --force: {}", to_string(refusal_place_), join(lines, "; ")));
  }

 private:
  void replace_pools(PlannedJob& job) {
    auto& replaced = replaced_rules_[job.rules];
    if (!replaced) {
      JobRules rules = *job.rules;
      rules.pools = {submission_.pool};
      replaced = std::make_shared<const JobRules>(std::move(rules));
    }
    job.rules = replaced;
  }

  void choose(size_t index) {
    const PlannedJob& job = draft_.plan.jobs[index];
    const std::vector<std::string>& listed = job.rules->pools;
    if (!context_.pools) return take(index, listed.front(), times_on(job, listed.front()));
    draft_.allowance.spend_steps(8 * listed.size(), draft_.task_of(index).place);
    for (const std::string& name : listed) check_known(index, name);
    std::vector<Offer> offers;
    for (const std::string& name : listed) {
      offers.push_back(make_offer(index, *pools_.find(name)));
      if (offers.back().fit == Fit::fits) return take(index, name, std::move(offers.back().times));
    }
    // Pools are listed smallest first, so of equally bad ones the last has the best chance.
    Offer& best = *std::min_element(offers.rbegin(), offers.rend(), [](auto& a, auto& b) { return a.fit < b.fit; });
    if (best.fit == Fit::tight) {
      if (warned_tasks_.insert(job.task).second) {
        draft_.plan.warnings.push_back(fmt::format("{}: the job {} may {} on {}: {}", to_string(*best.place),
                                                   quote(job.name), best.risk, best.pool->name, best.objection));
      }
    } else {
      note_misfit(job, offers, best);
    }
    take(index, best.pool->name, std::move(best.times));
  }

  void take(size_t index, const std::string& pool, Measured times) {
    PlannedJob& job = draft_.plan.jobs[index];
    job.pool = pool;
    const PoolConfig* config = pools_.find(pool);
    const PoolConfig uncapped{.sessions = kMostSpread};
    const Course course =
        course_on(config != nullptr ? *config : uncapped, times.estimate, times.setup, job.work->spread);
    job.estimate = course.length;
    job.legs = static_cast<int>(std::min<int64_t>(course.legs, job.work->resume));
    job.helpers = course.helpers;
    // It needs its sessions to itself.
    if (job.legs > 1 || job.helpers > 0) job.share.clear();
    if (job.work->spread > 1 && config != nullptr && !config->abilities().starts_runners &&
        unspread_tasks_.insert(job.task).second) {
      draft_.plan.warnings.push_back(fmt::format("{}: weft cannot start runners on the pool {}, so {} gets no helpers",
                                                 to_string(draft_.task_of(index).spread.place), pool, quote(job.task)));
    }
    job.estimate_source = std::move(times.source);
    job.usual = times.usual / (course.helpers + 1);
    draft_.notes[index].setup = times.setup;
  }

  void check_known(size_t index, const std::string& name) const {
    if (pools_.find(name) != nullptr) return;
    std::vector<std::string> names;
    names.reserve(context_.pools->size());
    for (const PoolConfig& pool : *context_.pools) names.push_back(pool.name);
    if (!submission_.pool.empty())
      throw InputError(fmt::format("unknown pool {} in --pool; {}", quote(name), suggest(name, names)));
    const Task& task = draft_.task_of(index);
    const Place* place = task.pools.empty() ? &task.place : &task.pools.front().place;
    for (const Field& field : task.pools) {
      if (field.text.is_constant() && field.text.render(Json()) == name) place = &field.place;
    }
    throw InputError(*place, fmt::format("unknown pool {} for the job {}; {}", quote(name),
                                         quote(draft_.plan.jobs[index].name), suggest(name, names)));
  }

  Measured times_on(const PlannedJob& job, const std::string& pool) const {
    std::optional<Measured> measured = history_.find(job, pool);
    if (!measured) return {.estimate = job.estimate, .source = job.estimate > Duration(0) ? "estimate" : "none"};
    if (measured->cut_off && job.estimate > measured->estimate) return {.estimate = job.estimate, .source = "estimate"};
    if (job.work->setup.empty()) measured->setup = Duration(0);
    return std::move(*measured);
  }

  Offer make_offer(size_t index, const PoolConfig& pool) const {
    const PlannedJob& job = draft_.plan.jobs[index];
    Offer offer{&pool, times_on(job, pool.name)};
    const Task& task = draft_.task_of(index);
    const bool gets_files = std::ranges::any_of(job.needs, [&](uint32_t set) { return set_has_artifacts_[set]; });
    if (auto objection = objection_to(pool, job, gets_files)) {
      object(offer, objection->can_be_forced() ? Fit::too_small : Fit::unable, place_of(task, objection->key),
             std::move(objection->reason), std::move(objection->way_out));
    }
    check_time(task, *job.work, offer);
    check_memory(task, offer);
    return offer;
  }

  static void object(Offer& offer, Fit fit, const Place& place, std::string objection, std::string way_out) {
    if (fit <= offer.fit) return;
    offer.fit = fit;
    offer.place = &place;
    offer.objection = std::move(objection);
    offer.way_out = std::move(way_out);
  }

  static void check_time(const Task& task, const Work& work, Offer& offer) {
    const PoolConfig& pool = *offer.pool;
    const Measured& times = offer.times;
    const Course course = course_on(pool, times.estimate, times.setup, work.spread);
    if (course.legs <= work.resume) return;
    const std::string setup = times.setup > Duration(0) ? " plus " + format_duration(times.setup) + " of setup" : "";
    std::string objection = fmt::format("the job takes {}{} by its {}, and the cap of {} leaves {} after the margin",
                                        format_duration(times.estimate), setup, times.source,
                                        format_duration(*pool.cap), format_duration(*usable_time(pool)));
    if (work.resume > 1 || course.helpers > 0) {
      objection +=
          fmt::format(", for each of {} with {}", counted(work.resume, "leg"), counted(course.helpers, "helper"));
    }
    const std::string keys = keys_that_fit(pool, times.estimate, times.setup, work);
    // One attempt that hung until the cap must not stop every later run.
    if (times.cut_off) {
      if (offer.fit == Fit::fits) offer.risk = "meet the cap again";
      return object(offer, Fit::tight, task.estimate.place, objection + (keys.empty() ? "" : "; " + keys), "");
    }
    object(offer, Fit::too_small, task.estimate.place, objection,
           (keys.empty() ? "" : keys + ", ") +
               "split the task over another axis, or raise the pool's `cap` or lower its `margin` in weftd.yml");
  }

  static void check_memory(const Task& task, Offer& offer) {
    const PoolConfig& pool = *offer.pool;
    const Measured& times = offer.times;
    if (offer.fit == Fit::fits) offer.risk = "run out of memory";
    if (pool.runner.memory != 0 && times.peak_memory_bytes > pool.runner.memory) {
      object(offer, Fit::tight, task.memory.place,
             fmt::format("the job has used {}, and the runner has {}", format_size(times.peak_memory_bytes),
                         format_size(pool.runner.memory)),
             "");
    }
  }

  void note_misfit(const PlannedJob& job, const std::vector<Offer>& offers, const Offer& best) {
    constexpr size_t kOthersShown = 3;
    if (++misfits_ > 1 && others_.size() < kOthersShown) others_.push_back(job.name);
    if (misfits_ > 1 && best.fit != Fit::unable) return;
    refusal_place_ = *best.place;
    refusal_ = fmt::format("the job {} fits no pool", quote(job.name));
    for (const Offer& offer : offers) refusal_ += fmt::format("\n  {}: {}", offer.pool->name, offer.objection);
    if (best.fit == Fit::unable)
      throw InputError(refusal_place_, fmt::format("{}\n  To run it, {}.", refusal_, best.way_out));
    ways_out_ = fmt::format("To run it, list a larger pool, {}. --force runs it anyway.", best.way_out);
    if (best.times.source.starts_with("history") || best.times.source.starts_with("nearest")) {
      ways_out_ +=
          fmt::format("\n  History is kept under the spec's name, {}; if that is another project's, set `name`.",
                      quote(draft_.plan.name));
    }
  }

  Draft& draft_;
  const Submission& submission_;
  const PlanContext& context_;
  PoolTable pools_;
  History history_;
  std::vector<bool> set_has_artifacts_;
  std::map<std::shared_ptr<const JobRules>, std::shared_ptr<const JobRules>> replaced_rules_;
  std::set<std::string> warned_tasks_;
  std::set<std::string> unspread_tasks_;

  size_t misfits_ = 0;
  std::vector<std::string> others_;
  Place refusal_place_;
  std::string refusal_;
  std::string ways_out_;
};

}  // namespace

void choose_pools(Draft& draft, const Submission& submission, const PlanContext& context) {
  PoolChooser(draft, submission, context).choose_all();
}

}  // namespace weft::matrix
