/* The constants of the bzip2 format, at level 9. */
#pragma once

#include <stdint.h>

#define BZIP2_HEADER "BZh9"
#define BZIP2_BLOCK_MAGIC UINT64_C(0x314159265359)
#define BZIP2_END_MAGIC UINT64_C(0x177245385090)

enum {
    /* After the run-length pass. Just below 900,000, so that libbz2 makes one block of it too. */
    BZIP2_BLOCK_LIMIT = 899950,
    /* More than any block's code. */
    BZIP2_CODE_LIMIT = 1200000,
};
