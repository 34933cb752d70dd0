/* A stretch of a line, which may hold any bytes. Each slice_take moves past what it finds. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *at, *end; /* both NULL is empty too */
} Slice;

static inline Slice slice_of(const char *text)
{
    return (Slice){text, text ? text + strlen(text) : NULL};
}

static inline size_t slice_size(Slice text)
{
    return (size_t)((uintptr_t)text.end - (uintptr_t)text.at);
}

static inline bool slice_is_empty(Slice text)
{
    return !text.at || text.at == text.end;
}

static inline bool slice_equal(Slice a, Slice b)
{
    size_t size = slice_size(a);
    return size == slice_size(b) && (!size || !a.at || !b.at || memcmp(a.at, b.at, size) == 0);
}

static inline bool slice_starts(Slice text, const char *word)
{
    return text.at && slice_size(text) >= strlen(word) && memcmp(text.at, word, strlen(word)) == 0;
}

static inline bool slice_ends(Slice text, const char *word)
{
    size_t size = strlen(word);
    return text.at && slice_size(text) >= size && memcmp(text.end - size, word, size) == 0;
}

/* NULL if it is absent. */
static inline const char *slice_find(Slice text, const char *word)
{
    return text.at ? memmem(text.at, slice_size(text), word, strlen(word)) : NULL;
}

static inline bool slice_take(Slice *text, const char *word)
{
    bool found = slice_starts(*text, word);
    if (found)
        text->at += strlen(word);
    return found;
}

static inline Slice slice_take_while(Slice *text, bool (*belongs)(char c))
{
    Slice run = {text->at, text->at};
    if (!run.at)
        return run;
    while (run.end != text->end && belongs(*run.end))
        run.end++;
    text->at = run.end;
    return run;
}

/* 1 to 16 for the hex digits, 17 for other letters and _, else 0. Comparisons cost twice as much.
 */
extern const uint8_t WORD_CHARS[256];

static inline bool char_is_digit(char c)
{
    return (unsigned)(c - '0') < 10;
}

static inline bool char_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool char_is_visible(char c)
{
    return !char_is_space(c);
}

static inline bool char_is_word(char c)
{
    return WORD_CHARS[(guchar)c] != 0;
}

/* Letters, digits and _. Sixteen at a time, since the end of a name is hard to predict. */
static inline Slice slice_take_word(Slice *text)
{
    typedef uint8_t Bytes __attribute__((vector_size(16)));
    typedef uint64_t Halves __attribute__((vector_size(16)));
    const char *start = text->at;
    while (slice_size(*text) >= sizeof(Bytes)) {
        Bytes c;
        memcpy(&c, text->at, sizeof c);
        Halves other = ~(Halves)(((c | 0x20) - 'a' < 26) | (c - '0' < 10) | (c == '_'));
        if (other[0] | other[1]) {
            int half = !other[0];
            text->at += 8 * half + __builtin_ctzll(GUINT64_FROM_LE(other[half])) / 8;
            return (Slice){start, text->at};
        }
        text->at += sizeof c;
    }
    return (Slice){start, slice_take_while(text, char_is_word).end};
}

static inline bool slice_take_spaces(Slice *text)
{
    return !slice_is_empty(slice_take_while(text, char_is_space));
}

/* At most 18 digits, so that sums and differences fit. */
static inline bool slice_take_number(Slice *text, int64_t *number)
{
    const char *at = text->at;
    uint64_t value = 0;
    for (uint64_t digit; at != text->end && (digit = (guchar)*at - (uint64_t)'0') < 10; at++)
        value = value * 10 + digit;
    if (at == text->at || at - text->at > 18)
        return false;
    *number = (int64_t)value;
    text->at = at;
    return true;
}

/* At most 16 digits, without 0x. */
static inline bool slice_take_hex(Slice *text, uint64_t *number)
{
    const char *at = text->at;
    uint64_t value = 0;
    for (uint64_t digit; at != text->end && (digit = WORD_CHARS[(guchar)*at] - 1ULL) < 16; at++)
        value = value << 4 | digit;
    if (at == text->at || at - text->at > 16)
        return false;
    *number = value;
    text->at = at;
    return true;
}

static inline Slice slice_trim_end(Slice text)
{
    while (text.end != text.at && char_is_space(text.end[-1]))
        text.end--;
    return text;
}

/* Copies as much as fits, and marks a cut with "...". */
void slice_copy(Slice text, char *room, size_t size);

/* Asks early for the memory that a usual line takes, which need not exist. */
static inline void prefetch_line(const void *start)
{
    __builtin_prefetch(start);
    __builtin_prefetch((const char *)start + 64);
    __builtin_prefetch((const char *)start + 128);
}

/* Continues a hash. */
static inline guint slice_hash(Slice text, guint hash)
{
    for (; text.at != text.end; text.at++)
        hash = hash * 31 + (guchar)*text.at;
    return hash;
}

/* A terminal code such as ESC[1;32m. */
bool slice_take_colour(Slice *text);

/* Valid UTF-8 without colour codes, from about `limit` bytes at most. The caller frees it. */
char *slice_text(Slice text, size_t limit);
