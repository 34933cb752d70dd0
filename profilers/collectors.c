#include "profilers/collector.h"

const Collector *const COLLECTORS[] = {
    NULL,
};
