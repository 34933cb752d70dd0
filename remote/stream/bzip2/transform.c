/*
 * A text is replaced by the ranks of its phrases until its transform is plain to see, and each
 * text's transform is then induced from that of the next. The time is linear for any input. Only
 * the cutting looks at the whole text; the rest costs less the more the text repeats.
 */
#include "remote/stream/bzip2/transform.h"

#include "remote/stream/bzip2/induce.h"
#include "remote/stream/bzip2/phrase_sort.h"

#include <string.h>

static Column single_run(uint32_t symbol, uint32_t length, Arena *arena)
{
    Run *run = arena_new(arena, Run, 1);
    *run = (Run){symbol, length};
    return (Column){run, 1};
}

/* Where no rank occurs twice, it is the row of the rotation that it begins. */
static Column transform_distinct(const Text *text, Arena *arena)
{
    const uint32_t *ranks = text->symbols;
    Run *runs = arena_new(arena, Run, text->length);
    for (uint32_t i = 0, before = ranks[text->length - 1]; i < text->length; before = ranks[i++])
        runs[ranks[i]] = (Run){before, 1};
    return (Column){runs, text->length};
}

static Column transform_text(const Text *text, Workspace *workspace, unsigned depth)
{
    Arena *scratch = &workspace->scratch[depth % 2];
    if (text->alphabet == 1)
        return single_run(0, text->length, arena_emptied(scratch));
    if (depth > 0 && text->alphabet == text->length)
        return transform_distinct(text, arena_emptied(scratch));

    Dictionary dictionary;
    Text phrases = phrases_cut(text, &dictionary, &workspace->lasting, arena_emptied(scratch));
    phrases_sort(&dictionary, &phrases, &workspace->lasting, scratch);
    Column column = transform_text(&phrases, workspace, depth + 1);
    return induce(&dictionary, column, text->length, arena_emptied(scratch));
}

Column transform(uint8_t *bytes, uint32_t length, Workspace *workspace)
{
    if (memcmp(bytes, bytes + 1, length - 1) == 0)
        return single_run(bytes[0], length, arena_emptied(&workspace->scratch[0]));
    return transform_text(&(Text){bytes, 1, length, 256}, workspace, 0);
}
