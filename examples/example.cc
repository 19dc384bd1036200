#include <linebench/filter.h>

int main() {
  using linebench::Filter, linebench::Hash;
  const uint64_t keys[] = {Hash("https://example.org/a"), Hash("https://example.org/b")};
  Filter::Build("split-block", keys, 1024, linebench::KeyKind::kHashes).Save("urls.filter");

  const Filter seen = Filter::Load("urls.filter");
  return seen.MayContain(Hash("https://example.org/a")) && !seen.MayContain(Hash("elsewhere")) ? 0 : 1;
}
