#include "profilers/gather/listing.h"

#include <string.h>
#include <sys/stat.h>

static void listed_free(void *data)
{
    g_free(((Listed *)data)->path);
    g_free(((Listed *)data)->real_path);
    g_free(data);
}

static const char *obstacle_of(char access, uint64_t mode)
{
    if (access == 'm')
        return "it does not exist";
    if (access == 'l')
        return "a link that leads nowhere, or in a loop";
    if (access == '-')
        return "permission denied; try --sudo";
    if (S_ISLNK(mode))
        return "a link; links within a folder are not followed";
    if (S_ISFIFO(mode))
        return "a FIFO, not a regular file";
    return S_ISREG(mode) || S_ISDIR(mode) ? NULL : "not a regular file";
}

/* "Nr 81a4 1234 1700000000 /var/log/syslog" */
static Listed *parse_record(const char *record, const Listed *root)
{
    g_auto(GStrv) fields = g_strsplit(record, " ", 5);
    if (g_strv_length(fields) != 5 || strlen(fields[0]) != 2 || !strchr("NRWL", record[0]))
        return NULL;
    Role role = (Role)record[0];
    if (role != ROLE_NAMED &&
        (!root || (role != ROLE_LANDMARK && !g_str_has_prefix(fields[4], root->path))))
        return NULL;
    uint64_t mode = g_ascii_strtoull(fields[1], NULL, 16);
    int64_t size = g_ascii_strtoll(fields[2], NULL, 10);
    Listed *listed = g_new(Listed, 1);
    *listed = (Listed){.role = role,
                       .root = role == ROLE_NAMED ? listed : root,
                       .obstacle = obstacle_of(record[1], mode),
                       .is_folder = S_ISDIR(mode),
                       .is_missing = record[1] == 'm',
                       .size = CLAMP(size, 0, INT64_MAX / 4),
                       .modified_at = g_ascii_strtoll(fields[3], NULL, 10),
                       .path = g_strdup(fields[4])};
    if (role == ROLE_WALKED && root->real_path)
        listed->real_path = g_build_filename(root->real_path, listed_relative_path(listed), NULL);
    return listed;
}

GPtrArray *listing_parse(const char *text, size_t size)
{
    static const char REAL_PATH[] = "Pr 0 0 0 ";
    GPtrArray *listing = g_ptr_array_new_with_free_func(listed_free);
    Listed *root = NULL;
    /* Without its newline, the last record was cut short. */
    const char *end = size ? memrchr(text, '\n', size) : NULL;
    for (const char *at = text, *next; end && end - at > 2; at = next + 1) {
        next = memmem(at + 2, (size_t)(end - at - 2), "\n//", 3);
        next = next ? next : end;
        g_autofree char *record = g_strndup(at + 2, (size_t)(next - at - 2));
        Listed *listed = parse_record(record, root);
        if (listed) {
            g_ptr_array_add(listing, listed);
            root = listed->role == ROLE_NAMED ? listed : root;
        } else if (root && !root->real_path && g_str_has_prefix(record, REAL_PATH)) {
            root->real_path = g_strdup(record + strlen(REAL_PATH));
        }
    }
    return listing;
}

const char **listing_request(bool walk, bool rotated, const char *landmarks,
                             const char *const *patterns)
{
    size_t count = g_strv_length((char **)patterns);
    const char **words = g_new0(const char *, count + 5);
    words[0] = "list";
    words[1] = walk ? "walk" : "";
    words[2] = rotated ? "rotated" : "";
    words[3] = landmarks;
    memcpy((void *)(words + 4), (const void *)patterns, count * sizeof *words);
    return words;
}

const char *listed_relative_path(const Listed *listed)
{
    const char *rest = listed->path + strlen(listed->root->path);
    return rest + strspn(rest, "/");
}
