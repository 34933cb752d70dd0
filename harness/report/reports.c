#include "harness/report/reports.h"

#include "harness/report/summary.h"

static void add_devices(json_t *devices, const char *run_dir)
{
    g_autoptr(GDir) dir = g_dir_open(run_dir, 0, NULL);
    for (const char *name = NULL; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *folder = g_build_filename(run_dir, name, NULL);
        json_array_append_new(devices, summary_of_device(folder, NULL));
    }
}

bool reports_write(const char *const *run_dirs, const char *out_dir, json_t **summary,
                   GError **error)
{
    g_autoptr(json_t) whole = json_pack("{s:i, s:[]}", "format", 1, "devices");
    for (; *run_dirs; run_dirs++)
        add_devices(json_object_get(whole, "devices"), *run_dirs);
    if (summary)
        *summary = json_incref(whole);
    g_autofree char *path = g_build_filename(out_dir, "summary.json", NULL);
    return json_save(whole, path, error);
}

void summary_print(const json_t *summary)
{
    size_t i = 0;
    json_t *device = NULL;
    json_array_foreach (json_object_get(summary, "devices"), i, device)
        summary_print_device(device);
}
