/* A finished chart as JSON: readable for scripts, and compact for the page. */
#pragma once

#include "profilers/logs/chart.h"

/* `rows` of the result. */
json_t *chart_rows_json(const Chart *chart);

/* `events` of the result. */
json_t *chart_events_json(const Chart *chart);

/* What timeline_page.js draws. */
json_t *chart_page_json(const Chart *chart);
