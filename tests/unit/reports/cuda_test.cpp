#include <catch2/catch.hpp>
#include <sstream>

#include "common/cuda/gpus.hpp"
#include "dashboards/reports/arch_advice.hpp"

using namespace weft;
using Catch::Contains;

namespace {

std::string understood(std::string_view list, std::optional<int> toolkit = {}) {
  return cuda::wrapper_list(cuda::parse_arch_list(list, toolkit).targets);
}

std::string runs(std::string_view list, int gpu) {
  return to_string(cuda::coverage(cuda::parse_arch_list(list).targets, gpu));
}

// One source: 10 s of host work, and for each front end 1 s of preprocessing, 9 s of cicc and 2 s for each cubin.
reports::ArchInput profiled(const std::map<int, std::string>& fronts) {
  Edge edge{
      .id = "1", .kind = EdgeKind::compile, .output = "k.o", .source = "k.cu", .cpu_seconds = 10, .bytes = 10'000};
  for (const auto& [number, products] : fronts) {
    cuda::FrontEnd front{{number}, 1, 9};
    *edge.cpu_seconds += 10;
    for (const auto& target : cuda::parse_arch_list(products).targets) {
      *edge.cpu_seconds += front.products[target] = target.code == cuda::Code::cubin ? 2 : 0;
      edge.fatbin_bytes += edge.device_code[target] = target.code == cuda::Code::cubin ? 1000 : 300;
    }
    edge.front_ends.push_back(front);
  }
  edge.seconds = *edge.cpu_seconds;
  return {{.edges = {edge}}};
}

const std::map<int, std::string> kFive = {
    {75, "sm_75"}, {80, "sm_80"}, {86, "sm_86"}, {90, "sm_90"}, {120, "sm_120:compute_120"}};

}  // namespace

TEST_CASE("every spelling of an architecture list is read") {
  CHECK(understood("80-real;86-virtual;90") == "sm_80:compute_86:sm_90:compute_90");
  CHECK(understood("8.0 9.0a;12.0+PTX") == "sm_80:sm_90a:sm_120:compute_120");
  CHECK(understood("80, 90, 120+PTX") == "sm_80:sm_90:sm_120:compute_120");
  CHECK(understood("Ampere") == "sm_80:sm_86:compute_86");
  CHECK(understood("sm_52:compute_70:lto_90a") == "sm_52:compute_70:lto_90a");
  CHECK(understood("-gencode arch=compute_80,code=[sm_80,sm_86] -gencode=arch=compute_90,code=\"compute_90\"") ==
        "sm_80:sm_86:compute_90");
  CHECK(understood("-arch=sm_90a") == "compute_90:sm_90a:compute_90a");
  CHECK(understood("-arch=compute_80 -code=sm_86") == "sm_86");
  CHECK(understood("all-major", 1300) == "sm_75:sm_80:sm_90:sm_100:sm_110:sm_120:compute_120");
}

TEST_CASE("a list survives being written and read again") {
  const auto list = cuda::parse_arch_list(
      "-gencode arch=compute_80,code=[sm_80,sm_86] -gencode arch=compute_90,code=[sm_90,compute_90]");
  for (const auto& text : {cuda::cmake_list(list.targets), cuda::torch_list(list.targets), cuda::gencode_list(list),
                           cuda::wrapper_list(list.targets)}) {
    CHECK(cuda::parse_arch_list(text).targets == list.targets);
  }
  CHECK(cuda::parse_arch_list(cuda::gencode_list(list)).made_from == list.made_from);
}

TEST_CASE("a wrong list says what to write") {
  CHECK_THROWS_WITH(understood("85"), Contains("there is no architecture 85") && Contains("86"));
  CHECK_THROWS_WITH(understood("80a"), Contains("write 80"));
  CHECK_THROWS_WITH(understood("volta-real"), Contains("write it as 86"));
  CHECK_THROWS_WITH(understood(" ; "), Contains("names no architecture"));
  CHECK_THROWS_WITH(understood("all"), Contains("--cuda"));
  CHECK_THROWS_WITH(understood("70", 1300), Contains("CUDA 13.0 removed sm_70"));
  CHECK_THROWS_WITH(understood("100f", 1208), Contains("needs CUDA 12.9"));
  CHECK_THROWS_WITH(understood("-gencode arch=compute_90,code=sm_80"), Contains("cannot be made from"));
}

TEST_CASE("coverage follows the compatibility rules") {
  CHECK(runs("sm_80", 89) == "native");
  CHECK(runs("sm_86", 80) == "none");
  CHECK(runs("sm_80", 90) == "none");
  CHECK(runs("sm_80", 87) == "none");
  CHECK(runs("compute_80", 120) == "jit");
  CHECK(runs("sm_90a:compute_90a", 100) == "none");
  CHECK(runs("sm_100a", 103) == "none");
  CHECK(runs("sm_100f", 103) == "native");
  CHECK(runs("compute_100f", 120) == "none");
  CHECK(runs("lto_90", 90) == "none");
}

TEST_CASE("a shared front end is saved only with its last cubin") {
  const auto input = profiled({{80, "sm_80:sm_86:sm_89"}, {90, "sm_90"}});
  const auto predicted = [&](const char* keep) {
    return reports::advise_arch(input, {keep})["cpu_seconds"]["predicted"];
  };
  CHECK(predicted("80,86,89,90") == 38);
  CHECK(predicted("80,90") == 34);
  CHECK(predicted("86,90") == 34);
  CHECK(predicted("90") == 22);
}

TEST_CASE("a trim is told in GPUs") {
  const Json advice = reports::advise_arch(profiled(kFive), {"80,120"});
  CHECK(advice["bytes"] == Json{{"now", 10'000}, {"predicted", 7000}});
  CHECK(advice["architectures"][0]["capabilities_lost"] == Json::array({"7.5"}));
  CHECK(advice["gpus_lost"] == Json::array({"sm_75 (7.5): T4, RTX 20, GTX 16", "sm_90 (9.0): H100, H200, GH200"}));
  CHECK(advice["list"]["cmake"] == "80-real;120");

  const Json moved = reports::advise_arch(profiled(kFive), {"8.0+PTX"});
  CHECK(moved["gpus_lost"].size() == 1);
  CHECK(moved["gpus_jit"].size() == 3);
  CHECK(moved["bytes"]["predicted"] == 6000);
  CHECK_THROWS_WITH(reports::advise_arch(profiled(kFive), {"100"}), Contains("the build has no sm_100"));
}

TEST_CASE("a fit keeps most GPUs, honours what is required, and offers a split") {
  const auto fit = [](const char* cap, std::optional<std::string> require = {}) {
    return reports::advise_arch(profiled(kFive), {{}, cap, std::move(require)})["fit"];
  };
  CHECK(fit("70s")["list"]["cmake"] == "75-real;80-real;86-real;90-real;120");
  CHECK(fit("70s")["split"].empty());
  CHECK(fit("40s")["list"]["cmake"] == "80-real;120");
  CHECK(fit("40s", "H100")["list"]["cmake"] == "80-real;90");
  CHECK(fit("40s", "T4,H100,RTX 5090")["fits"] == false);
  const Json split = fit("40s")["split"];
  REQUIRE(split.size() == 3);
  CHECK(split[1]["list"]["cmake"] == "80-real;86-real");
  CHECK(fit("20s")["split"].empty());
  CHECK_THROWS_WITH(fit("40s", "V100"), Contains("no code for it"));
}

TEST_CASE("a cut-off build is projected from its plan") {
  auto input = profiled(kFive);
  input.costs.edges.push_back(
      {.id = "2", .kind = EdgeKind::compile, .output = "l.o", .source = "l.cu", .finished = false});
  CHECK(reports::advise_arch(input, {})["seen"]["fraction"].is_null());
  input.costs.plan = {4, 4};
  const Json advice = reports::advise_arch(input, {"80"});
  CHECK(advice["seen"]["fraction"] == 0.25);
  CHECK(advice["projected"]["cpu_seconds"] == Json{{"now", 280}, {"predicted", 88}});
  CHECK(advice["projected"]["seconds"]["now"] == 140);  // two ran at once
}

TEST_CASE("PTX of an older generation counts as working only on request, and is warned of") {
  const auto input = profiled({{75, "sm_75:compute_75"}, {80, "sm_80:compute_80"}, {90, "sm_90:compute_90"}});
  CHECK(reports::advise_arch(input, {.fit = "25s"})["list"]["cmake"] == "80");
  const Json trusting = reports::advise_arch(input, {.fit = "25s", .trust_ptx = true});
  CHECK(trusting["list"]["cmake"] == "75");
  CHECK_THAT(trusting["warnings"][0].get<std::string>(), Contains("9.0 (H100)") && Contains("an older generation"));
  CHECK(reports::advise_arch(input, {})["warnings"].empty());
  CHECK(reports::advise_arch(input, {.fit = "25s", .require = "B200"})["list"]["cmake"] == "90");
}

TEST_CASE("code that traps never counts as working, and what it lacks is named") {
  auto input = profiled({{75, "sm_75:compute_75"}, {80, "sm_80"}, {89, "sm_89"}});
  auto& fronts = input.costs.edges[0].front_ends;
  const auto read = [](const char* text) {
    std::istringstream ptx(text);
    return cuda::count_instructions(ptx);
  };
  fronts[0].instructions = read("brkpt;\n@%p1 trap;\n.entry trap_door(");
  fronts[1].instructions = read("{mma.sync.aligned.m16n8k8 {%f1}, {%r1};}");
  fronts[2].instructions = read("mma.sync.aligned.m16n8k8; ldmatrix.sync.aligned");
  CHECK(reports::advise_arch(input, {.fit = "25s", .trust_ptx = true})["list"]["cmake"] == "80");
  const auto warnings = [&](const char* keep) { return dump_json(reports::advise_arch(input, {keep})["warnings"]); };
  CHECK_THAT(warnings("75"), Contains("8.0 (A100), 8.6 (A10) would run code that may crash: in k.cu, compute_75 has 2 "
                                      "more traps than compute_80 and lacks its mma.sync"));
  CHECK_THAT(warnings("80"),
             Contains("8.9 (L4) would run code that may be slower: in k.cu, compute_80 lacks the ldmatrix"));
  CHECK_THAT(warnings("75,80,89"), Contains("compute_75 has 2 more traps"));
}
