/* How a row becomes a message: its topic, its key and its body may each be a template, in which
 * {name} stands for a field of the row and {{ for a brace. */
#ifndef CONNECT_BROKER_MESSAGE_FORM_H
#define CONNECT_BROKER_MESSAGE_FORM_H

#include "connect/broker/broker_address.h"
#include "connect/broker/broker_sink.h"
#include "connect/byte_queue.h"

/* A zeroed form leaves the row as it is. */
typedef struct MessageForm {
    char *topic, *key, *body; /* null where the row has no say */
    const struct TopicSyntax *syntax;
    size_t longest_level;                /* that a field may fill */
    char filter[MAX_SUBJECT_LENGTH + 1]; /* the topic with * for each level that has a field */
    char *fields[MAX_MESSAGE_FIELDS];    /* as they come in those three, one after the other */
    size_t field_count, topic_field_count;
} MessageForm;

/* As broker_address_parse, for a sink. If the topic is a template, the address gets one that it
 * could give, with a random word for each field. */
bool message_form_read_address(MessageForm *form, const char *word, BrokerAddress *address,
                               BrokerFault *fault);
bool message_form_read_body(MessageForm *form, const char *json, BrokerFault *fault);
void message_form_free(MessageForm *form);

/* Each appends its part. `cells` are those of all the form's fields. The second gives false if the
 * row has no key. */
void message_form_write_topic(const MessageForm *form, const RowCell *cells, ByteQueue *out);
bool message_form_write_key(const MessageForm *form, const RowCell *cells, ByteQueue *out);
void message_form_write_body(const MessageForm *form, const RowCell *cells, ByteQueue *out);

#endif
