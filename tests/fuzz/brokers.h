/* The fuzz targets for what comes from brokers. Each aborts on a fault. */
#ifndef TESTS_FUZZ_BROKERS_H
#define TESTS_FUZZ_BROKERS_H

#include "base/text.h"

/* Takes payloads with a byte 0x1D between them. Each row must have the key of its message. */
void fuzz_messages(Text input, uint8_t choice);

/* Takes the bytes as a packed message, and as damage between two entries of a journal. */
void fuzz_journal(Text input, uint8_t choice);

#endif
