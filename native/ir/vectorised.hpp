// Marks a hot function to be compiled twice, and chosen when the module loads, so that one wheel serves every
// processor. Both give the same result. Such a function must not throw: GCC 12 takes it that none does.
#pragma once

#include <cstdlib>  // Which defines __GLIBC__.

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__)
#define VECTORISED __attribute__((target_clones("avx2", "default"), flatten))
#else
#define VECTORISED
#endif
