#include "plugins/load.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>
#include <sstream>
#include <thread>

#include "filters/registry.h"
#include "plugins/fault.h"
#include "plugins/plugin_filter.h"

namespace lb {
namespace {

namespace fs = std::filesystem;

// Those that tools/peers builds.
constexpr std::array<std::string_view, 4> kPeers = {kBoostPeer, kParquetPeer, "arrow", "rocksdb"};
constexpr uint32_t kKeyKinds = LINEBENCH_INTEGER_KEYS | LINEBENCH_HASHED_KEYS | LINEBENCH_BYTE_KEYS;

std::string_view TextOrEmpty(const char* text) { return text == nullptr ? "" : text; }

bool IsRegistered(std::string_view name) { return std::ranges::count(Designs(), name, &Design::name) != 0; }

bool IsPlainName(std::string_view name) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) || c == '-' || c == '_' || c == '.'; };
  return !name.empty() && std::ranges::all_of(name, allowed);
}

// Opens the file in the dynamic linker's namespace of that name, which has a C library of its own.
void* OpenApart(const std::string& file, const std::string& name) {
  static std::map<std::string, Lmid_t> namespaces;
  // Our C library's malloc takes no locks until that library has started a thread. One that the other C
  // library starts, as Arrow does on loading, gets its thread-local storage from our malloc.
  std::thread([] {}).join();
  // An exception from there is unwound by another libgcc, which calls into ours; and ours aborts unless it
  // has set itself up by unwinding once.
  void* frame = nullptr;
  backtrace(&frame, 1);
  Lmid_t& space = namespaces.try_emplace(name, LM_ID_NEWLM).first->second;
  void* library = dlmopen(space, file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library != nullptr) dlinfo(library, RTLD_DI_LMID, &space);
  return library;
}

const linebench_plugin_info& OpenPlugin(const std::string& file, const std::string& label) {
  WatchForPluginFaults();
  const std::string who = "plug-in " + file;
  const PluginCall mark(who.c_str(), "its start-up code");
  // In one namespace, a second build would get the first one's libraries and C++ inline variables.
  void* library = label.empty() ? dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL) : nullptr;
  // A plug-in that needs a newer libstdc++ than the one loaded here, as conda-forge's Parquet does, can
  // have its own in a separate namespace. Those are few and hidden from profilers, so they come second.
  // All such plug-ins without a label share one, since the thread-local keys of several C libraries collide.
  if (library == nullptr) library = OpenApart(file, label);
  if (library == nullptr) {
    std::string_view cause = dlerror();
    if (cause.starts_with(file + ": ")) cause.remove_prefix(file.size() + 2);
    throw BadInput(std::string(cause));
  }
  WatchPlugin(file, library);
  const auto* info = static_cast<const linebench_plugin_info*>(dlsym(library, "linebench_plugin"));
  if (info == nullptr) throw BadInput("it does not define the symbol 'linebench_plugin'");
  if (info->version != LINEBENCH_PLUGIN_VERSION) {
    throw BadInput(fmt::format("it has interface version {} and this linebench has {}; recompile it",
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

void CheckPluginDesign(const PluginDesign& design, std::span<const Design> earlier) {
  const std::string_view name = TextOrEmpty(design.name);
  if (!IsPlainName(name)) {
    throw BadInput(
        fmt::format("design {} needs a name of letters, digits, '-', '_' and '.'", earlier.size() + 1));
  }
  if (IsRegistered(design.title) || std::ranges::count(earlier, design.title, &Design::name) != 0) {
    throw BadInput(
        fmt::format("there is already a filter named '{}'; give the file a label of its own, as LABEL=FILE",
                    design.title));
  }
  if (design.create == nullptr) throw BadInput(fmt::format("{} has no `create`", name));
  if (!design.Has(kKeyKinds)) throw BadInput(fmt::format("{}'s flags name no kind of key", name));
  if (design.Has(LINEBENCH_RANGES) && !design.Has(LINEBENCH_INTEGER_KEYS)) {
    throw BadInput(fmt::format("{} answers ranges, and so must take integer keys", name));
  }
  if (design.parameters == nullptr && design.parameter_count != 0) {
    throw BadInput(fmt::format("{} has a `parameter_count` and no `parameters`", name));
  }
}

std::vector<Parameter> PluginParameters(const PluginDesign& design) {
  std::vector<Parameter> parameters;
  if (design.max_k != 0) parameters.push_back(KParameter(design.max_k));
  for (const linebench_parameter& given : std::span(design.parameters, design.parameter_count)) {
    Parameter parameter = {.name = std::string(TextOrEmpty(given.name)),
                           .fallback = std::string(TextOrEmpty(given.fallback)),
                           .summary = std::string(TextOrEmpty(given.summary)),
                           .least = given.least,
                           .most = given.most,
                           .whole = !given.fractions};
    if (!IsPlainName(parameter.name) ||
        std::ranges::count(parameters, parameter.name, &Parameter::name) != 0) {
      throw BadInput(
          fmt::format("{}: the parameter '{}' needs a name of its own, of letters, digits, '-', '_' and '.'",
                      design.name, parameter.name));
    }
    std::istringstream choices(std::string(TextOrEmpty(given.choices)));
    for (std::string choice; std::getline(choices, choice, '|');) parameter.choices.push_back(choice);
    // The default must be a value that a user could give.
    ParseSettings({.name = design.name, .parameters = {parameter}},
                  parameter.name + "=" + parameter.fallback);
    parameters.push_back(std::move(parameter));
  }
  return parameters;
}

// The registry keeps the design, and so its builder's copy of `design`, until the program ends.
Design AdaptPluginDesign(const PluginDesign& design) {
  return {
      .name = design.title,
      .summary = std::string(TextOrEmpty(design.summary)),
      .parameters = PluginParameters(design),
      .build = [design](const Settings& settings,
                        const BuildRequest& request) { return BuildPluginFilter(design, settings, request); },
      .takes_inserts = design.Has(LINEBENCH_INSERTS),
      .takes_deletes = design.Has(LINEBENCH_DELETES),
      .answers_ranges = design.Has(LINEBENCH_RANGES),
      .builds_in_parallel = design.Has(LINEBENCH_PARALLEL_BUILD),
      // A filter that can do either gets the same hashes as the others.
      .takes_bytes = design.Has(LINEBENCH_BYTE_KEYS) && !design.Has(LINEBENCH_HASHED_KEYS | LINEBENCH_RANGES),
      .thread_safe = design.Has(LINEBENCH_THREAD_SAFE),
      .own_isa = true,
      .declares_trace = true,
  };
}

PluginDesigns RegisterPlugin(const std::string& file, const std::string& label) {
  const linebench_plugin_info& info = OpenPlugin(file, label);
  const Isa isa = PluginIsa(info);
  std::vector<Design> designs;
  for (size_t i = 0; i < info.design_count; ++i) {
    PluginDesign design = {info.designs[i], isa};
    design.title = fmt::format("{}{}{}", label, label.empty() ? "" : "/", TextOrEmpty(design.name));
    CheckPluginDesign(design, designs);
    design.who = fmt::format("plug-in {}: {}", file, design.title);
    designs.push_back(AdaptPluginDesign(design));
  }
  PluginDesigns added;
  for (Design& design : designs) added.push_back(&AddDesign(std::move(design)));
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

PluginFile ParsePluginFile(const std::string& text, const fs::path& dir) {
  const size_t equals = text.find('=');
  const std::string label = text.substr(0, equals);
  std::error_code absent;
  if (equals == std::string::npos || !IsPlainName(label) || fs::exists(dir / text, absent))
    return {dir / text};
  if (equals + 1 == text.size()) throw BadInput(fmt::format("plug-in {}: no file follows the label", text));
  return {dir / text.substr(equals + 1), label};
}

PluginDesigns LoadPlugin(const std::string& path, const std::string& label) {
  static std::map<std::pair<std::string, std::string>, PluginDesigns> loaded;
  try {
    // Given a bare name, dlopen would search the system's libraries.
    std::error_code missing;
    const std::string file = fs::canonical(path, missing);
    if (missing) throw BadInput(missing.message());
    const std::pair key(file, label);
    if (!loaded.contains(key)) loaded.emplace(key, RegisterPlugin(file, label));
    return loaded.at(key);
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
  std::set<std::string> peers(kPeers.begin(), kPeers.end());
  for (const fs::path& folder : PeerFolders()) {
    std::error_code ignored;
    for (const fs::path& file : fs::directory_iterator(folder, ignored)) {
      if (file.extension() == ".so") peers.insert(file.stem());
    }
  }
  std::vector<std::string> absent;
  for (const std::string& peer : peers) {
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
  if (IsRegistered(name) || !IsPlainName(name)) return;
  if (LoadPeer(peer).empty() && std::ranges::count(kPeers, peer) != 0) throw BadInput(PeerNotBuilt(peer));
}

}  // namespace lb
