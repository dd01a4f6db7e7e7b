#include "connect/kafka/kafka_monitor.h"

#include <stdatomic.h>

enum { ANSWER_MS = 1500, LAST_COMMIT_MS = 1500 };

typedef rd_kafka_topic_partition_list_t Offsets;

typedef struct Prober {
    KafkaMonitor *monitor;
    KafkaClient client;
    Offsets *ends; /* of the last answer, or null */
    int64_t answered_at;
    bool is_in_lapse, has_noted_lapse;

    Offsets *committed; /* or null */
    bool is_committing, has_noted_refusal;
} Prober;

static void replace(Offsets **place, Offsets *offsets) {
    if (*place) {
        rd_kafka_topic_partition_list_destroy(*place);
    }
    *place = offsets;
}

static rd_kafka_resp_err_t first_error(rd_kafka_resp_err_t error, const Offsets *offsets) {
    for (int i = 0; !error && offsets && i < offsets->cnt; i++) {
        error = offsets->elems[i].err;
    }
    return error;
}

/* Null if the cluster has not said. */
static Offsets *ask_ends(KafkaClient *client) {
    int count = (int)kafka_ask_partitions(client);
    if (count == 0 || !link_is_running(client->link)) {
        return NULL;
    }
    Offsets *ends = rd_kafka_topic_partition_list_new(count);
    for (int i = 0; i < count; i++) {
        rd_kafka_topic_partition_list_add(ends, client->link->address.subject, i)->offset =
            RD_KAFKA_OFFSET_END;
    }
    if (first_error(rd_kafka_offsets_for_times(client->handle, ends, ANSWER_MS), ends)) {
        replace(&ends, NULL);
    }
    return ends;
}

static bool has_shrunk(const Offsets *before, const Offsets *now) {
    bool has = before && now->cnt < before->cnt;
    for (int i = 0; before && !has && i < before->cnt; i++) {
        has = now->elems[i].offset < before->elems[i].offset;
    }
    return has;
}

/* An outage is the reader's to report, so this is for a cluster that answers only that one. */
static void note_long_lapse(Prober *prober) {
    BrokerLink *link = prober->client.link;
    if (!link_is_up(link)) {
        prober->answered_at = milliseconds_now();
    } else if (!prober->has_noted_lapse &&
               milliseconds_now() - prober->answered_at > 2 * (int64_t)LINK_TIMEOUT_MS) {
        prober->has_noted_lapse = true;
        link_notice(link, link->shown.string,
                    "the cluster does not say where the partitions end, so silence is not counted");
    }
}

static void probe(Prober *prober) {
    KafkaMonitor *monitor = prober->monitor;
    Offsets *ends = ask_ends(&prober->client);
    monitor->lapse_count += prober->is_in_lapse != !ends;
    prober->is_in_lapse = !ends;
    if (!ends) {
        note_long_lapse(prober);
        return;
    }
    monitor->lapse_count += has_shrunk(prober->ends, ends);
    prober->answered_at = milliseconds_now();
    prober->has_noted_lapse = false;
    replace(&prober->ends, rd_kafka_topic_partition_list_copy(ends));
    Offsets *untaken = atomic_exchange(&monitor->ends, ends);
    replace(&untaken, NULL);
    link_wake(monitor->link);
}

static void on_commit(rd_kafka_t *handle, rd_kafka_resp_err_t error, Offsets *offsets, void *user) {
    (void)handle;
    Prober *prober = user;
    const BrokerLink *link = prober->client.link;
    error = first_error(error, offsets);
    if (error && !prober->has_noted_refusal) {
        link_notice(link, link->shown.string,
                    "cannot commit the offsets for kafka.group (%s); the checkpoints still hold",
                    rd_kafka_err2str(error));
    }
    prober->has_noted_refusal = error;
    prober->is_committing = false;
    if (error) {
        replace(&prober->committed, NULL);
    }
}

static bool are_equal(const Offsets *a, const Offsets *b) {
    bool are = a && a->cnt == b->cnt;
    for (int i = 0; are && i < a->cnt; i++) {
        are = a->elems[i].partition == b->elems[i].partition &&
              a->elems[i].offset == b->elems[i].offset;
    }
    return are;
}

static void commit(Prober *prober) {
    BrokerLink *link = prober->client.link;
    if (!link->settings.values[SETTING_GROUP] || prober->is_committing) {
        return;
    }
    Offsets *saved = rd_kafka_topic_partition_list_new(1);
    for (size_t i = 0; i < link->source_count; i++) {
        int64_t next = broker_source_saved(broker_source_of(link, i)).next;
        if (next != FROM_EARLIEST) {
            rd_kafka_topic_partition_list_add(saved, link->address.subject, (int32_t)i)->offset =
                next;
        }
    }
    if (saved->cnt == 0 || are_equal(prober->committed, saved)) {
        replace(&saved, NULL);
        return;
    }
    replace(&prober->committed, saved);
    prober->is_committing = true;
    rd_kafka_resp_err_t error = rd_kafka_commit_queue(prober->client.handle, saved,
                                                      prober->client.events, on_commit, prober);
    if (error) {
        on_commit(NULL, error, NULL, prober);
    }
}

/* The checkpoint of a stop comes just before the link closes. */
static void commit_last(Prober *prober) {
    int64_t deadline = milliseconds_now() + LAST_COMMIT_MS;
    for (int turn = 0; turn < 2; turn++) {
        commit(prober);
        while (prober->is_committing && milliseconds_now() < deadline) {
            rd_kafka_poll(prober->client.handle, LINK_TICK_MS);
        }
    }
}

static void *watch(void *argument) {
    KafkaMonitor *monitor = argument;
    BrokerLink *link = monitor->link;
    Prober prober = {
        monitor, {.link = link, .is_monitor = true}, .answered_at = milliseconds_now()};
    if (kafka_open(&prober.client)) {
        while (link_is_running(link)) {
            int64_t next = milliseconds_now() + LINK_PROBE_MS;
            probe(&prober);
            commit(&prober);
            link_pause_until(link, next);
        }
        commit_last(&prober);
    }
    kafka_close(&prober.client);
    replace(&prober.ends, NULL);
    replace(&prober.committed, NULL);
    return NULL;
}

void kafka_monitor_start(KafkaMonitor *monitor, BrokerLink *link) {
    monitor->link = link;
    int error = pthread_create(&monitor->thread, NULL, watch, monitor);
    monitor->has_thread = !error;
    if (error) {
        link_fail(link, "cannot start a thread: %s", strerror(error));
    }
}

void kafka_monitor_close(KafkaMonitor *monitor) {
    if (monitor->has_thread) {
        pthread_join(monitor->thread, NULL);
    }
    Offsets *untaken = kafka_monitor_take_ends(monitor);
    replace(&untaken, NULL);
}

Offsets *kafka_monitor_take_ends(KafkaMonitor *monitor) {
    return atomic_exchange(&monitor->ends, NULL);
}
