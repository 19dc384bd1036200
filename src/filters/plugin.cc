#include "filters/plugin.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "filters/plugin_filter.h"
#include "filters/registry.h"

namespace lb {
namespace {

namespace fs = std::filesystem;

constexpr std::array kPeers = {kBoostPeer, kParquetPeer};
constexpr uint32_t kKeyKinds = LINEBENCH_INTEGER_KEYS | LINEBENCH_HASHED_KEYS | LINEBENCH_BYTE_KEYS;

std::string_view TextOrEmpty(const char* text) { return text == nullptr ? "" : text; }

bool IsRegistered(std::string_view name) { return std::ranges::count(Designs(), name, &Design::name) != 0; }

const linebench_plugin_info& OpenPlugin(const std::string& file) {
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  // A plug-in that needs a newer libstdc++ than the one loaded here, as conda-forge's Parquet does, can
  // have its own in a separate namespace. Those are few and hidden from profilers, so they come second.
  if (library == nullptr) library = dlmopen(LM_ID_NEWLM, file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    std::string_view cause = dlerror();
    if (cause.starts_with(file + ": ")) cause.remove_prefix(file.size() + 2);
    throw BadInput(std::string(cause));
  }
  const auto* info = static_cast<const linebench_plugin_info*>(dlsym(library, "linebench_plugin"));
  if (info == nullptr) throw BadInput("it does not define the symbol 'linebench_plugin'");
  if (info->version != LINEBENCH_PLUGIN_VERSION) {
    throw BadInput(fmt::format("it has interface version {} and this linebench has {}; rebuild it",
                               info->version, LINEBENCH_PLUGIN_VERSION));
  }
  if (info->designs == nullptr || info->design_count == 0) throw BadInput("it lists no designs");
  return *info;
}

Isa PluginIsa(const linebench_plugin_info& info) {
  const std::string_view name = TextOrEmpty(info.isa);
  const size_t index = std::ranges::find(kIsaNames, name) - kIsaNames.begin();
  if (index == kIsaNames.size()) {
    throw BadInput(fmt::format("its instruction set '{}' is unknown; use LINEBENCH_ISA", name));
  }
  if (!IsSupported(static_cast<Isa>(index))) {
    throw BadInput(fmt::format("it was compiled for {}, which this CPU lacks; rebuild it here", name));
  }
  return static_cast<Isa>(index);
}

void CheckPluginDesign(const linebench_design& design, std::span<const linebench_design> earlier) {
  const std::string_view name = TextOrEmpty(design.name);
  const auto allowed = [](unsigned char c) { return std::isalnum(c) || c == '-' || c == '_' || c == '.'; };
  if (name.empty() || !std::ranges::all_of(name, allowed)) {
    throw BadInput(
        fmt::format("design {} needs a name of letters, digits, '-', '_' and '.'", earlier.size() + 1));
  }
  const auto same_name = [&](const linebench_design& other) { return other.name == name; };
  if (IsRegistered(name) || std::ranges::any_of(earlier, same_name)) {
    throw BadInput(fmt::format("there is already a filter named '{}'", name));
  }
  if (design.create == nullptr) throw BadInput(fmt::format("{} has no `create`", name));
  if ((design.flags & kKeyKinds) == 0) throw BadInput(fmt::format("{}'s flags name no kind of key", name));
}

Design AdaptPluginDesign(const linebench_design& design, Isa isa) {
  return {
      .name = design.name,
      .summary = std::string(TextOrEmpty(design.summary)),
      .parameters = design.max_k == 0 ? std::vector<Parameter>() : std::vector{KParameter(design.max_k)},
      .build =
          [&design, isa](const Settings& settings, const BuildRequest& request) {
            const int k = design.max_k == 0 ? 0 : ChosenK(settings).value_or(0);
            return BuildPluginFilter(design, isa, k, request);
          },
      // A filter that can do either gets the same hashes as the others.
      .takes_bytes = (design.flags & (LINEBENCH_BYTE_KEYS | LINEBENCH_HASHED_KEYS)) == LINEBENCH_BYTE_KEYS,
      .thread_safe = (design.flags & LINEBENCH_THREAD_SAFE) != 0,
      .own_isa = true,
  };
}

PluginDesigns RegisterPlugin(const linebench_plugin_info& info) {
  const Isa isa = PluginIsa(info);
  const std::span designs(info.designs, info.design_count);
  for (size_t i = 0; i < designs.size(); ++i) CheckPluginDesign(designs[i], designs.first(i));
  PluginDesigns added;
  for (const linebench_design& design : designs) added.push_back(&AddDesign(AdaptPluginDesign(design, isa)));
  return added;
}

std::vector<fs::path> PeerFolders() {
  if (const char* folder = std::getenv("LINEBENCH_PEERS")) return {folder};
  std::error_code ignored;
  const fs::path beside = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  if (beside.empty()) return {};
  return {beside / "peers", beside.parent_path() / "peers"};
}

std::string PeerNotBuilt(std::string_view peer) {
  return fmt::format("the {} peer is not built; {}", peer, kHowToGetPeers);
}

}  // namespace

PluginDesigns LoadPlugin(const std::string& path) {
  static std::map<std::string, PluginDesigns> loaded;
  try {
    // Given a bare name, dlopen would search the system's libraries.
    std::error_code missing;
    const std::string file = fs::canonical(path, missing);
    if (missing) throw BadInput(missing.message());
    if (!loaded.contains(file)) loaded.emplace(file, RegisterPlugin(OpenPlugin(file)));
    return loaded.at(file);
  } catch (const BadInput& error) {
    throw BadInput(fmt::format("plug-in {}: {}", path, error.what()));
  }
}

PluginDesigns LoadPeer(std::string_view peer) {
  for (const fs::path& folder : PeerFolders()) {
    const fs::path file = folder / fmt::format("{}.so", peer);
    if (std::error_code ignored; fs::exists(file, ignored)) return LoadPlugin(file);
  }
  return {};
}

std::vector<std::string> LoadPeers() {
  std::vector<std::string> absent;
  for (const std::string_view peer : kPeers) {
    try {
      if (LoadPeer(peer).empty()) absent.push_back(PeerNotBuilt(peer));
    } catch (const BadInput& error) {
      absent.emplace_back(error.what());
    }
  }
  return absent;
}

void LoadPeerFor(std::string_view filter) {
  const std::string_view name = filter.substr(0, filter.find(':'));
  const std::string_view peer = name.substr(0, name.find('-'));
  if (IsRegistered(name) || std::ranges::count(kPeers, peer) == 0) return;
  if (LoadPeer(peer).empty()) throw BadInput(PeerNotBuilt(peer));
}

}  // namespace lb
