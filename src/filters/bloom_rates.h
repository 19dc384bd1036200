// False-positive rates of Bloom layouts under an ideal hash.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace lb {

// The share of a classic filter's bits that are set, and its rate.
double ClassicFill(double keys, double bits, int k);
double ClassicRate(double keys, double bits, int k);
// The lines that it reads for an absent key.
double ClassicLines(double keys, double bits, int k);

// The rate of one block of `bits` bits by the number of keys in it, each with k free positions. Exact:
// a query's positions may coincide, and a block's fill varies.
class BlockRates {
 public:
  BlockRates(uint32_t bits, int k);
  double operator()(uint64_t load) const { return load < rates_->size() ? (*rates_)[load] : 1; }

 private:
  const std::vector<double>* rates_;
};

// The mean of `rate` over blocks whose loads are Poisson.
double MeanOverLoads(double mean_load, const std::function<double(uint64_t load)>& rate);

// k free positions in a block.
double BlockedRate(double mean_load, uint32_t bits, int k);
// One bit in each of a block's eight words.
double EightWordRate(double mean_load, uint32_t word_bits);

// The k from 1 to `most` with the lowest rate, which must fall and then rise.
int BestK(int most, const std::function<double(int k)>& rate);

}  // namespace lb
