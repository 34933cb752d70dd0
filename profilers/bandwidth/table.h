/* The table for people. */
#pragma once

#include "profilers/bandwidth/report.h"

#include <stdio.h>

/* It starts zeroed, apart from `out`. */
typedef struct {
    FILE *out;
    bool shows[BW_FIGURES];
    bool has_tasks, has_heading;
} BwTable;

/* For BwReport.show; `data` is a BwTable. */
bool bw_table_show(void *data, const BwReport *report, const BwInterval *interval);

void bw_table_summarise(BwTable *table, const BwReport *report);
