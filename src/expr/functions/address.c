/* cidr(). An IPv4 address is held as the IPv6 address that it maps to. */
#include "expr/functions/any.h"

#include <arpa/inet.h>
#include <stdlib.h>

__extension__ typedef unsigned __int128 Address;

typedef struct AddressRange {
    Address first, last;
} AddressRange;

typedef ARRAY(AddressRange) AddressRanges; /* sorted, and apart */

/* Returns the number of bits that the address was written with, or 0. */
static int address_read(Text text, Address *address) {
    char string[INET6_ADDRSTRLEN] = "";
    uint8_t bytes[16] = {[10] = 0xFF, 0xFF};
    if (text.length >= sizeof string || memchr(text.bytes, 0, text.length)) {
        return 0;
    }
    memcpy(string, text.bytes, text.length);
    int bits = inet_pton(AF_INET, string, bytes + 12) == 1 ? 32
               : inet_pton(AF_INET6, string, bytes) == 1   ? 128
                                                           : 0;
    *address = 0;
    for (size_t i = 0; i < sizeof bytes; i++) {
        *address = *address << 8 | bytes[i];
    }
    return bits;
}

static bool range_read(Text text, AddressRange *range) {
    text = text_trimmed(text);
    const char *slash = memchr(text.bytes, '/', text.length);
    size_t address_length = slash ? (size_t)(slash - text.bytes) : text.length;
    int bits = address_read((Text){text.bytes, address_length}, &range->first);
    int prefix = slash ? 0 : bits;
    for (size_t i = address_length + 1; i < text.length; i++) {
        prefix =
            is_digit(text.bytes[i]) && prefix <= bits ? prefix * 10 + text.bytes[i] - '0' : 999;
    }
    if (bits == 0 || prefix > bits || address_length + 1 == text.length) {
        return false;
    }
    Address host = bits - prefix == 128 ? ~(Address)0 : ((Address)1 << (bits - prefix)) - 1;
    *range = (AddressRange){range->first & ~host, range->first | host};
    return true;
}

static int range_order(const void *a, const void *b) {
    return COMPARE(((const AddressRange *)a)->first, ((const AddressRange *)b)->first);
}

static int place_in_range(const void *address, const void *item) {
    const AddressRange *range = item;
    return *(const Address *)address < range->first ? -1 : *(const Address *)address > range->last;
}

static const void *prepare_ranges(Evaluator *ev, Value constant, int variant, const char **fault) {
    (void)variant;
    AddressRanges *ranges = NEW(ev->cx, AddressRanges);
    Value list = value_as_list(&constant);
    for (uint32_t i = 0; i < list.length; i++) {
        AddressRange range;
        Text text = as_text(ev, list.items[i]);
        if (!range_read(text, &range)) {
            *fault = arena_format(&ev->arena, "'%s' is not an address range such as '10.0.0.0/8'",
                                  SHOWN(text));
            return NULL;
        }
        ARRAY_PUSH(ev->cx, *ranges, range);
    }
    ARRAY_SORT(*ranges, range_order);
    uint32_t kept = 0;
    EACH (range, *ranges) {
        if (kept > 0 && range->first <= ranges->items[kept - 1].last) {
            ranges->items[kept - 1].last = MAX(ranges->items[kept - 1].last, range->last);
        } else {
            ranges->items[kept++] = *range;
        }
    }
    ranges->count = kept;
    return ranges;
}

static Truth is_in_ranges(const Call *call, Value subject, Value wanted) {
    Address address;
    if (!address_read(text_trimmed(as_text(call->ev, subject)), &address)) {
        return TRUTH_UNKNOWN;
    }
    const AddressRanges *ranges = call->prepared;
    if (ranges) {
        return ranges->count > 0 && bsearch(&address, ranges->items, ranges->count,
                                            sizeof(AddressRange), place_in_range);
    }
    Value list = value_as_list(&wanted);
    Truth truth = TRUTH_FALSE;
    for (uint32_t i = 0; i < list.length && truth != TRUTH_TRUE; i++) {
        AddressRange range;
        if (!range_read(as_text(call->ev, list.items[i]), &range)) {
            truth = TRUTH_UNKNOWN;
        } else if (place_in_range(&address, &range) == 0) {
            truth = TRUTH_TRUE;
        }
    }
    return truth;
}

static Value cidr(const Call *call) {
    return test_any(call, is_in_ranges, false);
}

const Function address_functions[] = {
    {"cidr", 2, 2, cidr, .prepare = prepare_ranges, .type = TYPE_TRUTH},
    {0},
};
