#include "profilers/collector.h"

#include "profilers/bandwidth/collector.h"
#include "profilers/gather/gather.h"
#include "profilers/gather/log_files.h"

const Collector *const COLLECTORS[] = {
    &BANDWIDTH_COLLECTOR,
    &GATHER_COLLECTOR,
    &LOGS_COLLECTOR,
    NULL,
};
