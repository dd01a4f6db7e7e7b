/* Finds the points within a fixed distance of another, through a vantage-point tree. Building it
 * takes O(n log n) distances. A query takes O(log n) of them where points have few dimensions
 * and few neighbours, and n at worst.
 *
 * A subtree is a range of the array: its vantage point, the nearer half of the rest, and the
 * further half. Each knows how many of its points are not yet claimed, so a dense cluster is
 * walked once, and not once for each member. */
#ifndef TOOLS_MINE_NEIGHBOURS_H
#define TOOLS_MINE_NEIGHBOURS_H

#include "tools/mine/mine.h"

typedef struct Neighbours {
    const Space *space;
    Value points;
    double radius;
    bool takes_root; /* of distances that obey the triangle inequality only then */
    struct VantageNode *tree;
} Neighbours;

Neighbours neighbours_make(const Space *space, Value points, double radius);

/* A point is its own neighbour. */
bool neighbours_number_at_least(const Neighbours *neighbours, uint32_t point, uint32_t count);

/* Appends the neighbours that no call has claimed before. */
void neighbours_claim(const Neighbours *neighbours, uint32_t point, Indexes *claimed);

#endif
