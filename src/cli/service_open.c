#include "cli/service.h"
#include "time/time.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static const double usual_interval = 5;

static void notice(const char *message) {
    fprintf(stderr, "ensue: %s\n", message);
}

EnsueStatus complain_of(const BrokerFault *fault) {
    return complain(fault->is_usage ? ENSUE_REFUSED : ENSUE_FAILED, "%s", fault->message);
}

static bool asks_for_other_than_json(const CommandLine *line) {
    bool is_other = false;
    for (const Flag *flag = line->flags; flag < line->flags + line->flag_count; flag++) {
        if (strcmp(flag->name, "format") == 0) {
            Text format = text_of(flag->value);
            is_other = !text_is_word(format, "json") && !text_is_word(format, "jsonl");
        }
    }
    return is_other;
}

static BrokerSetup setup_for(const Service *service, const char *address) {
    return (BrokerSetup){.address = address,
                         .settings_path = service->line->broker_config,
                         .identity = service->line->state_path ? service->folder.identity : NULL,
                         .is_raw = asks_for_other_than_json(service->line),
                         .notice = notice,
                         .is_stopping = is_stop_asked};
}

static Inlet *add_inlets(Service *service, size_t count) {
    Inlet *inlets = reallocarray(service->inlets, service->inlet_count + count, sizeof *inlets);
    service->inlets = inlets ? inlets : service->inlets;
    return inlets ? inlets + service->inlet_count : NULL;
}

static EnsueStatus open_broker(Service *service, const char *stream, const char *address) {
    BrokerSetup setup = setup_for(service, address);
    BrokerSource **sources;
    BrokerFault fault = {0};
    size_t count = broker_sources_open(&setup, &sources, &fault);
    if (count == 0) {
        return complain_of(&fault);
    }
    Inlet *inlets = add_inlets(service, count);
    for (size_t i = 0; inlets && i < count; i++) {
        inlets[i] =
            (Inlet){stream, broker_source_name(sources[i]), .is_live = true, .broker = sources[i]};
        service->inlet_count++;
    }
    free(sources);
    return inlets ? ENSUE_OK : complain(ENSUE_FAILED, "out of memory");
}

static EnsueStatus open_input(Service *service, char *word, bool are_pipes_live) {
    const char *stream;
    const char *path = input_path(word, &stream);
    if (is_broker_address(path)) {
        return open_broker(service, stream, path);
    }
    const char *name = input_shown(path);
    for (size_t i = 0; name != path && i < service->inlet_count; i++) {
        if (service->inlets[i].name == name) {
            return complain(ENSUE_REFUSED, "standard input is given twice");
        }
    }
    Inlet *inlet = add_inlets(service, 1);
    if (!inlet) {
        return complain(ENSUE_FAILED, "out of memory");
    }
    *inlet = (Inlet){stream, name, .notice = notice};
    service->inlet_count++;
    const char *fault = inlet_open_file(inlet, path, service->line->follows, are_pipes_live);
    return fault ? complain(ENSUE_FAILED, "cannot open %s: %s", SHOWN(text_of(name)), fault)
                 : ENSUE_OK;
}

static EnsueStatus add_inputs(Service *service) {
    EnsueStatus status = ENSUE_OK;
    for (size_t i = 0; i < service->inlet_count && status == ENSUE_OK; i++) {
        const Inlet *inlet = &service->inlets[i];
        service->has_live_inlet |= inlet->is_live;
        status = (inlet->is_live ? ensue_add_live_input : ensue_add_input)(
            service->job.engine, inlet->stream, inlet->name);
    }
    return job_checked(&service->job, status);
}

static EnsueStatus open_output(Service *service, int which) {
    const char *path = service_output_path(service, which);
    FileSink *sink = service_output(service, which);
    if (path && which == OUTPUT_ROWS && is_broker_address(path)) {
        BrokerSetup setup = setup_for(service, path);
        BrokerFault fault = {0};
        return (service->job.broker = broker_sink_open(&setup, &fault)) ? ENSUE_OK
                                                                        : complain_of(&fault);
    }
    if (!path && which == OUTPUT_REJECTS) {
        return ENSUE_OK;
    }
    EnsueStatus status = job_open_sink(&service->job, sink, path ? path : "-");
    for (size_t i = 0; i < service->inlet_count && status == ENSUE_OK && path; i++) {
        status = is_same_file(&sink->identity, &service->inlets[i].file.identity)
                     ? refuse_output_in_use(path)
                     : ENSUE_OK;
    }
    if (status != ENSUE_OK || !path || !sink->has_old_contents) {
        return status;
    }
    /* So that rows go on at the start of a file that is truncated to rotate it. */
    int error = fcntl(sink->descriptor, F_SETFL, O_APPEND) != 0 ? errno : 0;
    if (!error && service->line->state_path) {
        error = (service->written[which] = open(path, O_RDONLY)) < 0 ? errno : sync_parent_of(path);
    }
    return output_checked(path, error);
}

static EnsueStatus open_state(Service *service) {
    const CommandLine *line = service->line;
    char *unit = NULL;
    double count = line->checkpoint ? strtod(line->checkpoint, &unit) : usual_interval;
    Time length = !unit || text_is(text_of(line->checkpoint), "0")
                      ? SECOND
                      : time_unit_named(text_trimmed(text_of(unit)));
    if (unit && (!is_digit(*line->checkpoint) || !length)) {
        return complain(ENSUE_REFUSED, "--checkpoint takes a duration such as 5s, not '%s'",
                        SHOWN(text_of(line->checkpoint)));
    }
    service->interval = count * time_in_seconds(length);
    if (!line->state_path) {
        return line->checkpoint ? complain(ENSUE_REFUSED, "--checkpoint needs --state DIR")
                                : ENSUE_OK;
    }
    int error = state_folder_open(&service->folder, line->state_path);
    return !error ? ENSUE_OK
                  : complain(ENSUE_FAILED, "cannot use %s for the state: %s",
                             SHOWN(text_of(line->state_path)),
                             error == EWOULDBLOCK ? "it is locked by another process"
                                                  : strerror(error));
}

EnsueStatus service_open(Service *service) {
    const CommandLine *line = service->line;
    service->folder = (StateFolder){.descriptor = -1, .lock = -1};
    service->written[OUTPUT_ROWS] = service->written[OUTPUT_REJECTS] = -1;
    EnsueStatus status = job_create(&service->job, line, NULL);
    status = status == ENSUE_OK ? open_state(service) : status;
    bool are_pipes_live = line->is_live || line->follows || reads_broker(line);
    for (size_t i = 0; i < line->input_count && status == ENSUE_OK; i++) {
        status = open_input(service, line->inputs[i], are_pipes_live);
    }
    status = status == ENSUE_OK ? add_inputs(service) : status;
    for (int which = 0; which < OUTPUT_COUNT && status == ENSUE_OK; which++) {
        status = open_output(service, which);
    }
    BrokerFault fault = {0};
    if (status == ENSUE_OK && line->metrics &&
        !(service->metrics = metrics_server_start(line->metrics, &fault))) {
        return complain_of(&fault);
    }
    return status;
}

void service_close(Service *service) {
    if (service->metrics) {
        metrics_server_stop(service->metrics);
    }
    for (size_t i = 0; i < service->inlet_count; i++) {
        inlet_close(&service->inlets[i]);
    }
    if (service->job.broker) {
        broker_sink_close(service->job.broker);
    }
    for (int which = 0; which < OUTPUT_COUNT; which++) {
        if (service->written[which] >= 0) {
            close(service->written[which]);
        }
    }
    state_folder_close(&service->folder);
    job_close(&service->job);
    free(service->inlets);
}

/* Why the inputs that are sorted cannot be read again, or null. */
static const char *hindrance_to_rereading(const Service *service) {
    for (size_t i = 0; i < service->inlet_count; i++) {
        const Inlet *inlet = &service->inlets[i];
        if (ensue_rereads(service->job.engine, i) && !inlet_is_regular(inlet)) {
            return "a pipe that is sorted cannot be read again";
        }
    }
    return service->line->report_path ? "--report is about one set of rules" : NULL;
}

/* The old engine is saved, and a new one is loaded from that, as after a restart. */
void service_reload(Service *service) {
    Job *job = &service->job;
    Ensue *old = job->engine;
    EnsueBytes checkpoint;
    const char *hindrance = hindrance_to_rereading(service);
    if (hindrance) {
        complain(ENSUE_OK, "the rules are not reloaded: %s", hindrance);
        return;
    }
    if (ensue_save(old, (EnsueBytes){0}, &checkpoint) != ENSUE_OK || !checkpoint.bytes) {
        return;
    }
    EnsueStatus status = job_start_engine(job);
    status = status == ENSUE_OK ? add_inputs(service) : status;
    status = status == ENSUE_OK ? job_checked(job, ensue_restore(job->engine, checkpoint, true))
                                : status;
    if (status != ENSUE_OK) {
        ensue_destroy(job->engine);
        job->engine = old;
        complain(ENSUE_OK, "the rules are not reloaded, and the old ones go on");
        return;
    }
    ensue_continue_silence(job->engine, old);
    ensue_destroy(old);
    for (size_t i = 0; i < service->inlet_count; i++) {
        if (ensue_rereads(job->engine, i)) {
            inlet_rewind(&service->inlets[i]);
        }
    }
    bool has_changes;
    const char *changes = ensue_rule_changes(job->engine, &has_changes);
    complain(ENSUE_OK, "the rules are reloaded%s%s", *changes ? "; " : "", changes);
    service->has_read = true;
}
