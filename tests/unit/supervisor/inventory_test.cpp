#include "runners/supervisor/inventory.hpp"

#include <catch2/catch.hpp>

#include "common/text.hpp"
#include "runners/supervisor/diagnosis/lines.hpp"

namespace weft::supervisor {
namespace {

std::string listed_in(const std::string& log, size_t piece) {
  Inventory inventory;
  LineJoiner lines;
  const LineJoiner::Sink sink = [&](std::string_view block, int64_t) { inventory.feed(block); };
  for (size_t at = 0; at < log.size(); at += piece) lines.feed(std::string_view(log).substr(at, piece), 0, sink);
  lines.finish(sink);
  std::vector<std::string> items;
  for (const Json& item : inventory.items()) {
    if (item[1] != "runner image") items.push_back(join(item.get<std::vector<std::string>>(), " "));
  }
  return join(items, "; ");
}

// However it is cut, ended, coloured and stamped, and whatever comes before it.
void check_list(const std::string& log, const std::string& expected) {
  std::string dressed(100'000, '\n');
  for (const std::string& line : split(log, '\n'))
    dressed += "2026-01-31T12:00:00.1234567Z \x1b[32m" + line + "\x1b[0m\r\n";
  CHECK(listed_in(log, 1) == expected);
  CHECK(listed_in(log, 1 << 20) == expected);
  CHECK(listed_in(dressed, 4096) == expected);
}

}  // namespace

TEST_CASE("conda's lists are read") {
  check_list(R"(The following packages will be downloaded:
    zlib-1.3.2                 |       h25fd6f3_3          94 KB  conda-forge
The following NEW packages will be INSTALLED:

  _openmp_mutex      conda-forge/linux-64::_openmp_mutex-4.5-20_gnu 
  conda-package-han~ conda-forge/noarch::conda-package-handling-2.2.0-pyh38be061_0 
The following packages will be REMOVED:
  six-1.16.0-pyh6c4a22f_0
The following packages will be UPDATED:
  zlib                                    1.2.13-h4ab18f5_6 --> 1.3.2-h25fd6f3_3 
  openssl    pkgs/main::openssl-3.0.1-h5eee18b_0 --> conda-forge::openssl-3.3.0-h4ab18f5_3 )",
             "conda _openmp_mutex 4.5 20_gnu; conda conda-package-handling 2.2.0 pyh38be061_0; "
             "conda zlib 1.3.2 h25fd6f3_3; conda openssl 3.3.0 h4ab18f5_3");
  check_list(R"(The following NEW packages will be INSTALLED:
    ld_impl_linux-64: 2.39-hcc3a1bd_1            conda-forge
    x264:             1!164.3095-h166bdaf_2)",
             "conda ld_impl_linux-64 2.39 hcc3a1bd_1; conda x264 1!164.3095 h166bdaf_2");
  check_list(R"(# packages in environment at /opt/conda:
# Name                    Version                   Build  Channel
backports.functools_lru_cache 1.6.4              pyhd8ed1ab_0
blas                      1.0                         mkl    conda-forge
test_solver               0.25                     passed)",
             "conda backports.functools_lru_cache 1.6.4 pyhd8ed1ab_0; conda blas 1.0 mkl");
}

TEST_CASE("mamba's and rattler-build's tables are read") {
  check_list(R"(  Package    Version  Build       Channel           Size
  Downgrade:
  - libzlib    1.3.2  h25fd6f3_3  mine     Cached
  + libzlib   1.2.13  h4ab18f5_6  mine       62kB
  Total download: 154kB)",
             "conda libzlib 1.2.13 h4ab18f5_6");
  check_list(R"( │ │ │ Package       ┆ Version ┆ Build      ┆ Channel     ┆       Size │
 │ │ │ make          ┆ 4.4.1   ┆ h1114479_4 ┆ mine        ┆ 540.40 KiB │
 │ │ libzlib          ┆ >=1.3.2,<2.0a0 (RE of [host: zlib]) │
 │ │ │ make          ┆ make ┆ 4.4.1   ┆ h1114479_4 ┆ mine        ┆ 540.40 KiB │)",
             "conda make 4.4.1 h1114479_4");
}

TEST_CASE("pip's, uv's and apt's lists are read") {
  check_list(R"(Requirement already satisfied: other>=0.1 in ./v/lib/python3.11/site-packages (from Demo_Lib) (0.3)
      Successfully uninstalled Demo_Lib-1.0
Successfully installed Demo_Lib-2.0rc1 torch-2.4.0+cu124)",
             "pip other 0.3; pip demo-lib 2.0rc1; pip torch 2.4.0+cu124");
  check_list("Installed 1 package in 3ms\n - demo-lib==2.0rc1\n + demo-lib==1.0 (from file:///x)", "pip demo-lib 1.0");
  check_list(
      "Setting up libstdc++6:amd64 (12.2.0-14+deb12u1) ...\nSetting up git (1:2.39.5-0) ...\nSetting up tests (x)",
      "apt libstdc++6 12.2.0-14+deb12u1; apt git 1:2.39.5-0");
}

TEST_CASE("compilers and images are read") {
  check_list(R"(-- The CXX compiler identification is GNU 12.2.0
C++ compiler for the host machine: ccache c++ (clang 19.1.7 "Debian clang version 19.1.7")
Digest: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
Status: Downloaded newer image for images.example/anvil:alma9)",
             "compiler CXX compiler GNU 12.2.0; compiler C++ compiler clang 19.1.7; "
             "image images.example/anvil:alma9 sha256:0123456789ab");
}

TEST_CASE("an inventory has a limit") {
  Inventory inventory;
  for (int number = 0; number < 4000; ++number) inventory.feed("Setting up p" + std::to_string(number) + " (1) ...\n");
  CHECK(inventory.items().size() >= 3000);
  CHECK(inventory.items().size() <= 3001);
}

}  // namespace weft::supervisor
