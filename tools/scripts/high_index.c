// Preloaded into programs under Bochs 2.7, which wrongly raises an invalid-opcode fault for a gather or
// scatter whose indices are in zmm16 to zmm31. Carrying those out here lets the tests run the very
// machine code that users run. Any other invalid opcode still ends the program.
#define _GNU_SOURCE  // NOLINT: the name is glibc's
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

// Offsets in the standard XSAVE area, which a signal frame holds.
enum { kXmm = 160, kInUse = 512, kYmmTops = 576, kMasks = 1088, kZmmTops = 1152, kHighZmm = 1664 };
enum { kAllVectorState = 0xE6 };

static uint8_t* VectorByte(uint8_t* saved, size_t vector, size_t byte) {
  if (vector >= 16) return saved + kHighZmm + (vector - 16) * 64 + byte;
  if (byte >= 32) return saved + kZmmTops + vector * 32 + byte - 32;
  return saved + (byte >= 16 ? kYmmTops : kXmm) + vector * 16 + byte % 16;
}

static int64_t Signed(const uint8_t* bytes, size_t size) {
  uint64_t value = 0;
  memcpy(&value, bytes, size);
  return (int64_t)(value << (64 - 8 * size)) >> (64 - 8 * size);
}

// The bytes are: 62, RXBR'00mm, Wvvvv1pp, zLLbV'aaa, opcode, ModRM, SIB, displacement. R, X, B, R' and V'
// are stored inverted.
static int HasHighIndex(const uint8_t* code) {
  return code[0] == 0x62 && (code[1] & 15) == 2 && (code[2] & 0x7F) == 0x7D && (code[3] & 8) == 0 &&
         ((code[4] & 0xFC) == 0x90 || (code[4] & 0xFC) == 0xA0);
}

static void CarryOut(const uint8_t* code, mcontext_t* cpu) {
  static const int kGeneral[16] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                   REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
  const unsigned extra = ~code[1], mode = code[5] >> 6, sib = code[6];
  const size_t data = (code[5] >> 3 & 7) | (extra >> 4 & 8) | (extra & 16);
  const size_t indices = (sib >> 3 & 7) | (extra >> 3 & 8) | 16;
  const size_t data_size = code[2] & 0x80 ? 8 : 4, index_size = code[4] & 1 ? 8 : 4;
  const size_t lanes = (16U << (code[3] >> 5 & 3)) / (data_size > index_size ? data_size : index_size);
  const int gathers = code[4] < 0xA0, has_base = mode != 0 || (sib & 7) != 5;

  const size_t displacement_size = mode == 1 ? 1 : mode == 2 || !has_base ? 4 : 0;
  int64_t base = has_base ? cpu->gregs[kGeneral[(sib & 7) | (extra >> 2 & 8)]] : 0;
  if (displacement_size != 0) base += Signed(code + 7, displacement_size) * (mode == 1 ? data_size : 1);

  uint8_t* saved = (uint8_t*)cpu->fpregs;
  uint64_t* mask = (uint64_t*)(saved + kMasks) + (code[3] & 7);
  for (size_t lane = 0; lane < lanes; ++lane) {
    if ((*mask >> lane & 1) == 0) continue;
    const int64_t index = Signed(VectorByte(saved, indices, lane * index_size), index_size);
    uint8_t* memory = (uint8_t*)(base + index * (1 << (sib >> 6)));
    uint8_t* element = VectorByte(saved, data, lane * data_size);
    memcpy(gathers ? element : memory, gathers ? memory : element, data_size);
  }
  for (size_t byte = lanes * data_size; gathers && byte < 64; ++byte) *VectorByte(saved, data, byte) = 0;
  *mask = 0;
  saved[kInUse] |= kAllVectorState;
  cpu->gregs[REG_RIP] += 7 + displacement_size;
}

static void OnInvalidOpcode(int number, siginfo_t* info, void* context) {
  if (HasHighIndex(info->si_addr)) {
    CarryOut(info->si_addr, &((ucontext_t*)context)->uc_mcontext);
  } else {
    signal(number, SIG_DFL);
  }
}

// Stands in for libc's, so that doctest's crash handler does not displace ours.
int sigaction(int number, const struct sigaction* action, struct sigaction* old) {
  static const struct sigaction kOurs = {.sa_sigaction = OnInvalidOpcode, .sa_flags = SA_SIGINFO};
  __typeof__(sigaction)* real = dlsym(RTLD_NEXT, "sigaction");
  return real(number, number == SIGILL ? &kOurs : action, old);
}

__attribute__((constructor)) static void Install(void) { sigaction(SIGILL, NULL, NULL); }
