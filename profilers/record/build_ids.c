#include "profilers/record/build_ids.h"

#include "profilers/convert/elf_file.h"
#include "remote/core/units.h"

#include <string.h>

/* One file on a dead network mount must not hold a finished recording for ever. */
static const double PATIENCE = 300;

/* Takes what the script printed for a binary. Returns false if perf may know more. */
typedef bool (*Reader)(ProfileBinary *binary, const char *bytes, size_t size);

/* From /lib/modules/.../snd-pcm.ko.xz, or from [snd_pcm] if perf did not find that file. */
static char *module_notes(const char *path)
{
    g_autofree char *name = g_path_get_basename(path + (*path == '['));
    name[strcspn(name, ".]")] = '\0';
    return g_strconcat("/sys/module/", g_strdelimit(name, "-", '_'), "/notes/.note.gnu.build-id",
                       NULL);
}

/* NULL for code that has no file, such as a JIT's. */
static char *source_of(const ProfileBinary *binary)
{
    const char *path = binary->path;
    if (g_str_equal(path, PROFILE_KERNEL))
        return g_strdup("/sys/kernel/notes");
    if (binary->in_kernel)
        return *path == '/' || *path == '[' ? module_notes(path) : NULL;
    return (path[0] == '/' && path[1] != '/') || g_str_equal(path, "[vdso]") ? g_strdup(path)
                                                                             : NULL;
}

static bool read_beginning(ProfileBinary *binary, const char *bytes, size_t size)
{
    binary->build_id = (binary->in_kernel ? elf_notes_build_id : elf_head_build_id)(bytes, size);
    /* Tools such as patchelf move the notes to the end of the file. */
    return binary->build_id || size < 4 || memcmp(bytes, "\177ELF", 4) != 0;
}

static bool read_perfs_answer(ProfileBinary *binary, const char *bytes, size_t size)
{
    g_autofree char *text = g_strchomp(g_strndup(bytes, size));
    if (*text && !text[strspn(text, "0123456789abcdef")])
        binary->build_id = g_steal_pointer(&text);
    return true;
}

static GStrv arguments_for(const char *const *first, const GPtrArray *binaries)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)first);
    for (guint i = 0; i < binaries->len; i++) {
        const ProfileBinary *binary = binaries->pdata[i];
        g_autofree char *source = source_of(binary);
        g_strv_builder_add_many(words, format_plain(binary->pid).text, source, NULL);
    }
    return g_strv_builder_end(words);
}

/* Leaves in `binaries` those that `read` is not done with. */
static bool ask(Device *device, const char *action, const char *perf, Reader read,
                GPtrArray *binaries, const Context *ctx, GError **error)
{
    if (binaries->len == 0)
        return true;
    g_autofree char *separator = g_uuid_string_random();
    g_auto(GStrv) argv = arguments_for(ARGV(action, separator, perf), binaries);
    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(Sink) sink = string_sink_new(output, (size_t)binaries->len * 8 * KIB);
    Command command = {.shell = device_script("profilers/record/build_ids.sh"),
                       .argv = (const char *const *)argv,
                       .out = sink};
    if (!device_tell(device, &command, "read build ids", ctx, error))
        return false;

    const char *at = output->str, *end = at + output->len;
    guint left = 0;
    for (guint i = 0; i < binaries->len; i++) {
        const char *next = memmem(at, (size_t)(end - at), separator, strlen(separator));
        if (!next)
            return fail(error, ERROR_ENVIRONMENT, "the build ids from %s are incomplete",
                        device_name(device));
        if (!read(binaries->pdata[i], at, (size_t)(next - at)))
            binaries->pdata[left++] = binaries->pdata[i];
        at = next + strlen(separator);
    }
    g_ptr_array_set_size(binaries, (int)left);
    return true;
}

bool build_ids_read(Device *device, const char *perf, const GPtrArray *binaries, const Context *ctx,
                    GError **error)
{
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    for (guint i = 0; i < binaries->len; i++) {
        ProfileBinary *binary = binaries->pdata[i];
        g_autofree char *source = source_of(binary);
        if (source && !binary->build_id)
            g_ptr_array_add(wanted, binary);
    }
    Context patience = context_within(ctx, PATIENCE);
    return ask(device, "beginning", perf, read_beginning, wanted, &patience, error) &&
           ask(device, "ask_perf", perf, read_perfs_answer, wanted, &patience, error);
}
