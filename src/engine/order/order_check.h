/* Finds out whether a file is in time order, with a reader of its own that decodes only the times.
 *
 * While an input has a check, the host's bytes go to the check's reader. The input's own reader is
 * not touched, so it can go on once the host has gone back by as many bytes as the check took. */
#ifndef ENGINE_ORDER_ORDER_CHECK_H
#define ENGINE_ORDER_ORDER_CHECK_H

#include "formats/reader.h"

typedef struct Input Input;
typedef struct OrderCheck OrderCheck;

typedef enum OrderVerdict { ORDER_NEEDS_BYTES, ORDER_HOLDS, ORDER_BROKEN } OrderVerdict;

/* It begins where the input's reader is; or with the next byte, as the first of the file. */
OrderCheck *order_check_create(Input *input, bool is_from_start);
void order_check_destroy(OrderCheck *check);

/* With ORDER_BROKEN, gives the line of the first record that is older than one before it. */
OrderVerdict order_check_run(OrderCheck *check, uint64_t *line);

Reader *order_check_reader(OrderCheck *check);
uint64_t order_check_bytes_taken(const OrderCheck *check);

/* No more bytes will come. Unless `is_whole`, the last record is not complete. */
void order_check_stop(OrderCheck *check, bool is_whole);
bool order_check_was_stopped(const OrderCheck *check);

#endif
