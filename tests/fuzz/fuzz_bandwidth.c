#include "profilers/bandwidth/reader.h"
#include "profilers/bandwidth/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void take_frame(void *report, BwFrame *taken)
{
    g_autoptr(BwFrame) frame = taken;
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(int));
    BwChoice choice = {.settings = &(BwSettings){.dram = true, .pmem = true}, .pids = pids};
    g_assert_cmpfloat(frame->end, >, frame->start);
    bw_report_add(report, bw_interval_new(frame, &(BwPart){frame, 1}, 1, &choice));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static BwTables *tables;
    if (!tables)
        tables = bw_tables_load(NULL, NULL);
    g_autoptr(BwNames) names = bw_names_new(tables, NULL);
    g_autoptr(BwReport) report = bw_report_new(true);
    report->warnings.is_silent = true;
    g_autoptr(Sink) reader = bw_reader_new(&(BwReading){.source = "input",
                                                        .names = names,
                                                        .warnings = &report->warnings,
                                                        .on_frame = take_frame,
                                                        .data = report});
    if (sink_write(reader, data, size, NULL))
        sink_finish(reader, NULL);
    bw_report_conclude(report);
    g_autoptr(json_t) document = bw_report_to_json(report);
    g_assert_cmpuint(json_array_size(json_object_get(document, "intervals")), ==, report->count);
    return 0;
}
