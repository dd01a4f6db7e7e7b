/* The default values that a DTD gives to attributes, and their insertion in a document. */
#ifndef XML_DEFAULTS_H
#define XML_DEFAULTS_H

#include "value/snapshot.h"
#include "xml/syntax.h"

enum { MAX_DEFAULTS_GROWTH = 16 << 20 };

typedef struct XmlDefault XmlDefault;

typedef struct XmlDefaults {
    Arena arena;
    ARRAY(XmlDefault *) declared;
    Table by_name;
    bool has_values;
    const struct XmlDefaults *fallback; /* or null */
} XmlDefaults;

/* The first declaration holds. `literal` has its quotes, or is empty if there is no default. */
void xml_defaults_add(XmlDefaults *defaults, Text element, Text attribute, Text literal);
/* From just after `<!ATTLIST`, in padded text. */
void xml_defaults_declare(XmlDefaults *defaults, Text rest);
void xml_defaults_clear(XmlDefaults *defaults);
void xml_defaults_serialize(XmlDefaults *defaults, Snapshot *s);

/* Writes a well-formed document with the attributes that it lacks. False if they pass the limit. */
bool xml_defaults_apply(const XmlDefaults *defaults, Text document, Buffer *out);

static inline bool xml_has_defaults(const XmlDefaults *defaults) {
    return defaults->has_values || (defaults->fallback && defaults->fallback->has_values);
}

#endif
