#include "tools/mine/neighbours.h"

#include "expr/function.h"

#include <assert.h>

/* Rounding must not make a search skip a point that lies just at the edge. */
static const double tolerance = 1e-7;

typedef struct VantageNode {
    double distance;          /* from the vantage point above, while the tree is built */
    double nearest, furthest; /* of this subtree, from the vantage point above */
    uint32_t point, unclaimed;
    bool is_claimed;
} VantageNode;

typedef struct RangeQuery {
    const Neighbours *neighbours;
    uint32_t point;
    uint32_t missing; /* it ends once it has found this many more */
    Indexes *claimed; /* null if it only counts */
} RangeQuery;

static double distance_between(const Neighbours *neighbours, uint32_t a, uint32_t b) {
    const Value *points = neighbours->points.items;
    return space_distance(neighbours->space, points[a], points[b]);
}

static double as_metric(const Neighbours *neighbours, double distance) {
    return neighbours->takes_root ? sqrt(distance) : distance;
}

static int vantage_order(const void *left, const void *right) {
    const VantageNode *a = left;
    const VantageNode *b = right;
    return a->distance != b->distance ? COMPARE(a->distance, b->distance)
                                      : COMPARE(a->point, b->point);
}

static void build(const Neighbours *neighbours, VantageNode *tree, uint32_t size) {
    if (size == 0) {
        return;
    }
    /* The furthest point is on the rim, from where distances tell the most. */
    VantageNode root = {0,    tree->distance, tree[size - 1].distance, tree[size - 1].point,
                        size, false};
    tree[size - 1] = *tree;
    *tree = root;
    for (uint32_t i = 1; i < size; i++) {
        tree[i].distance =
            as_metric(neighbours, distance_between(neighbours, root.point, tree[i].point));
    }
    sort_items(tree + 1, size - 1, sizeof *tree, vantage_order);
    build(neighbours, tree + 1, size / 2);
    build(neighbours, tree + 1 + size / 2, (size - 1) / 2);
}

Neighbours neighbours_make(const Space *space, Value points, double radius) {
    Neighbours neighbours = {space, points, radius,
                             space->metric == function_named(text_of("jensen_shannon")),
                             ARENA_ZEROED(&space->ev->arena, VantageNode, points.length)};
    for (uint32_t i = 0; i < points.length; i++) {
        neighbours.tree[i].point = i;
    }
    build(&neighbours, neighbours.tree, points.length);
    return neighbours;
}

/* `above` is the distance to the vantage point above. Returns how many points it has claimed. */
static uint32_t visit(RangeQuery *query, VantageNode *tree, uint32_t size, double above) {
    const Neighbours *neighbours = query->neighbours;
    if (size == 0 || query->missing == 0 || (query->claimed && tree->unclaimed == 0) ||
        MAX(tree->nearest - above, above - tree->furthest) >
            as_metric(neighbours, neighbours->radius) + tolerance * tree->furthest) {
        return 0;
    }
    double distance = distance_between(neighbours, query->point, tree->point);
    uint32_t taken = 0;
    if (!query->claimed) {
        query->missing -= distance <= neighbours->radius;
    } else if (distance <= neighbours->radius && !tree->is_claimed) {
        ARRAY_PUSH(neighbours->space->ev->cx, *query->claimed, tree->point);
        tree->is_claimed = true;
        taken++;
    }
    distance = as_metric(neighbours, distance);
    VantageNode *halves[] = {tree + 1, tree + 1 + size / 2};
    /* The half that the point lies in comes first, so that a count ends soon. */
    uint32_t first = size > 1 && distance > halves[0]->furthest;
    taken += visit(query, halves[first], (size - first) / 2, distance);
    taken += visit(query, halves[!first], (size - !first) / 2, distance);
    tree->unclaimed -= taken;
    return taken;
}

bool neighbours_number_at_least(const Neighbours *neighbours, uint32_t point, uint32_t count) {
    assert(point < neighbours->points.length);
    RangeQuery query = {neighbours, point, count, NULL};
    visit(&query, neighbours->tree, neighbours->points.length, 0);
    return query.missing == 0;
}

void neighbours_claim(const Neighbours *neighbours, uint32_t point, Indexes *claimed) {
    assert(point < neighbours->points.length);
    RangeQuery query = {neighbours, point, UINT32_MAX, claimed};
    visit(&query, neighbours->tree, neighbours->points.length, 0);
}
