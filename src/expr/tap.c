#include "expr/tap.h"

static Value call_tap(const Call *call) {
    const Tap *tap = call->prepared;
    return tap->run(tap, call->ev);
}

const Function tap_function = {"(tap)", 0, 0, call_tap, .traits = IS_HOSTS};
