#include "profilers/gather/models.h"

#include "profilers/gather/patterns.h"

#include <string.h>

/* graph.pb.gz is as much a model as graph.pb. */
static bool is_one_of(GStrv patterns, const char *name)
{
    g_autofree char *plain = g_strndup(name, strlen(name) - packed_suffix_length(name));
    return name_matches((const char *const *)patterns, plain);
}

void model_guard_survey(ModelGuard *guard, const GPtrArray *listing)
{
    guard->work_folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < listing->len; i++) {
        const Listed *file = listing->pdata[i];
        g_autofree char *name = g_path_get_basename(file->path);
        if (is_one_of(guard->profile->compiler_logs, name))
            g_hash_table_add(guard->work_folders, g_path_get_dirname(file->path));
    }
}

void model_guard_clear(ModelGuard *guard)
{
    g_clear_pointer(&guard->work_folders, g_hash_table_unref);
}

static bool is_compilers_work(const ModelGuard *guard, const char *path)
{
    g_autofree char *folder = g_strdup(path);
    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        if (g_hash_table_contains(guard->work_folders, folder))
            return true;
    }
    return guard->is_compiler_folder;
}

static bool is_in_model_folder(const ModelGuard *guard, const Listed *file)
{
    g_autofree char *top = g_path_get_basename(file->root->path);
    g_autofree char *path = g_build_filename(top, listed_relative_path(file), NULL);
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    for (char **part = parts; *part && part[1]; part++) {
        g_autofree char *folder = g_strconcat(*part, "/", NULL);
        if (is_one_of(guard->profile->model_files, folder))
            return true;
    }
    return false;
}

const char *model_guard_objection(const ModelGuard *guard, const Listed *file)
{
    const Profile *profile = guard->profile;
    g_autofree char *name = g_path_get_basename(file->path);
    if (is_one_of((char *[]){"*.pb", "*.pbtxt", NULL}, name))
        return guard->model_data && guard->pb_files ? NULL
                                                    : "a .pb file; -m with --pb-files takes it";
    if (guard->model_data || is_one_of(profile->compiler_logs, name) ||
        is_one_of(profile->compiler_files, name))
        return NULL;
    if (is_one_of(profile->model_files, name) || is_in_model_folder(guard, file))
        return "a model file; -m takes it";
    return is_compilers_work(guard, file->path)
               ? "the compiler's work, which may reveal the model; -m takes it"
               : NULL;
}
