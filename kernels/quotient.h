// A rank-and-select quotient table: its block formats, and the kernels that read and edit it.
#pragma once

#include "kernels/hash.h"

namespace lb {

// A fingerprint is a quotient, which names a slot, and a remainder of r bits, which is stored. The
// remainders of one quotient form a sorted run that starts at that slot, or after the runs before it.
// An `occupied` bit says that a slot's quotient has a run, and an `ends` bit that a run ends in the slot.
// A block's offset counts the slots, from its first on, that runs of earlier blocks have taken.
//
//  line:    [ offset 8 | occupied s  | remainders s x r | padding | ends s ]   64 bytes, s = 504 / (r + 2)
//  packed:  [ offset 8 | occupied 64 | ends 64 | remainders 64 x r ]           17 + 8r bytes
//
// In an aged table (InfiniFilter: Dayan, Bercea, Reviriego and Pagh, 2023) r stays the same as the slots
// double. A remainder ends in its age, in unary, and only the bits above that are compared:
//
//  [ what is left of the fingerprint | 1 | a 0 for each doubling ]
//
// One with no bit left is copied to both its quotients, as in Aleph Filter (Dayan, Bercea and Pagh, 2024).
enum class QuotientBlock : uint8_t { kLine, kPacked };

inline constexpr uint32_t kMaxRemainderBits = 32;
inline constexpr uint64_t kMaxQuotientSlots = uint64_t{1} << 31;
// Stands for this offset and any greater; the true one is then counted from an earlier block.
inline constexpr uint32_t kSaturatedOffset = 255;

struct QuotientFormat {
  static constexpr uint32_t kOccupiedByte = 1;
  // A load of eight bytes holds at least this many bits from any bit of its first byte on.
  static constexpr uint32_t kWindowBits = 57;

  constexpr QuotientFormat(QuotientBlock kind, uint32_t remainder_bits)
      : block(kind),
        r(remainder_bits),
        slots(IsLine() ? 504 / (r + 2) : 64),
        bytes(IsLine() ? kLineBytes : 17 + 8 * r),
        words((slots + 63) / 64),
        ends_byte(IsLine() ? kLineBytes - 8 * words : 9),
        ends_skew(64 * words - slots),
        remainders_bit(IsLine() ? 8 + slots : 136),
        window_slots(kWindowBits / r),
        divide_shift(31 + std::bit_width(slots - 1)),
        divide_factor(((uint64_t{1} << divide_shift) + slots - 1) / slots) {
    for (uint32_t i = 0; i < window_slots; ++i) ones |= uint64_t{1} << (i * r);
  }

  constexpr bool IsLine() const { return block == QuotientBlock::kLine; }
  // Exact below 2^31, and for far more slots past that than a table's spill has.
  constexpr uint64_t BlockOf(uint64_t slot) const { return (slot * divide_factor) >> divide_shift; }

  // Where a slot's fields are, in bits from its block's start.
  constexpr uint32_t OccupiedBit(uint32_t slot) const { return 8 * kOccupiedByte + slot; }
  constexpr uint32_t EndBit(uint32_t slot) const { return 8 * ends_byte + ends_skew + slot; }
  constexpr uint32_t RemainderBit(uint32_t slot) const { return remainders_bit + slot * r; }
  // The byte from which to load eight so as to get `bit` and stay within the block.
  constexpr uint32_t WindowByte(uint32_t bit) const { return bit / 8 < bytes - 8 ? bit / 8 : bytes - 8; }

  QuotientBlock block;
  uint32_t r;
  uint32_t slots;  // a block
  uint32_t bytes;  // a block
  uint32_t words;  // that hold a block's occupied bits, and likewise its ends
  uint32_t ends_byte;
  uint32_t ends_skew;  // bits of the first ends word that belong to other fields
  uint32_t remainders_bit;
  uint32_t window_slots;  // remainders that one load is sure to hold
  uint32_t divide_shift;
  uint64_t divide_factor;
  uint64_t ones = 0;  // the lowest bit of each remainder in a window
};

struct Fingerprint {
  uint64_t quotient = 0;
  uint64_t remainder = 0;
};

struct QuotientView {
  QuotientFormat format;
  uint64_t slots = 0;  // that a quotient can name
  uint64_t spill = 0;  // slots past those, for the last runs
  uint8_t* data = nullptr;
  uint64_t aged_ones = 0;  // the format's `ones` in an aged table

  // At least one block follows the last that a quotient can name, so that kernels may always read on.
  constexpr uint64_t Blocks() const {
    return format.BlockOf(slots - 1 + (spill > format.slots ? spill : format.slots)) + 1;
  }
  constexpr size_t Bytes() const {
    return (Blocks() * format.bytes + kLineBytes - 1) / kLineBytes * kLineBytes;
  }

  // The bits in which the remainders of a window differ from those that are sought.
  constexpr uint64_t Differences(uint64_t held, uint64_t sought) const {
    return (held ^ sought) & ~(held ^ (held - aged_ones));
  }
  constexpr bool Matches(uint64_t held, uint64_t sought) const {
    return Differences(held, sought) << (64 - format.r) == 0;
  }

  // The hash as a fraction, times slots x 2^r. With 2^q slots that is its top q + r bits; with any
  // number, twice the slots and one bit less give the same fingerprint.
  constexpr Fingerprint FingerprintOf(uint64_t hash) const {
    const uint64_t scaled = (hash >> 32) * slots + ((Low32(hash) * slots) >> 32);
    return {scaled >> 32, Low32(scaled) >> (32 - format.r)};
  }
};

LookupKernels QuotientKernels(Isa isa);

struct QuotientEditor {
  // Returns how many of the keys went in. It stops, with the table whole, at one that would push a run
  // past the spill.
  size_t (*insert)(const QuotientView& view, Keys keys);
  // Returns how many of the keys came out. It stops at one whose fingerprint is not there.
  size_t (*remove)(const QuotientView& view, Keys keys);
  // Copies the runs of blocks `first` to `last - 1` to the end of a table of twice the slots, which holds
  // nothing of those blocks or later ones.
  void (*split)(const QuotientView& from, const QuotientView& to, uint64_t first, uint64_t last);
  // The same for all of an aged table. Returns the slots taken, or 0 if they would pass the spill.
  uint64_t (*split_aged)(const QuotientView& from, const QuotientView& to);
};

QuotientEditor QuotientEditorFor(Isa isa);

}  // namespace lb
