#include "remote/stream/bzip2/encoder.h"

#include "remote/stream/bzip2/crc.h"
#include "remote/stream/bzip2/emit.h"
#include "remote/stream/bzip2/origin.h"
#include "remote/stream/bzip2/runs.h"

/*
 * Address space for the worst case, in which each text is half the one before and no phrase
 * repeats. For each byte of a block that is 2 for the block, 2 * 12 for the dictionaries, and 13
 * while the phrases are numbered or sorted.
 */
enum { LASTING_SIZE = 27 * BZIP2_BLOCK_LIMIT, SCRATCH_SIZE = 14 * BZIP2_BLOCK_LIMIT };

struct Encoder {
    Workspace workspace;
};

Encoder *encoder_new(void)
{
    Encoder *self = g_new(Encoder, 1);
    self->workspace = (Workspace){arena_reserve(LASTING_SIZE),
                                  {arena_reserve(SCRATCH_SIZE), arena_reserve(SCRATCH_SIZE)}};
    return self;
}

void encoder_free(Encoder *self)
{
    arena_clear(&self->workspace.lasting);
    arena_clear(&self->workspace.scratch[0]);
    arena_clear(&self->workspace.scratch[1]);
    g_free(self);
}

Arena *encoder_idle_arena(Encoder *self)
{
    return arena_emptied(&self->workspace.scratch[0]);
}

void encoder_encode(Encoder *self, Block *block)
{
    Workspace *workspace = &self->workspace;
    Arena *lasting = &workspace->lasting;
    block->crc = crc_of_block(block->raw, block->raw_size);
    runs_pack(block, true);

    uint32_t length = block->packed_size;
    uint8_t *twice = arena_new(arena_emptied(lasting), uint8_t, 2 * length);
    memcpy(twice, block->code, length);
    memcpy(twice + length, block->code, length);
    uint32_t origin = origin_find(twice, length, encoder_idle_arena(self));
    Column column = transform(twice, length, workspace);

    Message message = move_to_front(column, length, arena_emptied(lasting));
    Tables tables = tables_choose(&message, lasting);
    block->bits = emit_block(block->code, block->crc, origin, &message, &tables);
}
