/* All the expressions on a stream, as one graph of operations in which equal parts are one.
 *
 * An operation runs once for a whole batch of documents, and only if something asks for its result.
 * It has a context, which is a list of nodes, and gives a result for each of those, its owners:
 *
 *   nodes:             (owner, node) pairs, by owner and then in document order
 *   a boolean:         the owners for which it is true
 *   numbers, strings:  one for each owner, or one for all
 *
 * The context of a predicate is the list of nodes that it filters, and that of a whole expression
 * is the batch's documents. */
#ifndef XML_PATH_QUERY_H
#define XML_PATH_QUERY_H

#include "xml/scanner.h"

#define DOCUMENTS 0 /* the number of the first operation */

typedef enum OperationKind {
    /* These give nodes. */
    DO_DOCUMENTS,
    DO_SELF,
    DO_STEP,
    DO_FILTER, /* left: nodes; right: a boolean in their context */
    DO_BOTH,
    /* Booleans. */
    DO_EXISTS,
    DO_TRUTH, /* of a number or a string */
    DO_OR,
    DO_AND,
    DO_NOT,
    DO_COMPARE,       /* two numbers or two strings */
    DO_COMPARE_NODES, /* left: a number or a string for each of some nodes; right: one for each
                         owner */
    DO_COMPARE_SETS,  /* both: a string for each of some nodes */
    DO_CONTAINS,      /* variant: whether it must be at the start */
    /* Numbers. */
    DO_NUMBER,
    DO_TO_NUMBER,
    DO_START, /* variant: how many bytes of a string it stands for */
    DO_CALCULATE,
    DO_COUNT,
    DO_SUM,  /* left: a number for each of some nodes */
    DO_RANK, /* of each node of the context among those with its parent */
    /* Strings. */
    DO_STRING,
    DO_TO_STRING,
    DO_TEXT, /* of each node of the context */
} OperationKind;

/* What makes two operations one. It has no padding, so that it can be hashed as bytes. */
typedef struct OperationKey {
    uint8_t kind;
    uint8_t variant; /* a NodeTest, a Comparison or an Arithmetic */
    bool is_deep, is_outermost;
    uint32_t context, left, right;
    union {
        double number;
        uint64_t name; /* among the automaton's; for a string, among the query's */
    };
} OperationKey;

typedef struct Owned {
    uint32_t owner, node;
} Owned;

typedef struct Operation {
    OperationKey is;
    XPathType type;
    uint32_t position; /* of its nodes, in the automaton */
    uint32_t starts;   /* if not 0, the DO_START by which its strings are sifted */
    bool may_nest;     /* there is a // on the way to them */

    uint64_t batch; /* that the result is for */
    uint32_t mask;  /* of an owner, to give the place of its number or string */
    ARRAY(Owned) owned;
    ARRAY(double) numbers;
    ARRAY(Text) strings;
} Operation;

typedef struct XmlQuery {
    Context *cx;
    XmlScanner *scanner;
    ARRAY(Operation) operations;
    Names keys, strings;
    Arena *arena; /* for decoded text, while a batch is worked on */
} XmlQuery;

/* query.c. Each returns the number of an operation. */
XmlQuery xml_query_make(XmlScanner *scanner);
uint32_t xml_query_add(XmlQuery *query, const XPath *path);

/* evaluate.c: the result for the scanner's batch. */
const Operation *xml_result(XmlQuery *query, uint32_t number);

/* steps.c */
void xml_take_step(XmlQuery *query, Operation *step);
void xml_rank(XmlQuery *query, Operation *ranks);

#endif
