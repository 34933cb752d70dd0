/* junit.xml: a suite for each device, with a case for each benchmark, each gate and the run. */
#pragma once

#include "harness/report/overview.h"

GString *junit_format(const Overview *overview);
