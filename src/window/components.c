#include "window/components.h"

#include <assert.h>

static Series *push_component(const SeriesShape *shape, Components *components) {
    Context *cx = shape->ev->cx;
    ARRAY_PUSH(cx, components->series, memory_zeroed(cx, shape->state_size));
    return ARRAY_LAST(components->series);
}

static void keep_components(const SeriesShape *shape, Components *components, uint32_t count) {
    for (; components->series.count > count; components->series.count--) {
        series_destroy(shape, ARRAY_LAST(components->series));
        memory_free(shape->ev->cx, ARRAY_LAST(components->series), shape->state_size);
    }
}

/* Every state can be saved and loaded, so none needs a way to be copied as well. */
static void add_copies(const SeriesShape *shape, Series *series, uint32_t count) {
    Components *components = series->components;
    uint64_t appended = series->appended;
    Snapshot saved = snapshot_for_saving(shape->ev->cx);
    series->components = NULL;
    series->appended = series->entered;
    series_serialize(shape, series, &saved);
    series->components = components;
    series->appended = appended;
    while (components->series.count < count) {
        Snapshot loaded = snapshot_for_loading(shape->ev->cx, buffer_text(&saved.out));
        series_serialize(shape, push_component(shape, components), &loaded);
        snapshot_destroy(&loaded);
    }
    snapshot_destroy(&saved);
}

static void note_list(const SeriesShape *shape, Series *series, Value list) {
    if (!series->components) {
        series->components = NEW(shape->ev->cx, Components);
    }
    Components *components = series->components;
    if (list.length != components->length) {
        components->last_of_other_length = components->last_list;
        components->other_length = components->length;
        components->length = list.length;
    }
    components->last_list = series->entered + 1;
    if (shape->is_numeric || is_list_of_numbers(shape->ev, list)) {
        components->last_of_numbers = components->last_list;
    }
    if (list.length > components->series.count) {
        add_copies(shape, series, list.length);
    }
}

void components_add(const SeriesShape *shape, Series *series, Value value, Time time) {
    bool is_list = value.kind == VALUE_LIST;
    if (is_list && value.length > 0) {
        note_list(shape, series, value);
    }
    for (uint32_t i = 0; series->components && i < series->components->series.count; i++) {
        Value item = !is_list ? value : i < value.length ? value.items[i] : value_null();
        series_add(shape, series->components->series.items[i], item, time);
    }
}

void components_evict(const SeriesShape *shape, Series *series) {
    Components *components = series->components;
    if (components->last_list <= series->left) {
        components_destroy(shape, series);
        return;
    }
    if (components->last_of_other_length <= series->left) {
        keep_components(shape, components, components->length);
    }
    EACH (component, components->series) {
        assert((*component)->left + 1 == series->left);
        series_evict(shape, *component);
    }
}

Value components_result(const SeriesShape *shape, const Series *series, const Readout *readout) {
    const Components *components = series->components;
    if (components->last_of_other_length > series->left) {
        aggregate_note_lengths(shape->ev, components->other_length, components->length);
        return value_null();
    }
    Value *results = ARENA_ARRAY(&shape->ev->arena, Value, components->length);
    for (uint32_t i = 0; i < components->length; i++) {
        results[i] = series_result(shape, components->series.items[i], readout);
    }
    return value_list(results, components->length);
}

void components_destroy(const SeriesShape *shape, Series *series) {
    keep_components(shape, series->components, 0);
    ARRAY_FREE(shape->ev->cx, series->components->series);
    memory_free(shape->ev->cx, series->components, sizeof(Components));
    series->components = NULL;
}

void components_serialize(const SeriesShape *shape, Series *series, Snapshot *s) {
    uint32_t count = snapshot_count(s, series->components ? series->components->series.count : 0);
    if (count == 0) {
        return;
    }
    if (s->is_loading) {
        series->components = NEW(s->cx, Components);
    }
    Components *components = series->components;
    assert(components);
    SNAPSHOT(s, components->last_list);
    SNAPSHOT(s, components->last_of_numbers);
    SNAPSHOT(s, components->last_of_other_length);
    SNAPSHOT(s, components->length);
    SNAPSHOT(s, components->other_length);
    for (uint32_t i = 0; i < count; i++) {
        Series *component =
            s->is_loading ? push_component(shape, components) : components->series.items[i];
        series_serialize(shape, component, s);
        if (components->length > count || component->left != series->left ||
            component->entered != component->appended ||
            (shape->evicts && component->entered != series->entered)) {
            snapshot_fail(s);
        }
    }
}
