/* Local times that are read in the wrong zone are all ahead of the wall clock by the same gap. */
#ifndef ENGINE_NOTICES_ZONE_ADVICE_H
#define ENGINE_NOTICES_ZONE_ADVICE_H

#include "base/text.h"
#include "time/zone.h"

/* The end of a message on events that are `lead` ahead when read in `zone`. It is empty unless they
 * would be on time in another zone. */
Shown zone_advice(const Zone *zone, Time wall, Time lead);

#endif
