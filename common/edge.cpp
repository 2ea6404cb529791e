#include "common/edge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <initializer_list>

#include "common/decimal.hpp"
#include "common/text.hpp"

namespace weft {
namespace {

bool has_extension(std::string_view path, std::initializer_list<std::string_view> extensions) {
  const size_t dot = path.rfind('.');
  return dot != std::string_view::npos && std::ranges::count(extensions, lower(path.substr(dot + 1))) > 0;
}

// Bounded, so that no sum of measurements can overflow.
double checked_amount(const Json& value, double most) {
  const double amount = value.get<double>();
  if (!(amount >= 0 && amount <= most)) throw InputError(fmt::format("{} is no possible measurement", amount));
  return amount;
}

double checked_seconds(const Json& value) { return checked_amount(value, 1e8); }
int64_t checked_count(const Json& value) { return static_cast<int64_t>(checked_amount(value, 1e13)); }

cuda::Target checked_target(const std::string& name) {
  const auto target = cuda::parse_target(name);
  if (!target) throw InputError(fmt::format("{} is no CUDA target", quote(name)));
  return *target;
}

void read_profile(const Json& object, Edge& edge) {
  for (const auto& item : member_or(object, "front_ends", Json::array())) {
    cuda::FrontEnd front{checked_target(item.at("arch").get<std::string>()).arch,
                         checked_seconds(item.at("preprocess")), checked_seconds(item.at("cicc"))};
    for (const auto& [name, seconds] : item.at("products").items()) {
      front.products[checked_target(name)] = checked_seconds(seconds);
    }
    const Json instructions = member_or(item, "instructions", Json::object());
    for (const auto& [name, count] : instructions.items()) front.instructions[name] = checked_count(count);
    edge.front_ends.push_back(std::move(front));
  }
  if (!object.contains("device_code")) return;
  for (const auto& [name, bytes] : object["device_code"].items())
    edge.device_code[checked_target(name)] = checked_count(bytes);
  edge.fatbin_bytes = checked_count(object.at("fatbin_bytes"));
}

}  // namespace

std::string Edge::path() const {
  return (std::filesystem::path(directory) / output).lexically_normal().generic_string();
}

std::string to_string(EdgeKind kind) {
  if (kind == EdgeKind::compile) return "compile";
  return kind == EdgeKind::link ? "link" : "other";
}

bool is_source_file(std::string_view path) {
  return has_extension(
      path, {"c", "cc", "cpp", "cxx", "c++", "cppm", "ixx", "cu", "hip", "m", "mm", "s", "f", "f90", "i", "ii"});
}

bool is_object_file(std::string_view path) { return has_extension(path, {"o", "obj", "lo", "gch", "pch"}); }

Json edge_to_json(const Edge& edge) {
  Json object = {{"id", edge.id},
                 {"kind", to_string(edge.kind)},
                 {"directory", edge.directory},
                 {"output", edge.output},
                 {"source", edge.source},
                 {"started_ms", edge.started_at.time_since_epoch().count()}};
  if (!edge.finished) return object;
  object["seconds"] = rounded(edge.seconds);
  object["exit_code"] = edge.exit_code;
  if (edge.cpu_seconds) object["cpu_seconds"] = rounded(*edge.cpu_seconds);
  if (edge.link_cpu_seconds) object["link_cpu_seconds"] = rounded(*edge.link_cpu_seconds);
  if (edge.peak_memory_bytes) object["peak_memory_bytes"] = *edge.peak_memory_bytes;
  if (edge.bytes) object["bytes"] = *edge.bytes;
  if (!edge.cache.empty()) object["cache"] = edge.cache;
  if (!edge.miss_reason.empty()) object["miss_reason"] = edge.miss_reason;
  if (!edge.miss_detail.empty()) object["miss_detail"] = edge.miss_detail;
  if (edge.lto) object["lto"] = true;
  for (const auto& front : edge.front_ends) {
    Json products = Json::object();
    for (const auto& [target, seconds] : front.products) products[to_string(target)] = rounded(seconds);
    object["front_ends"].push_back({{"arch", "compute_" + to_string(front.arch)},
                                    {"preprocess", rounded(front.preprocess_seconds)},
                                    {"cicc", rounded(front.cicc_seconds)},
                                    {"products", products},
                                    {"instructions", front.instructions}});
  }
  for (const auto& [target, bytes] : edge.device_code) object["device_code"][to_string(target)] = bytes;
  if (!edge.device_code.empty()) object["fatbin_bytes"] = edge.fatbin_bytes;
  return object;
}

Edge edge_from_json(const Json& object) try {
  Edge edge;
  edge.id = object.at("id").get<std::string>();
  const auto kind = object.at("kind").get<std::string>();
  edge.kind = EdgeKind::other;
  if (kind == "compile") edge.kind = EdgeKind::compile;
  if (kind == "link") edge.kind = EdgeKind::link;
  edge.directory = member_or<std::string>(object, "directory", "");
  edge.output = object.at("output").get<std::string>();
  edge.source = member_or<std::string>(object, "source", "");
  edge.started_at = Time(Duration(checked_count(object.at("started_ms"))));
  edge.finished = object.contains("seconds");
  if (!edge.finished) return edge;
  edge.seconds = checked_seconds(object["seconds"]);
  edge.exit_code = member_or(object, "exit_code", 0);
  if (object.contains("cpu_seconds")) edge.cpu_seconds = checked_seconds(object["cpu_seconds"]);
  if (object.contains("link_cpu_seconds")) edge.link_cpu_seconds = checked_seconds(object["link_cpu_seconds"]);
  if (object.contains("peak_memory_bytes")) edge.peak_memory_bytes = checked_count(object["peak_memory_bytes"]);
  if (object.contains("bytes")) edge.bytes = checked_count(object["bytes"]);
  edge.cache = member_or<std::string>(object, "cache", "");
  edge.miss_reason = member_or<std::string>(object, "miss_reason", "");
  edge.miss_detail = member_or<std::string>(object, "miss_detail", "");
  edge.lto = member_or(object, "lto", false);
  read_profile(object, edge);
  return edge;
} catch (const Json::exception&) {
  throw InputError("a field of the record is missing or has the wrong type");
}

}  // namespace weft
