/* Takes in the logs' rows, and sees that their trends can be combined. */
#include "expr/functions/distance.h"
#include "tools/mine/mine.h"
#include "value/collection.h"
#include "value/copy.h"

#include <inttypes.h>

/* Its source, and then its key and window, which are the other members of its row. */
static const char *log_name(Context *cx, const char *source, Value row) {
    Buffer out = buffer_make(cx);
    buffer_append(&out, text_of(SHOWN(text_of(source))));
    for (size_t i = 0; i < value_item_count(row); i += 2) {
        Text name = text_in(row.items[i]);
        if (name.length == 0 || name.bytes[0] != '_' || text_is(name, "_window") ||
            text_is(name, "_part")) {
            buffer_format(&out, ", %s ", SHOWN(name));
            print_json(&out, row.items[i + 1], &(TimeStyle){0});
        }
    }
    return buffer_string(&out);
}

static bool has_null(Value trend) {
    bool has = trend.kind == VALUE_NULL;
    for (size_t i = 0; i < value_item_count(trend); i++) {
        has |= trend.items[i].kind == VALUE_NULL;
    }
    return has;
}

static void check_shape(const Logs *logs, Arena *arena, const char *source, Value row,
                        Value trend) {
    if (!trend_is_numeric(trend)) {
        fail(arena->cx, FAILURE_USAGE,
             "the trend of %s is not a number, or a list or map of numbers; for a set, use "
             "--using union",
             log_name(arena->cx, source, row));
    }
    if (logs->count > 0 && !trends_fit(logs->items->trend, trend)) {
        fail(arena->cx, FAILURE_USAGE,
             "the trends have different shapes: %s for %s, but %s for %s; sets need --using union",
             trend_shape(logs->items->trend, arena), logs->first_name, trend_shape(trend, arena),
             log_name(arena->cx, source, row));
    }
}

void logs_add(Logs *logs, Arena *arena, Method method, const char *source, Value row) {
    Value trend = *pairs_find(row, value_text(text_of(TREND_MEMBER)));
    double length = real_in(*pairs_find(row, value_text(text_of(LENGTH_MEMBER))));
    if (length == 0 || has_null(trend)) {
        logs->trendless_count++;
        return;
    }
    if (method != METHOD_UNION) {
        check_shape(logs, arena, source, row, trend);
    }
    logs->first_name = logs->first_name ? logs->first_name : log_name(arena->cx, source, row);
    ARRAY_PUSH(arena->cx, *logs, (Log){value_copy_to_arena(trend, arena), length});
}

void logs_check(const Logs *logs, Context *cx) {
    if (logs->count == 0) {
        fail(cx, FAILURE_RUNNING, "no log has a trend: %s",
             logs->trendless_count > 0
                 ? "each is empty, or --trend gives null for it"
                 : "the inputs have no events, or too few to fill one --window");
    }
    if (logs->trendless_count > 0) {
        notify(cx, "warning: left out %" PRIu64 " log%s with no events or a null in the trend",
               logs->trendless_count, plural(logs->trendless_count));
    }
}
