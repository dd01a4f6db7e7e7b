#include "base/utf8.h"
#include "engine/engine.h"

#include <inttypes.h>

enum { MAX_REPORTED = 10 };

/* JSON cannot hold bytes that are not UTF-8, so each stands as its Latin-1 character. */
static void append_as_utf8(Buffer *out, Text text) {
    while (text.length > 0) {
        uint32_t code;
        size_t length = utf8_decode(text, &code);
        if (length > 0) {
            buffer_append(out, (Text){text.bytes, length});
        } else {
            out->length += utf8_encode((unsigned char)text.bytes[0], buffer_reserve(out, 4));
        }
        text = text_after(text, MAX(length, 1));
    }
}

static void append_member(Buffer *out, const char *opening, Text text) {
    Buffer valid = buffer_make(out->cx);
    buffer_reserve(&valid, 1);
    append_as_utf8(&valid, text);
    buffer_append(out, text_of(opening));
    print_json_text(out, buffer_text(&valid));
    buffer_destroy(&valid);
}

static void write_reject(const Input *input, uint64_t line, const char *cause, Text written) {
    Ensue *engine = input->engine;
    Buffer out = buffer_make(&engine->cx);
    append_member(&out, "{\"source\":", text_of(input->reader.name));
    buffer_format(&out, ",\"line\":%" PRIu64, line);
    append_member(&out, ",\"cause\":", text_of(cause));
    append_member(&out, ",\"text\":", written);
    buffer_append(&out, text_of("}\n"));
    int error = engine->host.write_reject(engine->host.user, out.bytes, out.length);
    if (error) {
        fail(&engine->cx, FAILURE_RUNNING, "cannot write the rejects: %s", strerror(error));
    }
    buffer_destroy(&out);
}

void set_aside(void *owner, uint64_t line, const char *cause, Text written) {
    Input *input = owner;
    Ensue *engine = input->engine;
    if (input->rejects.strict_fault || input_is_muted(input)) {
        return;
    }
    input->rejects.count++;
    if (input->resumed.faults_to_skip > 0) {
        input->resumed.faults_to_skip--;
        return;
    }
    written.length -= text_ends_with(written, text_of("\r"));
    if (engine->host.write_reject) {
        write_reject(input, line, cause, written);
    }
    if (!engine->options.is_strict && ++engine->rejects.count > MAX_REPORTED) {
        return;
    }
    const char *message = arena_format(
        &engine->arena, "%s:%" PRIu64 ": %s: %s\n  %s", SHOWN(text_of(input->reader.name)), line,
        engine->options.is_strict ? "error" : "set aside", cause, SHOWN(written));
    if (engine->options.is_strict) {
        input->rejects.strict_fault = message;
    } else {
        notify(&engine->cx, "%s", message);
    }
}

void report_set_aside(Ensue *engine) {
    uint64_t count = engine->rejects.count;
    if (count == 0) {
        return;
    }
    Buffer out = buffer_make(&engine->cx);
    buffer_format(&out, "%" PRIu64 " record%s set aside", count, count == 1 ? " was" : "s were");
    if (engine->rejects.late_count > 0) {
        buffer_format(&out, "; %" PRIu64 " came late, which --sort or --lateness %s would mend",
                      engine->rejects.late_count,
                      duration_shown(engine->rejects.needed_lateness).string);
    }
    if (count > MAX_REPORTED && !engine->host.write_reject) {
        buffer_format(&out, "; --rejects FILE keeps them all");
    }
    notify(&engine->cx, "%s", buffer_string(&out));
}
