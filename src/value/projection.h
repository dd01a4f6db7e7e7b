/* What rules read of their inputs, which is all that a reader needs to know of them. */
#ifndef VALUE_PROJECTION_H
#define VALUE_PROJECTION_H

#include "base/names.h"

/* How the result of an expression becomes a value. */
typedef enum XmlForm {
    FORM_CELLS,   /* as any field: null, a number, text, or a list of those */
    FORM_OPERAND, /* with XPath's own types; nodes are a list of their texts */
    FORM_MARKUP,  /* a list of the nodes as XML, or null if there are none */
} XmlForm;

/* A field whose value is found by an expression, and not by its name. */
typedef struct XmlField {
    uint32_t field;
    const struct XPath *path;
    XmlForm form;
} XmlField;

typedef struct Projection {
    Names fields; /* dotted paths; the first is FIELD_RECORD */
    ARRAY(XmlField) xml_fields;
    bool takes_only_xml;    /* and then every field is a path */
    unsigned xml_omissions; /* the optimisations that are turned off */
} Projection;

/* Null for a field that is found by its name. */
static inline const XmlField *xml_field_of(const Projection *projection, uint32_t field) {
    EACH (each, projection->xml_fields) {
        if (each->field == field) {
            return each;
        }
    }
    return NULL;
}

#endif
