#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "common/cuda/gpus.hpp"
#include "common/cuda/targets.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace weft::cuda {
namespace {

constexpr size_t kLongestList = 16 << 10;
/// From this generation on NVIDIA still adds architectures. An unknown number below it is a slip.
constexpr int kFirstOpenArch = 100;

// What each name means in TORCH_CUDA_ARCH_LIST.
const std::map<std::string, std::string_view> kTorchNames = {
    {"kepler", "3.5+ptx"}, {"maxwell", "5.0;5.2+ptx"}, {"pascal", "6.0;6.1+ptx"},
    {"volta", "7.0+ptx"},  {"turing", "7.5+ptx"},      {"ampere", "8.0;8.6+ptx"},
    {"ada", "8.9+ptx"},    {"hopper", "9.0+ptx"},      {"blackwell", "10.0;10.3;12.0;12.1+ptx"}};

bool take_suffix(std::string_view& word, std::string_view suffix) {
  if (!word.ends_with(suffix)) return false;
  word.remove_suffix(suffix.size());
  return true;
}

// Every spelling separates its words with some of these, and none gives them another meaning.
std::vector<std::string> list_words(std::string_view text) {
  std::string spaced = lower(text);
  std::ranges::replace_if(
      spaced, [](char c) { return std::string_view(",;:=[]\"'\\\t\r\n").find(c) != std::string_view::npos; }, ' ');
  auto words = split(spaced, ' ');
  std::erase(words, "");
  return words;
}

class ListReader {
 public:
  ListReader(std::optional<int> toolkit, const Targets& also) : toolkit_(toolkit), also_(also) { list_.bare = true; }

  ArchList read(std::string_view text) {
    const auto words = list_words(text);
    pytorch_ = std::ranges::any_of(words, [](const std::string& word) { return word.ends_with("+ptx"); });
    const bool has_code = std::ranges::count(words, "-code") + std::ranges::count(words, "--gpu-code") > 0;
    for (size_t i = 0; i < words.size(); ++i) {
      const std::string& word = words[i];
      if (word == "-gencode" || word == "--generate-code" || word == "code" || word == "-code" ||
          word == "--gpu-code") {
        continue;
      }
      if (word != "arch" && word != "-arch" && word != "--gpu-architecture") {
        add_word(word);
      } else if (++i == words.size()) {
        throw InputError(fmt::format("{} ends before its architecture; write arch=compute_80,code=sm_80", quote(text)));
      } else if (word == "arch" || has_code) {
        front_ = named_target(words[i]).arch;
      } else {
        add_shorthand(words[i]);
      }
    }
    if (list_.targets.empty())
      throw InputError("the list names no architecture; write it as 80-real;90 or 8.0;9.0+PTX");
    return list_;
  }

 private:
  [[noreturn]] static void refuse(std::string_view word) {
    throw InputError(
        fmt::format("{} is no CUDA architecture; write it as 86, 86-real, 8.6, 8.6+PTX or sm_86", quote(word)));
  }

  static Target named_target(std::string_view word) {
    const auto target = parse_target(word);
    if (!target) refuse(word);
    return *target;
  }

  void add_word(const std::string& word) {
    if (word == "all" || word == "all-major") return add_all(word);
    if (word == "native") throw InputError("'native' depends on the machine that builds; name the architectures");
    if (const auto target = parse_target(word)) {
      list_.bare = false;
      list_.names_code = true;
      return add_named(*target);
    }
    std::string_view rest = word;
    const bool with_ptx = take_suffix(rest, "+ptx");
    if (const auto name = kTorchNames.find(std::string(rest)); name != kTorchNames.end()) {
      for (const auto& part : list_words(name->second)) add_word(part);
      return;
    }
    const bool real = take_suffix(rest, "-real");
    const bool only_ptx = !real && take_suffix(rest, "-virtual");
    const auto arch = parse_arch(rest);
    if (!arch) refuse(word);
    if (with_ptx || real || only_ptx) list_.bare = false;
    if (!only_ptx) add({*arch, Code::cubin});
    // CMake's 80 includes PTX; PyTorch's 8.0 does not, and nor does the 80 of "80,90+PTX".
    if (with_ptx || only_ptx || (!real && !pytorch_ && rest.find('.') == std::string_view::npos))
      add({*arch, Code::ptx});
  }

  void add_named(const Target& target) {
    add(target);
    if (!front_ || target.code != Code::cubin || *front_ == target.arch) return;
    if (front_->number > target.arch.number) {
      throw InputError(fmt::format("{} cannot be made from the newer compute_{}; write arch=compute_{}",
                                   to_string(target), to_string(*front_), to_string(target.arch)));
    }
    list_.made_from[target.arch] = *front_;
  }

  // -arch=sm_90a alone gives that cubin, its PTX, and plain PTX for later GPUs.
  void add_shorthand(const std::string& word) {
    if (!parse_target(word)) return add_word(word);
    const Target target = named_target(word);
    list_.bare = false;
    add(target);
    if (target.code != Code::cubin) return;
    add({target.arch, Code::ptx});
    add({{target.arch.number}, Code::ptx});
  }

  void add_all(const std::string& word) {
    if (!toolkit_)
      throw InputError(fmt::format("'{}' depends on the toolkit; name the architectures, or give --cuda", word));
    list_.bare = false;
    int newest_major = 0;
    for (const Gpu& gpu : known_gpus()) {
      if (!toolkit_objection({gpu.number}, *toolkit_).empty()) continue;
      if (word == "all" || gpu.number % 10 == 0 || newest_major == 0) add({{gpu.number}, Code::cubin});
      if (gpu.number % 10 == 0 || newest_major == 0) newest_major = gpu.number;
    }
    add({{newest_major}, Code::ptx});
  }

  void add(const Target& target) {
    const Arch arch = target.arch;
    const bool seen = std::ranges::any_of(also_, [&](const Target& other) { return other.arch == arch; });
    if (!seen && arch.number < kFirstOpenArch && find_gpu(arch.number) == nullptr) {
      std::vector<std::string> numbers;
      for (const Gpu& gpu : known_gpus()) numbers.push_back(std::to_string(gpu.number));
      throw InputError(
          fmt::format("there is no architecture {}; use one of: {}", to_string(arch), join(numbers, ", ")));
    }
    if ((arch.suffix == 'a' && arch.number < 90) || (arch.suffix == 'f' && arch.number < 100)) {
      throw InputError(fmt::format("there is no architecture {}; write {}", to_string(arch), arch.number));
    }
    if (const std::string objection = toolkit_ ? toolkit_objection(arch, *toolkit_) : ""; !objection.empty()) {
      throw InputError(objection + "; take it out of the list, or use another toolkit");
    }
    list_.targets.insert(target);
  }

  std::optional<int> toolkit_;
  const Targets& also_;
  std::optional<Arch> front_;
  bool pytorch_ = false;
  ArchList list_;
};

}  // namespace

ArchList parse_arch_list(std::string_view text, std::optional<int> toolkit, const Targets& also) {
  if (text.size() > kLongestList) throw InputError("an architecture list may have at most 16 KiB");
  return ListReader(toolkit, also).read(text);
}

}  // namespace weft::cuda
