// Loads plug-ins (linebench/plugin.h) into the registry. They stay loaded until the program ends.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "filters/design.h"

namespace lb {

using PluginDesigns = std::vector<const Design*>;

// What `--plugin [LABEL=]FILE` names.
struct PluginFile {
  std::string path;
  std::string label;  // if not empty, its designs are named LABEL/NAME

  std::string Text() const { return label.empty() ? path : label + "=" + path; }
};

// A relative path starts at `dir`. Text that names a file as it stands has no label, though it holds a '='.
PluginFile ParsePluginFile(const std::string& text, const std::filesystem::path& dir = {});

// Registers the file's designs, or none of them and throws BadInput. A second load with the same label
// changes nothing. Files with different labels share no code and no data.
PluginDesigns LoadPlugin(const std::string& path, const std::string& label = "");

// Peers are the plug-ins that tools/peers builds. They are sought in the folder $LINEBENCH_PEERS, or
// else in `peers` beside this program or one level up.
inline constexpr std::string_view kBoostPeer = "boost";
inline constexpr std::string_view kParquetPeer = "parquet";
inline constexpr std::string_view kHowToGetPeers =
    "`tools/peers` installs Boost.Bloom, Parquet, Arrow and RocksDB from conda-forge and builds them as "
    "peers";

// Empty if that peer is not built. Throws BadInput if it is built and does not load.
PluginDesigns LoadPeer(std::string_view peer);

// Loads every plug-in in those folders, and returns a line for each peer that is absent or does not load.
std::vector<std::string> LoadPeers();

// Loads the peer, if any, that a `--filter` value names: a peer's designs are "PEER" or "PEER-...".
// Throws BadInput, saying how to get it, if that peer is not built.
void LoadPeerFor(std::string_view filter);

}  // namespace lb
