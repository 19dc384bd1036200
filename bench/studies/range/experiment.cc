#include "bench/studies/range/experiment.h"

namespace lb {

std::shared_ptr<const LevelledStore> RangeExperiment::Filled(std::span<const uint64_t> keys) const {
  const auto store = std::make_shared<LevelledStore>(StoreShape{.buffer_keys = keys_ / 256});
  store->Insert(keys);
  return store;
}

StoreFit& RangeExperiment::At(Arrival arrival, double fill, RangeLayout layout) {
  const std::tuple which = {arrival, fill, layout};
  if (!fits_.contains(which)) {
    std::vector<uint64_t> keys = ClusteredKeys(seed_, keys_, arrival);
    keys.resize(static_cast<size_t>(fill * keys_));
    fits_.try_emplace(which, Filled(keys),
                      Halves(MixedRanges(keys, kPublishedSpace, keys_, QueryCount(), seed_)), layout,
                      PublishedPairs(keys_, lengths_));
  }
  return fits_.at(which);
}

}  // namespace lb
