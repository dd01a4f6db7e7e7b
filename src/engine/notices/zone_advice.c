#include "engine/notices/zone_advice.h"

#include <stdio.h>
#include <stdlib.h>

#define QUARTER (15 * MINUTE)
#define TOLERANCE (2 * MINUTE)

enum { NEPAL = 5 * 60 + 45, FURTHEST_EAST = 14 * 60 }; /* in minutes */

Shown zone_advice(const Zone *zone, Time wall, Time lead) {
    Shown advice = {""};
    Time gap = (MIN(lead, 2 * DAY) + QUARTER / 2) / QUARTER * QUARTER;
    int offset = (int)((zone_local(zone, wall) - wall + gap) / MINUTE);
    if (gap > 0 && llabs(lead - gap) <= TOLERANCE && offset <= FURTHEST_EAST &&
        (offset % 30 == 0 || offset == NEPAL)) {
        snprintf(advice.string, sizeof advice.string,
                 "; if these are local times, name their zone, as in --tz %c%02d:%02d",
                 offset < 0 ? '-' : '+', abs(offset) / 60, abs(offset) % 60);
    }
    return advice;
}
