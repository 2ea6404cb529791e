#include "runners/cache/build_tools.hpp"

#include <fmt/format.h>

#include <map>

#include "common/crypto.hpp"
#include "common/text.hpp"
#include "runners/launcher/stand_ins.hpp"

namespace weft::cache {
namespace {

using launcher::shell_quoted;

constexpr const char* kRecipeFolder = "weft-recipes";
constexpr const char* kTorchScript = "torch-nvcc";

// It finds the toolkit as PyTorch does.
constexpr std::string_view kTorchNvcc = R"sh(#!/bin/sh
home=${{CUDA_HOME:-$CUDA_PATH}}
if [ -n "$home" ]; then nvcc=$home/bin/nvcc; else nvcc=$(command -v nvcc) || nvcc=/usr/local/cuda/bin/nvcc; fi
exec {weft} launch "$nvcc" "$@"
)sh";

// rattler-build runs `bash conda_build.sh`, which activates the environments unless that has been done.
constexpr std::string_view kRecipeBash = R"sh(#!{bash}
script=${{*: -1}}
if [[ $script != */conda_build.sh || -n $CONDA_BUILD || ! -f ${{script%/*}}/build_env.sh ]]; then exec {bash} "$@"; fi
export WEFT_HOOKS=${{0%/*/*}}
exec {bash} "${{@:1:$#-1}}" -c 'set -e; source "${{0%/*}}/build_env.sh"; source "$WEFT_HOOKS/recipe.sh"; source "$0"' "$script"
)sh";

constexpr std::string_view kRecipeSetup = R"sh(PATH=${{PATH//"$WEFT_HOOKS/{recipes}:"/}}
{exports}
export PYTORCH_NVCC=$WEFT_HOOKS/{torch}
# pip builds in a temporary folder, whose way to the compilers and headers must be the same each time.
export TMPDIR=${{BUILD_PREFIX%/*}}/tmp
weft_folder=${{BUILD_PREFIX%/*}}/{stand_ins}
mkdir -p "$weft_folder" "$TMPDIR"
for weft_program in "$BUILD_PREFIX"/bin/{{,*-}}{{cc,c++,gcc,g++,clang,clang++}}; do
  [[ -x $weft_program ]] || continue
  weft_name=${{weft_program##*/}}
  printf '#!/bin/sh\n# %s\nexec %q launch %q "$@"\n' "$weft_program" {weft} "$weft_program" > "$weft_folder/$weft_name"
  chmod +x "$weft_folder/$weft_name"
  if [[ ${{CC-}} == "$weft_program" ]]; then CC=$weft_name; fi
  if [[ ${{CXX-}} == "$weft_program" ]]; then CXX=$weft_name; fi
done
PATH=$weft_folder:$PATH
unset WEFT_HOOKS weft_folder weft_program weft_name
)sh";

Values cmake_launchers(const fs::path& weft) {
  Values variables;
  for (const char* kind : {"C_COMPILER", "CXX_COMPILER", "CUDA_COMPILER", "C_LINKER", "CXX_LINKER", "CUDA_LINKER"})
    variables.emplace_back(fmt::format("CMAKE_{}_LAUNCHER", kind), weft.string() + ";launch");
  return variables;
}

// Meson and many projects use a ccache that they find, and that one would not know the store.
std::map<std::string, fs::path> programs_to_stand_in_for(const std::string& path_list) {
  std::map<std::string, fs::path> programs;
  for (const auto& folder : split(path_list, ':')) {
    std::error_code error;
    if (!fs::path(folder).is_absolute()) continue;
    for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator(); entry.increment(error)) {
      const std::string name = entry->path().filename().string();
      const bool wanted =
          launcher::is_c_compiler_name(name) || launcher::is_one_of(name, {"nvcc", "ccache", "rattler-build"});
      if (!wanted || programs.contains(name)) continue;
      if (const auto program = launcher::find_real_program(name, path_list)) programs[name] = *program;
    }
  }
  return programs;
}

std::map<std::string, std::string> scripts_for(const fs::path& weft, const std::map<std::string, fs::path>& programs,
                                               const std::string& path_list) {
  const std::string quoted = shell_quoted(weft.string());
  std::map<std::string, std::string> scripts;
  for (const auto& [name, program] : programs)
    scripts[fmt::format("{}/{}", launcher::kStandInFolder, name)] = launcher::stand_in_script(weft, program);
  scripts[kTorchScript] = fmt::format(kTorchNvcc, fmt::arg("weft", quoted));
  const auto bash = launcher::find_real_program("bash", "/bin:" + path_list);
  if (!bash) return scripts;
  std::string exports = "export";
  for (const auto& [name, value] : cmake_launchers(weft)) exports += fmt::format(" {}={}", name, shell_quoted(value));
  scripts[fmt::format("{}/bash", kRecipeFolder)] = fmt::format(kRecipeBash, fmt::arg("bash", bash->string()));
  scripts["recipe.sh"] = fmt::format(kRecipeSetup, fmt::arg("recipes", kRecipeFolder), fmt::arg("exports", exports),
                                     fmt::arg("weft", quoted), fmt::arg("torch", kTorchScript),
                                     fmt::arg("stand_ins", launcher::kStandInFolder));
  return scripts;
}

// Build scripts take the folder above nvcc's for the toolkit.
void mirror_toolkit(const fs::path& nvcc, const fs::path& folder) {
  const fs::path toolkit = nvcc.parent_path().parent_path();
  for (const char* name : {"bin", "include", "lib", "lib64", "nvvm", "targets", "extras", "version.json"}) {
    std::error_code there_already;
    if (fs::exists(toolkit / name)) fs::create_symlink(toolkit / name, folder / name, there_already);
  }
}

// Jobs with the same programs share a folder, and each mends what it finds changed.
fs::path write_scripts(const fs::path& parent, const std::map<std::string, std::string>& scripts) {
  Sha256 digest;
  for (const auto& [name, text] : scripts) digest.add(name + '\0' + text + '\0');
  fs::path folder = parent / digest.hex().substr(0, 12);
  for (const auto& [name, text] : scripts) {
    const fs::path file = folder / name;
    if (fs::exists(file) && read_file(file) == text) continue;
    fs::create_directories(file.parent_path());
    const fs::path draft = folder / ("draft-" + random_hex(8));
    write_file(draft, text);
    fs::permissions(draft, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                    fs::perm_options::add);
    fs::rename(draft, file);
  }
  return folder;
}

fs::path lasting_folder() {
  const fs::path cache = environment("XDG_CACHE_HOME").value_or("");
  const fs::path home = environment("HOME").value_or("");
  if (!cache.is_absolute() && !home.is_absolute()) throw InputError("there is no home folder");
  return (cache.is_absolute() ? cache : home / ".cache") / "weft" / "hooks";
}

}  // namespace

const std::string* last_value(const Values& variables, std::string_view name) {
  const std::string* found = nullptr;
  for (const auto& [key, value] : variables) {
    if (key == name) found = &value;
  }
  return found;
}

Hooks install_hooks(const fs::path& weft, const Values& job_variables, const fs::path& spare_folder) {
  const std::string* path = last_value(job_variables, "PATH");
  const std::string path_list = path == nullptr ? "/usr/bin:/bin" : *path;
  const auto programs = programs_to_stand_in_for(path_list);
  const auto scripts = scripts_for(weft, programs, path_list);
  fs::path folder;
  try {
    folder = write_scripts(lasting_folder(), scripts);
  } catch (const std::exception&) {
    folder = write_scripts(spare_folder, scripts);
  }
  if (programs.contains("nvcc")) mirror_toolkit(programs.at("nvcc"), folder);

  Hooks hooks{cmake_launchers(weft), folder / kRecipeFolder};
  hooks.variables.emplace_back("PYTORCH_NVCC", (folder / kTorchScript).string());
  std::erase_if(hooks.variables, [&](const auto& one) { return find_value(job_variables, one.first) != nullptr; });
  hooks.variables.emplace_back("PATH", (folder / launcher::kStandInFolder).string() + ":" + path_list);
  return hooks;
}

}  // namespace weft::cache
