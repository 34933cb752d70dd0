#include "remote/stream/bzip2/runs.h"

enum { SHORTEST_RUN = 4, LONGEST_RUN = 255 };

void runs_pack(Block *block, bool complete)
{
    const uint8_t *in = block->raw + block->raw_packed, *end = block->raw + block->raw_size;
    uint8_t *out = block->code + block->packed_size;
    while (end - in > (complete ? 0 : LONGEST_RUN)) {
        size_t run = 1, longest = MIN(end - in, LONGEST_RUN);
        while (run < longest && in[run] == *in)
            run++;
        memset(out, *in, SHORTEST_RUN);
        out[SHORTEST_RUN] = (uint8_t)(run - SHORTEST_RUN);
        out += run < SHORTEST_RUN ? run : SHORTEST_RUN + 1;
        in += run;
    }
    block->raw_packed = in - block->raw;
    block->packed_size = out - block->code;
}
