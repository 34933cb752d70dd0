/* One row for the system in each interval, one for each task, and one for the remainder. */
#pragma once

#include "profilers/bandwidth/report.h"

/* For BwReport.show; `data` is a FILE. The heading comes before the first interval. */
bool bw_csv_show(void *data, const BwReport *report, const BwInterval *interval);
