#include "profilers/logs/listing.h"

#include "profilers/logs/slice.h"

static Slice take_digits(Slice *text)
{
    while (slice_size(*text) > 1 && text->at[0] == '0' && char_is_digit(text->at[1]))
        text->at++;
    return slice_take_while(text, char_is_digit);
}

static int compare_numbers(Slice a, Slice b)
{
    if (slice_size(a) != slice_size(b))
        return slice_size(a) < slice_size(b) ? -1 : 1;
    return memcmp(a.at, b.at, slice_size(a));
}

int compare_naturally(const char *a, const char *b)
{
    Slice left = slice_of(a), right = slice_of(b);
    while (!slice_is_empty(left) && !slice_is_empty(right)) {
        int order = char_is_digit(*left.at) && char_is_digit(*right.at)
                        ? compare_numbers(take_digits(&left), take_digits(&right))
                        : (guchar)*left.at++ - (guchar)*right.at++;
        if (order)
            return order;
    }
    int longer = !slice_is_empty(left) - !slice_is_empty(right);
    return longer ? longer : g_strcmp0(a, b);
}

int compare_int64(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

Formatted format_plural(int64_t count, const char *noun)
{
    Formatted out;
    g_snprintf(out.text, sizeof out.text, "%s %s%s", format_count(count).text, noun,
               count == 1 ? "" : "s");
    return out;
}
