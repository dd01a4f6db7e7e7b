/* The one automaton of a stream, and the columns that its expressions give.
 *
 * The order of calls is create; add, for each expression; and then, for each batch, the scanner's
 * calls, and fill for each expression. */
#ifndef XML_PATH_EXTRACTOR_H
#define XML_PATH_EXTRACTOR_H

#include "xml/path/query.h"

typedef struct XmlExtractor XmlExtractor;

typedef struct XmlColumn {
    XmlForm form;
    uint32_t operation;
    XmlExtractor *apart; /* its own automaton, if unification is off */
} XmlColumn;

struct XmlExtractor {
    XmlScanner *scanner;
    XmlQuery query;
    ARRAY(XmlColumn) columns;
    uint64_t batch;
};

XmlExtractor *xml_extractor_create(Context *cx, unsigned omissions, const XmlSchema *schema);
uint32_t xml_extractor_add(XmlExtractor *extractor, const XmlField *field);

/* A value for each document of the batch. */
void xml_extractor_fill(XmlExtractor *extractor, uint32_t number, Value *column, Arena *arena);

/* Warns of each element that paths name and that never came, if a likelier name did. */
void xml_extractor_warn(const XmlExtractor *extractor, const char *source);

#endif
