/* The way of a row from the runtime to the host. */
#ifndef ENGINE_OUTPUT_OUTPUT_H
#define ENGINE_OUTPUT_OUTPUT_H

#include "ensue.h"
#include "exec/runtime.h"

RowSink engine_output_open(Ensue *engine, bool has_times);
void engine_output_close(Ensue *engine);

#endif
