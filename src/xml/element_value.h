/* Elements as the values that rules see.
 *
 *   <price>12</price>                           12
 *   <pos lat="1"/>                              {"@lat": 1}
 *   <a><b>1</b><b>2</b><c unit="m">3</c></a>    {"b": [1, 2], "c": 3, "c.@unit": "m"}
 *   <a><c unit="m"/><c>3</c></a>                {"c": [null, 3], "c.@unit": ["m", null]}
 *   <p>one <b>two</b></p>                       "one two"
 */
#ifndef XML_ELEMENT_VALUE_H
#define XML_ELEMENT_VALUE_H

#include "value/value.h"

/* A number, text, or null if it is empty. */
Value xml_cell(Text text, bool is_text, Arena *arena);

Value xml_element_value(Text attributes, Text content, bool is_text, Arena *arena);

/* Of the values of a repeated element: if any is a text or a number, those that have only
 * attributes become null, and it returns true. Their attributes are then lists beside them. */
bool xml_line_up(Value *values, size_t count);

/* Always a record, in which the root's own text is "#text". Fields whose dotted path `is_text`
 * accepts are never numbers. */
Value xml_root_record(Text document, bool (*is_text)(const void *owner, Text path),
                      const void *owner, Arena *arena);

#endif
