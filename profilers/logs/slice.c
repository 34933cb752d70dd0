#include "profilers/logs/slice.h"

/* clang-format off */
const uint8_t WORD_CHARS[256] = {
    ['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
    ['A'] = 11, 12, 13, 14, 15, 16, ['G' ... 'Z'] = 17,
    ['a'] = 11, 12, 13, 14, 15, 16, ['g' ... 'z'] = 17, ['_'] = 17,
};
/* clang-format on */

/* Not inline: for a copy of bounded size GCC picks `rep movs`, which is slow to start. */
void slice_copy(Slice text, char *room, size_t size)
{
    size_t kept = MIN(slice_size(text), size - 1);
    if (text.at)
        memcpy(room, text.at, kept);
    room[kept] = '\0';
    if (kept < slice_size(text))
        memcpy(room + kept - 3, "...", sizeof "...");
}

static bool is_colour_parameter(char c)
{
    return char_is_digit(c) || c == ';';
}

bool slice_take_colour(Slice *text)
{
    Slice rest = *text;
    if (!slice_take(&rest, "\033["))
        return false;
    slice_take_while(&rest, is_colour_parameter);
    if (!slice_take(&rest, "m"))
        return false;
    *text = rest;
    return true;
}

char *slice_text(Slice text, size_t limit)
{
    g_autoptr(GString) plain = g_string_sized_new(MIN(slice_size(text), limit));
    while (!slice_is_empty(text) && plain->len < limit)
        if (!slice_take_colour(&text))
            g_string_append_c(plain, *text.at++);
    if (!slice_is_empty(text))
        g_string_append(plain, "...");
    return g_utf8_make_valid(plain->str, (gssize)plain->len);
}
