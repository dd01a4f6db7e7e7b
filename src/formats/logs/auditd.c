/* The Linux audit log, as auditd writes it and as it comes through the kernel's log or syslog:
 *
 *   node=gate type=USER_AUTH msg=audit(1741000000.123:42): pid=1 msg='op=PAM:auth res=failed'
 *   Mar  3 11:06:40 gate kernel: [ 1.5] audit: type=1400 audit(1741000000.123:42): key=value
 *   Mar  3 11:06:40 gate audit[7]: USER_AUTH pid=7 msg='op=PAM:auth res=failed'      journald
 *
 * Text that a user controls is in quotes, or else in hexadecimal. Nothing is escaped. */
#include "formats/logs/escapes.h"
#include "formats/logs/pairs.h"
#include "formats/logs/syslog.h"
#include "time/time_text.h"

/* The kernel writes far fewer fields than that before a program's message. */
enum { ENRICHMENT_MARK = 0x1D, MAX_KERNEL_FIELDS = 16, MILLISECOND_DIGITS = 3 };

typedef struct AuditHeader {
    SyslogLine syslog;
    Text node, type, seconds, milliseconds, serial, body;
} AuditHeader;

typedef struct AuditRecord {
    JsonParser *json;
    bool has_arguments;     /* a0 and its kin are a command's words, and not a call's numbers */
    uint32_t trusted_count; /* of the pairs that stand before a program's message */
    char *words;            /* those that belong to no key */
    size_t words_length;
} AuditRecord;

static const char not_audit[] = "it is not a record of auditd, which has type=... msg=audit(...)";

static bool is_one_of(Text name, const char *const *names, size_t count) {
    for (size_t i = 0; name.length > 0 && i < count; i++) {
        if (name.bytes[0] == names[i][0] && text_is(name, names[i])) {
            return true;
        }
    }
    return false;
}

/* The kernel's log has numbers for types. */
static Text type_name(Text type) {
    static const char *const names[][2] = {
        {"1006", "LOGIN"},         {"1100", "USER_AUTH"}, {"1101", "USER_ACCT"},
        {"1103", "CRED_ACQ"},      {"1104", "CRED_DISP"}, {"1105", "USER_START"},
        {"1106", "USER_END"},      {"1107", "USER_AVC"},  {"1110", "CRED_REFR"},
        {"1112", "USER_LOGIN"},    {"1123", "USER_CMD"},  {"1130", "SERVICE_START"},
        {"1131", "SERVICE_STOP"},  {"1300", "SYSCALL"},   {"1302", "PATH"},
        {"1305", "CONFIG_CHANGE"}, {"1306", "SOCKADDR"},  {"1307", "CWD"},
        {"1309", "EXECVE"},        {"1320", "EOE"},       {"1325", "NETFILTER_CFG"},
        {"1326", "SECCOMP"},       {"1327", "PROCTITLE"}, {"1334", "BPF"},
        {"1400", "AVC"},           {"1701", "ANOM_ABEND"}};
    for (size_t i = 0; is_all_digits(type) && i < COUNT_OF(names); i++) {
        if (text_is(type, names[i][0])) {
            return text_of(names[i][1]);
        }
    }
    return type;
}

static bool is_type_name(Text text) {
    for (size_t i = 0; i < text.length; i++) {
        char c = text.bytes[i];
        if ((c < 'A' || c > 'Z') && c != '_' && !is_digit(c)) {
            return false;
        }
    }
    return text.length > 0;
}

static const char *split_stamp(Text rest, AuditHeader *header) {
    const char *close = take_byte(&rest, '[') ? memchr(rest.bytes, ']', rest.length) : NULL;
    rest = close ? text_trimmed(text_between(close + 1, rest.bytes + rest.length)) : rest;
    take_prefix(&rest, "audit: ");
    header->node = take_prefix(&rest, "node=") ? take_token(&rest) : (Text){0};
    if (!take_prefix(&rest, "type=")) {
        return not_audit;
    }
    header->type = type_name(take_token(&rest));
    take_prefix(&rest, "msg=");
    if (!take_prefix(&rest, "audit(")) {
        return not_audit;
    }
    if ((header->seconds = take_digits(&rest)).length == 0 || !take_byte(&rest, '.') ||
        (header->milliseconds = take_digits(&rest)).length != MILLISECOND_DIGITS ||
        !take_byte(&rest, ':') || (header->serial = take_digits(&rest)).length == 0 ||
        !take_byte(&rest, ')')) {
        return "its audit(...) holds no seconds and serial number; from ausearch, use --raw";
    }
    take_byte(&rest, ':');
    header->body = rest;
    return NULL;
}

static const char *split_header(Text line, AuditHeader *header) {
    *header = (AuditHeader){0};
    const char *fault = split_stamp(line, header);
    if (fault != not_audit || syslog_parse(line, &header->syslog)) {
        return fault;
    }
    Text program = header->syslog.cells[SYSLOG_PROGRAM];
    Text rest = header->syslog.cells[SYSLOG_MESSAGE];
    fault = split_stamp(text_trimmed(rest), header);
    if (fault != not_audit) {
        return fault;
    }
    header->type = take_token(&rest);
    header->body = rest;
    if (program.length == 0) {
        return split_stamp(rest, header); /* that word was a tag without a colon */
    }
    return text_is(program, "audit") && is_type_name(header->type) ? NULL : not_audit;
}

/* a0, or a0[1] for a piece of a long one. */
static bool is_argument(Text key) {
    return take_byte(&key, 'a') && take_digits(&key).length > 0 &&
           (key.length == 0 || key.bytes[0] == '[');
}

static bool holds_encoded_text(const AuditRecord *record, Text key) {
    static const char *const keys[] = {
        "proctitle", "name",   "comm",   "exe",     "cwd",    "key",     "acct",     "cmd",
        "path",      "file",   "dir",    "watch",   "ocomm",  "data",    "grp",      "new_group",
        "vm",        "device", "cgroup", "profile", "target", "srcname", "root_dir", "sw"};
    return is_argument(key) ? record->has_arguments : is_one_of(key, keys, COUNT_OF(keys));
}

static bool holds_hex_number(Text key) {
    static const char *const keys[] = {"arch", "saddr", "per", "fp", "fi", "pp", "pi", "pe", "pa"};
    return is_argument(key) || is_one_of(key, keys, COUNT_OF(keys)) || take_prefix(&key, "cap_p") ||
           text_is(key, "cap_fp") || text_is(key, "cap_fi") ||
           (take_prefix(&key, "old_p") && key.length == 1);
}

static bool is_encoded(Text value) {
    for (size_t i = 0; i < value.length; i++) {
        if (hex_digit_value(value.bytes[i]) < 0 || value.bytes[i] > 'F') {
            return false;
        }
    }
    return value.length % 2 == 0;
}

/* Zero bytes part the words of a command line, and \x01 the keys of several rules. */
static Text decoded(JsonParser *json, Text key, Text digits) {
    char *bytes = pairs_room(json);
    size_t length = decode_hex(digits, bytes);
    bool is_title = text_is(key, "proctitle");
    bool is_key = text_is(key, "key");
    while (is_title && length > 0 && bytes[length - 1] == '\0') {
        length--;
    }
    for (size_t i = 0; (is_title || is_key) && i < length; i++) {
        if (bytes[i] == (is_title ? '\0' : '\x01')) {
            bytes[i] = is_title ? ' ' : ',';
        }
    }
    return pairs_made(json, length);
}

static void add_field(AuditRecord *record, Text key, Text value, bool is_quoted) {
    JsonParser *json = record->json;
    JsonKind kind = JSON_STRING;
    if (!is_quoted && (text_is(value, "?") || text_is(value, "(null)"))) {
        value.length = 0;
    } else if (!is_quoted && is_encoded(value) && holds_encoded_text(record, key)) {
        value = decoded(json, key, value);
    } else if (!is_quoted && !holds_hex_number(key)) {
        kind = JSON_CELL;
    }
    pairs_add(json, pairs_unused_key(json, key, record->trusted_count, "msg_"), value, kind);
}

static void add_word(AuditRecord *record, Text word) {
    if (word.length == 0 || text_is(word, "}") || text_is(word, ":")) {
        return;
    }
    if (record->words_length > 0) {
        record->words[record->words_length++] = ' ';
    }
    memcpy(record->words + record->words_length, word.bytes, word.length);
    record->words_length += word.length;
}

/* SELinux's "avc:  denied  { read write } for", after its first word. */
static void take_decision(AuditRecord *record, Text *text) {
    Text rest = *text;
    Text result = take_token(&rest);
    Text permissions = rest;
    if (!text_is(take_token(&rest), "{")) {
        return;
    }
    permissions.bytes = rest.bytes;
    Text word = rest;
    while (rest.length > 0 && !text_is(word = take_token(&rest), "}")) {
    }
    permissions = text_between(permissions.bytes, text_is(word, "}") ? word.bytes : rest.bytes);
    add_field(record, text_of("seresult"), result, true);
    add_field(record, text_of("seperms"), text_trimmed(permissions), true);
    take_prefix(&rest, "for ");
    *text = rest;
}

/* Some programs put several words in op=, with no quotes. */
static Text take_phrase(Text *rest) {
    Text phrase = take_token(rest);
    for (Text after = *rest; after.length > 0; *rest = after) {
        Text word = take_token(&after);
        if (memchr(word.bytes, '=', word.length)) {
            break;
        }
        phrase = text_between(phrase.bytes, word.bytes + word.length);
    }
    return phrase;
}

static bool add_fields(AuditRecord *record, Text rest);

/* A program's own message may hold apostrophes, so it goes on to the last one. */
static bool take_message(AuditRecord *record, Text *rest) {
    const char *close = memrchr(rest->bytes, '\'', rest->length);
    Text message = close ? text_between(rest->bytes, close) : *rest;
    *rest = text_after(*rest, message.length + (close != NULL));
    record->trusted_count = MIN(record->json->tokens.count - 1, MAX_KERNEL_FIELDS);
    bool is_whole = add_fields(record, message);
    record->trusted_count = 0;
    return is_whole && close;
}

/* Takes what follows an equals sign. Old versions of PAM write "(hostname=?, res=failed)". */
static bool take_value(AuditRecord *record, Text key, Text *rest, bool *is_in_brackets) {
    *is_in_brackets |= take_byte(&key, '(');
    if (record->trusted_count == 0 && text_is(key, "msg") && take_byte(rest, '\'')) {
        return take_message(record, rest);
    }
    if (take_byte(rest, '"')) {
        const char *close = memchr(rest->bytes, '"', rest->length);
        if (close) {
            add_field(record, key, text_between(rest->bytes, close), true);
            *rest = text_between(close + 1, rest->bytes + rest->length);
        }
        return close;
    }
    Text value = text_is(key, "op") ? take_phrase(rest) : take_token(rest);
    if (*is_in_brackets && value.length > 0) {
        char last = value.bytes[value.length - 1];
        value.length -= last == ',' || last == ')';
        *is_in_brackets = last != ')';
    }
    if (!text_is(value, "{")) { /* the pairs in SADDR={ ... } follow as fields */
        add_field(record, key, value, false);
    }
    return true;
}

/* False if a quote is never closed. */
static bool add_fields(AuditRecord *record, Text rest) {
    bool is_in_brackets = false;
    while (rest.length > 0) {
        Text key = {rest.bytes, 0};
        while (key.length < rest.length && key.bytes[key.length] != ' ' &&
               key.bytes[key.length] != '=') {
            key.length++;
        }
        if (key.length > 0 && key.length < rest.length && key.bytes[key.length] == '=') {
            rest = text_after(rest, key.length + 1);
            if (!take_value(record, key, &rest, &is_in_brackets)) {
                return false;
            }
        } else if (text_is(key, "avc:")) {
            take_token(&rest);
            take_decision(record, &rest);
        } else {
            add_word(record, take_token(&rest));
        }
    }
    return true;
}

static void add_header(JsonParser *json, const AuditHeader *header) {
    const Text *cells = header->syslog.cells;
    Text time = cells[SYSLOG_TIME];
    if (header->serial.length > 0) {
        const char *digits = header->milliseconds.bytes;
        int fraction = 100 * (digits[0] - '0') + 10 * (digits[1] - '0') + (digits[2] - '0');
        time = pairs_date(json, header->seconds, SECOND, fraction * MILLISECOND);
    } else if (time.bytes == header->syslog.time) {
        memcpy(pairs_room(json), header->syslog.time, time.length);
        time = pairs_made(json, time.length);
    }
    pairs_add(json, text_of("_time"), time, JSON_STRING);
    if (cells[SYSLOG_HOST].length > 0) {
        pairs_add(json, text_of("host"), cells[SYSLOG_HOST], JSON_CELL);
    }
    if (header->node.length > 0) {
        pairs_add(json, text_of("node"), header->node, JSON_CELL);
    }
    pairs_add(json, text_of("type"), header->type, JSON_STRING);
    pairs_add(json, text_of("serial"), header->serial, JSON_CELL);
}

/* What auditd looked up follows a mark, which rsyslog writes in octal. */
static Text take_enrichment(Text *body) {
    const char *end = body->bytes + body->length;
    const char *mark = memchr(body->bytes, ENRICHMENT_MARK, body->length);
    size_t length = 1;
    for (Text rest = *body; !mark && rest.length > 0;) {
        const char *found = text_find(rest, text_of("#035"));
        rest = text_between(found ? found + strlen("#035") : end, end);
        if (text_starts_with(rest, text_of("ARCH=")) || text_starts_with(rest, text_of("UID=")) ||
            text_starts_with(rest, text_of("OUID=")) || text_starts_with(rest, text_of("AUID=")) ||
            text_starts_with(rest, text_of("SADDR="))) {
            mark = found;
            length = strlen("#035");
        }
    }
    *body = text_between(body->bytes, mark ? mark : end);
    return text_between(mark ? mark + length : end, end);
}

const char *auditd_parse(JsonParser *json, Text line) {
    AuditHeader header;
    const char *fault = split_header(text_trimmed(line), &header);
    if (fault) {
        return fault;
    }
    /* The loose words take at most the line's length, and all else three times that. */
    pairs_begin(json, 4 * line.length + MAX_SYSLOG_TIME_BYTES + TIME_TEXT_SIZE);
    AuditRecord record = {json, text_is(header.type, "EXECVE"), .words = pairs_room(json)};
    pairs_made(json, line.length);
    add_header(json, &header);
    Text enrichment = take_enrichment(&header.body);
    if (!add_fields(&record, header.body) || !add_fields(&record, enrichment)) {
        return "it is cut short: a quote is never closed";
    }
    if (record.words_length > 0) {
        pairs_add(json, text_of("message"), (Text){record.words, record.words_length}, JSON_STRING);
    }
    pairs_end(json);
    return NULL;
}

/* One audit record at the top of a syslog file says nothing of the lines after it. */
bool looks_like_auditd(Text line) {
    AuditHeader header;
    return !split_stamp(line, &header);
}
