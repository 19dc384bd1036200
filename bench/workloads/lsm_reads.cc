#include "bench/workloads/lsm_reads.h"

#include <algorithm>

#include "bench/harness/byte_keys.h"
#include "bench/workloads/queries.h"

namespace lb {
namespace {

// Of key number `key` of `keys`, in file number `file` of `files`.
uint32_t PositionOf(size_t file, size_t files, size_t key, size_t keys) {
  const uint64_t first = ((uint64_t{file} << 32) + files - 1) / files;
  const uint64_t end = ((uint64_t{file + 1} << 32) + files - 1) / files;
  return first + (end - first) * key / keys;
}

double MeanRepeats(std::vector<uint64_t> keys) {
  std::ranges::sort(keys);
  double pairs = 0;
  for (size_t first = 0, end = 0; first < keys.size(); first = end) {
    while (end < keys.size() && keys[end] == keys[first]) ++end;
    pairs += static_cast<double>((end - first) * (end - first));
  }
  return pairs / static_cast<double>(keys.size());
}

}  // namespace

std::vector<SortedRun> SortedRuns(const std::vector<LsmLevel>& levels) {
  std::vector<SortedRun> runs;
  size_t first = 0;
  for (const LsmLevel& level : levels) {
    for (size_t run = 0; run < level.probes; ++run) {
      runs.push_back({first, (level.files + run) / level.probes, level.keys});
      first += runs.back().files;
    }
  }
  return runs;
}

LsmReads::LsmReads(const KeySource& source, const std::vector<SortedRun>& runs, std::span<const Part> files,
                   double hit_rate, double zipf, size_t batch) {
  const size_t count = std::max<size_t>((1 << 20) / batch, 2) * batch;
  keys = source.Absent(count, 0, files.front().keys.form == KeyForm::kBytes);
  hits = std::llround(hit_rate * static_cast<double>(count));
  std::vector<uint64_t> keys_before = {0};
  for (const SortedRun& run : runs) keys_before.push_back(keys_before.back() + run.files * run.keys);
  const size_t widest = std::ranges::max(runs, {}, &SortedRun::files).files;
  const size_t absent_a_file = count / widest;

  Random random(~source.Seed());
  std::vector<std::pair<Route, uint64_t>> reads(count);
  for (size_t i = 0, hits_left = hits; i < count; ++i) {
    if (random.Below(count - i) < hits_left) {
      --hits_left;
      const size_t holder =
          std::ranges::upper_bound(keys_before, random.Below(keys_before.back())) - keys_before.begin() - 1;
      const SortedRun& run = runs[holder];
      const size_t file = ZipfBelow(random, run.files, zipf);
      const size_t key = ZipfBelow(random, run.keys, zipf);
      reads[i] = {{PositionOf(file, run.files, key, run.keys), static_cast<uint32_t>(holder)},
                  files[run.first_file + file].keys.values[key]};
    } else {
      // With no skew, no absent key comes twice.
      const size_t file = ZipfBelow(random, widest, zipf);
      const size_t key = ZipfBelow(random, absent_a_file, zipf);
      reads[i] = {{PositionOf(file, widest, key, absent_a_file), static_cast<uint32_t>(runs.size())},
                  keys.values[zipf == 0 ? i : file * absent_a_file + key]};
    }
    vain_probes += reads[i].first.holder;
  }
  for (size_t first = 0; first < count; first += batch) {
    std::ranges::sort(std::span(reads).subspan(first, batch), {},
                      [](const auto& read) { return read.first.position; });
  }
  for (size_t i = 0; i < count; ++i) {
    routes.push_back(reads[i].first);
    keys.values[i] = reads[i].second;
  }
  repeats = MeanRepeats(keys.values);
  keys = Packed(std::move(keys));
}

LsmReader::LsmReader(std::vector<SortedRun> runs, const Design* design,
                     const std::vector<const Filter*>& filters, Isa isa, LsmReads& reads, Keys keys,
                     size_t batch, size_t way)
    : runs_(std::move(runs)),
      design_(design),
      isa_(isa),
      reads_(reads),
      keys_(keys),
      way_(way),
      form_(HashedAsDesign(design, keys.Slice(0, 1)).form),
      views_(batch),
      hashes_(batch),
      routes_(batch),
      answers_(batch, 1) {
  for (const Filter* filter : filters) {
    const LookupKernels kernels = filter->Kernels(isa);
    const LookupKernel& kernel = kernels[std::min(way - std::min<size_t>(way, kByFile), kernels.size() - 1)];
    files_.push_back({filter->View(), kernel.batch, kernel.OneFor(form_)});
    pairs_.push_back(kernel.pairs);
    one_layout_ &= kernel.pairs == pairs_.front();
  }
}

void LsmReader::Ask(const SortedRun& sorted_run, size_t count) {
  // Copies, since an answer is a byte and could alias any member.
  const SortedRun run = sorted_run;
  const LookupLoop::Target* const files = files_.data();
  const LsmReads::Route* const routes = routes_.data();
  const uint64_t* const hashes = hashes_.data();
  uint8_t* const answers = answers_.data();
  if (way_ == kInPairs) {
    const void** const views = views_.data();
    for (size_t i = 0; i < count; ++i) views[i] = files[run.FileAt(routes[i].position)].view;
    const auto pairs_at = [&](size_t i) { return pairs_[run.FileAt(routes[i].position)]; };
    for (size_t first = 0, end = 0; first < count; first = end) {
      if (one_layout_) end = count;
      while (end < count && pairs_at(end) == pairs_at(first)) ++end;
      pairs_at(first)(views + first, {{hashes + first, end - first}, form_}, answers + first);
    }
    return;
  }
  if (way_ == kSingly) {
    for (size_t i = 0; i < count; ++i) {
      const LookupLoop::Target& file = files[run.FileAt(routes[i].position)];
      answers[i] = file.one(file.view, hashes[i]);
    }
    return;
  }
  for (size_t first = 0, end = 0; first < count; first = end) {
    const size_t file = run.FileAt(routes[first].position);
    while (end < count && run.FileAt(routes[end].position) == file) ++end;
    files[file].batch(files[file].view,
                      {{{hashes + first, end - first}, form_}, answers + first, {Prefetch::kL1, 64}});
  }
}

LsmReader::Tally LsmReader::Read(size_t first, size_t count) {
  Tally tally;
  const size_t batch = hashes_.size();
  for (size_t at = first; at < first + count; at += batch) {
    HashAsDesign(design_, keys_.Slice(at, batch), hashes_.data(), isa_);
    std::copy_n(&reads_.routes[at], batch, routes_.data());
    size_t pending = batch;
    for (uint32_t run = 0; run < runs_.size() && pending > 0; ++run) {
      if (!files_.empty()) Ask(runs_[run], pending);
      // Those before the first that can end here stay where they are.
      size_t kept = 0;
      for (; kept < pending && routes_[kept].holder != run; ++kept) tally.wasted += answers_[kept];
      for (size_t i = kept; i < pending; ++i) {
        const int found = int{routes_[i].holder == run} & int{answers_[i] != 0};
        tally.wasted += answers_[i] - found;
        hashes_[kept] = hashes_[i];
        routes_[kept] = routes_[i];
        kept += 1 - found;
      }
      tally.found += pending - kept;
      pending = kept;
    }
  }
  return tally;
}

LsmReader::Tally LsmReader::ReadNext(size_t count) {
  if (reads_.cursor + count > reads_.routes.size()) reads_.cursor = 0;
  return Read(std::exchange(reads_.cursor, reads_.cursor + count), count);
}

}  // namespace lb
