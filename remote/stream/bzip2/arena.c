#include "remote/stream/bzip2/arena.h"

#include <glib.h>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size)
#define ASAN_UNPOISON_MEMORY_REGION(start, size)
#endif

enum { ALIGNMENT = 64 };

Arena arena_reserve(size_t capacity)
{
    Arena arena = {.bytes = g_malloc(capacity), .capacity = capacity};
    ASAN_POISON_MEMORY_REGION(arena.bytes, capacity);
    return arena;
}

void arena_clear(Arena *arena)
{
    g_free(arena->bytes);
}

void *arena_take(Arena *arena, size_t size)
{
    uint8_t *start = arena->bytes + arena->used;
    arena->used += ((size + ARENA_SLACK) / ALIGNMENT + 2) * ALIGNMENT;
    g_assert(arena->used <= arena->capacity);
    ASAN_UNPOISON_MEMORY_REGION(start, size + ARENA_SLACK);
    return start;
}

void arena_rewind(Arena *arena, size_t used)
{
    ASAN_POISON_MEMORY_REGION(arena->bytes + used, arena->used - used);
    arena->used = used;
}

Arena *arena_emptied(Arena *arena)
{
    arena_rewind(arena, 0);
    return arena;
}
