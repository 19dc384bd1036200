// The tables and charts of the studies and the smaller commands, in the order of the page.
#include "report/views.h"

namespace lb {
namespace {

constexpr auto kLines = Chart::kLines, kPoints = Chart::kPoints, kBars = Chart::kBars;
constexpr int kLogX = ChartForm::kLogX, kLogY = ChartForm::kLogY, kLabelled = ChartForm::kLabelled;
constexpr auto kDetail = TableForm::kDetail, kAnswer = TableForm::kAnswer;

// clang-format off
constexpr TableForm kTableForms[] = {
    {"list", "{table}", "name=name|values=values|default=default|available=available|summary=summary|column=column|unit=unit|meaning=meaning"},
    {"doctor/What this machine can measure, and what will disturb it", "{table}", "check=check|state=state|found=found|mend=mend"},
    {"doctor/events", "The events, as given to perf_event_open, and the columns that sum them", "name=name|code=code|events=events|rejected=fault", "", kDetail},
    {"doctor/windows", "Windows, with a raw count for each event of the group",
     "loop=name|steps=steps|events=events|counts=counts|enabled=enabled_ns|running=running_ns|refused=fault", "", kDetail},
    {"gain/break-even", "The share of matches up to which a filter pays, with {keys} build keys",
     "filter=filter|isa=isa|batch=batch|bits per key=bits_per_key|hit rate=hit_rate|with its build=with_build_hit_rate"},

    {"threshold/summary", "The tables in equal memory, 16 bits per key, with batch lookups on {isa}",
     "filter=filter|table bits per block=table_bits|false-positive rate=fpr|time over plain's at {cache_bytes}=in_cache|at {memory_bytes}=in_memory", "", kAnswer},
    {"threshold/summary", "Their cache lines per lookup",
     "filter=filter|model=lines_model|traced=lines_traced|confirmed by the hardware=lines_confirmed|added by prefetchers=lines_added|seen by=observed_by", "", kAnswer},
    {"threshold/walks", "What a lower z saves and costs, in time per lookup, against the worst-line table",
     "table=layout|z=varied|bits per block=table_bits|lookups that walk=moved_share|one walk=one_walk_ns|all walks=walk_ns|saved in false positives=saved_ns",
     "A walk is timed on cold lines, in a batch. The saving is an estimate: the bits saved, times the counted slope of the false-positive rate, times --miss-cost."},
    {"threshold/times", "Time over the plain table's at {budget_bytes} ({level}), with the same blocks behind each table", "filter=filter|{isa}=over_baseline"},
    {"threshold/times", "What each instruction set buys at {budget_bytes} ({level}), as times the speed", "filter=filter|{isa} over {speedup_over}=speedup"},
    {"threshold/times", "Batch lookups at {budget_bytes} ({level}) on {isa}", "filter=filter|bits per block=table_bits|model lines=lines_model|time=ns_per_op", "", kDetail},
    {"threshold/widths", "False-positive rate at 16 bits per key, by the block's width", "filter=layout|{varied} bits=fpr"},
    {"threshold/bits", "Where a block's table bits go, at {keys} keys",
     "table=filter|need=need|room=room|field=field|outside=outside|in all=table_bits|closed blocks=closed_share|k=k",
     "Need is what the thresholds take on average, room is spare, and the field finds those that moved. In brackets, the least and the most over the seeds.", kDetail},
    {"threshold/no table", "Without a table: the false-positive rate and lines per lookup, by bits per key",
     "filter=filter|rate at {bits_per_key}=fpr|lines at {bits_per_key}=lines", "", kDetail},
    {"threshold/frontier", "The tables that no other beats on both bits and lines", "table=filter|bits per block=table_bits|lines per lookup=lines"},
    {"threshold/offset", "Does a short offset pay? Bits per block and lines per lookup, by the number of keys",
     "table=filter|bits at {keys}=table_bits|lines at {keys}=lines|field at {keys}=field_bits", "", kDetail},
    {"threshold/cap", "Does a capped walk pay? Bits per block and lines per lookup, at {keys} keys",
     "table=layout|bits at z={varied}=table_bits|lines at z={varied}=lines|field at z={varied}=field_bits", "", kDetail},
    {"threshold/variance", "The variance of a line's count of closed blocks, over a binomial's",
     "block bits=varied|keys=keys|measured=variance|without replacement=variance_expected", "", kDetail},
    {"threshold/builders", "The builders, at {keys} keys and 16 bits per key", "filter=filter|false-positive rate=fpr|build per key=ns_per_op"},

    {"prefetch/walks", "The time of a walk in {setting} ({budget_bytes})", "lines=walk_lines|{filter}=ns_per_op"},
    {"prefetch/walks", "The time of a walk in {setting}, over that of as many scattered lines", "lines=walk_lines|{filter}=over_baseline"},
    {"prefetch/walks", "L1 fills per walk in {setting}, by the PMU", "lines=walk_lines|{filter}=l1_fills"},
    {"prefetch/walks", "L2 fills per walk in {setting}, by the PMU", "lines=walk_lines|{filter}=l2_fills"},
    {"prefetch/fetched", "Lines fetched into {observed_in} for a walk over cold lines ({observed_by})", "lines=length|{filter}=lines_observed"},
    {"prefetch/overlapped", "The time of a walk in memory when walks overlap, by how far ahead its first line is prefetched",
     "lines=walk_lines|path=filter|{prefetch}=ns_per_op"},
    {"prefetch/kernels", "The time of a batch lookup over cold lines, by software prefetch", "filter=filter|isa=isa|{prefetch}=ns_per_op"},
    {"prefetch/moved lines", "The lines of cold lookups whose threshold moved, beside common ones",
     "filter=filter|lookups=setting|share=share|traced=lines_traced|observed in {observed_in} ({observed_by})=lines_observed"},
    {"prefetch/moved times", "The time of those lookups", "filter=filter|lookups=setting|{mode}=ns_per_op"},

    {"growth/lookups", "Lookups at the last key: absent keys, in batches, on {isa}",
     "design=filter|keys=keys|time=ns_per_op|traced lines=lines_traced|false-positive rate=fpr|by the model=fpr_model"},
    {"growth/costs", "Memory and reads of the store, at the last key",
     "design=design|model bits per key=model_bits|allocated=allocated_bits|peak=peak_bytes|rebuilds=rebuilds|reads per key=reads_per_key|reads of the next rebuild=next_rebuild_reads"},
    {"growth/inserts", "Inserts, one per call, through the whole growth", "design=filter|mean time=ns_per_op"},
    {"growth/costs", "The slowest inserts, and the same with the store's reads charged",
     "design=design|99.9th percentile=p999_ns|longest=pause_ns|mean, charged=charged_ns|longest, charged=charged_pause_ns",
     "The store is in memory. The charged columns add --read-cost for each key read from it."},
    {"growth/no pause", "Rebuilding without a pause, by the c keys that each insert reads back",
     "design=design|finishes=finishes|rebuilds=rebuilds|most fingerprints in use=peak_load_rate|worst false-positive rate=worst_fpr|reads per key=reads_per_key|most bits per key=peak_bits|mean bits in mid-growth=mid_bits",
     "Bits are the model's, of both tables. Mid-growth is from 8 to 128 times the forecast."},
    {"growth/by load", "Traced lines per quotient lookup",
     "filter=filter|load=share|model, absent=lines_model|{setting}=lines_traced|{setting}, p99=lines_p99|{setting}, most=longest_walk", "", kDetail},
    {"growth/by depth", "Traced lines per lookup in a stack of Bloom filters",
     "design=filter|layers=length|model, absent=lines_model|{setting}=lines_traced|{setting}, p99=lines_p99|{setting}, most=longest_walk", "", kDetail},

    {"range/own", "Each level's filter",
     "level=level|keys=keys|bits per key=bits_per_key|coarse=coarse|fine=fine|size=bytes|no filter=no_filter|this filter=cost|perfect=perfect|false-positive rate=fpr",
     "Coarse and fine are the prefixes' lengths, in a key's top bits. Keys count as 32 bits wide if all keys and queries fit in that, and else as 64. The three costs are transfers per query."},
    {"range/own times", "The time of a query in each level's filter, in cache on {isa}", "level=setting|filter=filter|time=ns_per_op"},
    {"range/levels", "The full store's levels, in transfers per query (shuffled keys, 2 bits per key, first seed)",
     "layout=layout|division=workload|level=level|keys=keys|bits per key=bits_per_key|coarse=coarse|fine=fine|no filter=no_filter|this filter=cost|perfect=perfect", "", kDetail},
    {"range/budget", "The saving captured, by the budget (full store, shuffled keys, first seed)",
     "layout=layout|bits per key=budget|{division}=captured|{division}, by level=bits_by_level"},
    {"range/fill", "The saving captured as the store fills (classic layout, 2 bits per key, first seed)",
     "arrival=workload|fill=fill|{division}=captured|{division}, by level=bits_by_level", "", kDetail},
    {"range/steps", "The saving captured when the levels' sizes alone set the division (classic layout, 2 bits per key, first seed)",
     "fill=fill|more bits for a level 4 times smaller=step|{workload}=captured", "", kDetail},
    {"range/workloads", "The saving captured with other keys and queries (2 bits per key, prefix lengths derived from the keys, first seed)",
     "workload=workload|layout=layout|{division}=captured|{division}, by level=bits_by_level"},
    {"range/rates", "Empty ranges passed by the deepest level's filter (first seed)", "workload=workload|bits per key=bits_per_key|{layout}=fpr", "", kDetail},
    {"range/lines", "Cache lines per query on {isa}",
     "layout=filter|level=setting|model=lines_model|traced=lines_traced|observed=lines_observed|control=lines_control|by=observed_by|verdict=verdict"},
    {"range/times", "The time of a query at the divided budget, {level}",
     "isa=isa|level=setting|{filter}=ns_per_op|{filter} stops paying below=break_even",
     "A filter pays only while a transfer takes longer than the figure beside its time."},
    {"range/beside", "The time of a query beside a 64-bit key, at 16 bits per key, in cache", "layout=filter|{isa}=ns_per_op"},
    {"range/scaling", "Filling a store of 64-bit timestamps and dividing its budget, in the cache-line layout",
     "keys=keys|time=ns_per_op|peak memory=bytes|bits per key, by level=setting"}};

constexpr ChartForm kChartForms[] = {
    {"threshold/along z", "threshold.frontier", "Table bits against lines per lookup, along z", kLines, "lines per lookup above two=extra_lines",
     "table bits per block=table_bits", "{layout}", kLogX, "The plain and worst-line tables read exactly two lines, and so are not drawn."},
    {"threshold/times", "threshold.time", "Table bits against time, at {budget_bytes} ({level}) on {isa}", kPoints, "table bits per block=table_bits",
     "ns per lookup=ns_per_op", "{filter}", kLabelled},
    {"prefetch/walks", "walks", "The time of a walk in {setting} ({budget_bytes})", kLines, "lines in the walk=walk_lines", "ns per walk=ns_per_op", "{filter}"},
    {"prefetch/fetched", "walk-lines", "Lines fetched into {observed_in} for a walk over cold lines ({observed_by})", kLines, "lines in the walk=length",
     "lines fetched=lines_observed", "{filter}"},
    {"growth/history", "growth-rate", "False-positive rate through the growth", kLines, "keys held, as a multiple of the forecast=multiple",
     "false-positive rate, %=fpr", "{design}", kLogX | kLogY, "Checkpoints with no false positive are left out."},
    {"growth/history", "growth-bits", "Bits per key through the growth", kLines, "keys held, as a multiple of the forecast=multiple",
     "model bits per key=model_bits", "{design}", kLogX},
    {"growth/history", "growth-reads", "Reads of the store through the growth", kLines, "keys held, as a multiple of the forecast=multiple",
     "reads so far, per key held=reads_per_key", "{design}", kLogX, "Designs that never read the store are left out."},
    {"growth/by depth", "growth-lines", "A stack's lines per lookup, by its depth", kLines, "layers=length", "traced lines=lines_traced", "{filter}, {setting}"},
    {"range/budget", "range.budget", "The saving captured against the budget", kLines, "budget, bits per key=budget", "saving captured, %=captured", "{division}, {layout}"},
    {"range/curves", "range.levels", "What each level's filter leaves", kLines, "the level's bits per key=bits_per_key", "avoidable cost left, %=left", "level {level}: {keys} keys"},
    {"range/shares", "range.bits", "Where the budget's bits go", kBars, "level {level}: {keys} keys", "share, %=key_share", "of the keys"},
    {"range/shares", "range.bits", "Where the budget's bits go", kBars, "level {level}: {keys} keys", "share, %=memory_share", "of the memory"},
    {"range/fill", "range.fill", "The saving captured as the store fills", kLines, "keys inserted, %=fill", "saving captured, %=captured", "{division}, {workload}"},
    {"range/steps", "range.sizes", "Dividing by the levels' sizes alone, with {workload} keys", kLines, "more bits per key for a level 4 times smaller=step",
     "saving captured, %=captured", "{fill} full"},
    {"range/workloads", "range.workloads", "Other keys and queries, at 2 bits per key", kBars, "{workload}", "saving captured, %=captured", "{division}, {layout}"},
    {"range/rates", "range.rates", "Empty ranges passed: {workload}", kLines, "bits per key=bits_per_key", "false-positive rate, %=fpr", "{layout}", kLogY},
    {"range/times", "range.time", "The time of a query, {level}", kBars, "{setting}, {isa}", "ns per query=ns_per_op", "{filter}"}};
// clang-format on

}  // namespace

std::span<const TableForm> TableForms() { return kTableForms; }
std::span<const ChartForm> ChartForms() { return kChartForms; }

}  // namespace lb
