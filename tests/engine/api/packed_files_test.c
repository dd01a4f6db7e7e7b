/* Compressed files, which the host pulls through an unpacker. */
#include "api_test.h"

typedef struct PackedFile {
    EnsueBytes bytes;
    size_t position;
    EnsueUnpacker *unpacker;
    bool is_at_leftover;
} PackedFile;

static int rewind_file(void *user, size_t input, uint64_t length) {
    PackedFile *file = user;
    CHECK(input == 0 && length == UINT64_MAX);
    ensue_unpacker_destroy(file->unpacker);
    *file = (PackedFile){.bytes = file->bytes, .unpacker = ensue_unpacker_create()};
    return 0;
}

/* A byte at a time, in and out. */
static EnsueStatus unpack_byte(PackedFile *file, char *room, size_t *length) {
    EnsueRequest packed;
    EnsueStatus status;
    while ((status = ensue_unpack(file->unpacker, room, 1, length, &packed)) == ENSUE_NEEDS_INPUT) {
        size_t count = file->position < file->bytes.length;
        memcpy(packed.room, file->bytes.bytes + file->position, count);
        file->position += count;
        ensue_unpacker_supply(file->unpacker, count);
    }
    return status;
}

static EnsueStatus pull_packed(Run *run, EnsueBytes bytes) {
    PackedFile file = {.bytes = bytes, .unpacker = ensue_unpacker_create()};
    start(run, "FROM s SELECT x", NULL, NULL);
    ensue_add_file_input(run->engine, NULL, "s.csv.gz", rewind_file, &file);
    EnsueRequest request;
    EnsueStatus status;
    while ((status = ensue_run(run->engine, &request)) == ENSUE_NEEDS_INPUT) {
        size_t length;
        status = unpack_byte(&file, request.room, &length);
        if (status == ENSUE_FAILED) {
            CHECK_TEXT(ensue_unpacker_message(file.unpacker), "the gzip data is cut short");
            break;
        }
        if (status == ENSUE_SET_ASIDE && !file.is_at_leftover) {
            file.is_at_leftover = true;
            ensue_next_file(run->engine, false);
            continue;
        }
        ensue_set_aside_leftover(run->engine, request.input, file.unpacker);
        ensue_supply(run->engine, length);
    }
    ensue_unpacker_destroy(file.unpacker);
    stop(run);
    return status;
}

static void test_unpacking(void) {
    static const char row[] = "{\"_rule\":\"rule1\",\"_time\":1,\"x\":2}\n";
    /* The plain text in gzip, then two zeros, then something else. */
    static const char plain[] = "ts,x\n1,2\n";
    static const char packed[] = "\x1F\x8B\x08\x00\x00\x00\x00\x00\x02\x03\x2B\x29\xD6\xA9\xE0"
                                 "\x32\xD4\x31\xE2\x02\x00\xCE\x49\x20\xB8\x09\x00\x00\x00"
                                 "\0\0more";
    size_t all = sizeof packed - 1;
    Run run;
    CHECK(pull_packed(&run, (EnsueBytes){plain, sizeof plain - 1}) == ENSUE_OK);
    CHECK_TEXT(run.rows, row);
    CHECK(pull_packed(&run, (EnsueBytes){packed, all - 4}) == ENSUE_OK);
    CHECK_TEXT(run.rows, row);
    CHECK(pull_packed(&run, (EnsueBytes){packed, all}) == ENSUE_SET_ASIDE);
    CHECK_TEXT(run.rows, row);
    CHECK(pull_packed(&run, (EnsueBytes){packed, all - 7}) == ENSUE_FAILED);
}

void test_packed_files(void) {
    test_unpacking();
}
