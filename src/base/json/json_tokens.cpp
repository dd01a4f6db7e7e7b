#include "base/json/json_tokens.h"

#include <cstring>
#include <simdjson.h>

namespace {

namespace ondemand = simdjson::ondemand;
using simdjson::error_code;

simdjson_inline bool is_blank(char byte) {
    return byte <= ' ' && (byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t');
}

simdjson_inline std::string_view without_trailing_blanks(std::string_view text) {
    while (!text.empty() && is_blank(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

/* NaN and Infinity count. */
simdjson_inline bool may_start_number(char byte) {
    return (byte >= '0' && byte <= '9') || byte == '-' || byte == '+' || (byte | 0x20) == 'n' ||
           (byte | 0x20) == 'i';
}

error_code add_object(JsonTokens &tokens, ondemand::object object, uint32_t depth);
error_code add_array(JsonTokens &tokens, ondemand::array array, uint32_t depth);

/* simdjson skips what is not taken from it, and trusts it: a string before a colon, or a comma,
 * would send it past the end of the text. */
simdjson_inline error_code read_scalar(const JsonTokens &tokens, ondemand::value &value,
                                       std::string_view text, JsonToken &token) {
    if (text[0] == '"') {
        token.kind = JSON_STRING;
        text = text.substr(1, text.size() - 2);
        if (tokens.has_escapes) {
            SIMDJSON_TRY(value.get_string().get(text));
        } else {
            SIMDJSON_TRY(value.get_raw_json_string().error());
        }
    } else if (text == "true" || text == "false" || text == "null") {
        token.kind = text[0] == 't' ? JSON_TRUE : text[0] == 'f' ? JSON_FALSE : JSON_NULL;
    } else if (may_start_number(text[0])) {
        token.kind = JSON_NUMBER;
    } else {
        return simdjson::TAPE_ERROR;
    }
    token.bytes = text.data();
    token.length = static_cast<uint32_t>(text.size());
    return simdjson::SUCCESS;
}

simdjson_inline error_code add_value(JsonTokens &tokens, ondemand::value value,
                                     std::string_view key, uint32_t depth) {
    if (tokens.count == tokens.capacity) {
        tokens.is_full = true;
        return simdjson::CAPACITY;
    }
    JsonToken &token = tokens.items[tokens.count++];
    token.key = key.data();
    token.key_length = static_cast<uint32_t>(key.size());
    token.size = 1;
    std::string_view text = without_trailing_blanks(value.raw_json_token());
    if (text.empty()) {
        return simdjson::TAPE_ERROR;
    }
    if (text[0] != '{' && text[0] != '[') {
        return read_scalar(tokens, value, text, token);
    }
    if (depth == MAX_JSON_DEPTH) {
        return simdjson::DEPTH_ERROR;
    }
    if (text[0] == '{') {
        ondemand::object object;
        SIMDJSON_TRY(value.get_object().get(object));
        return add_object(tokens, object, depth + 1);
    }
    ondemand::array array;
    SIMDJSON_TRY(value.get_array().get(array));
    return add_array(tokens, array, depth + 1);
}

/* These two fill in the token that was added last. */
error_code add_object(JsonTokens &tokens, ondemand::object object, uint32_t depth) {
    JsonToken &token = tokens.items[tokens.count - 1];
    token.kind = JSON_OBJECT;
    token.length = 0;
    for (auto each : object) {
        ondemand::field field;
        SIMDJSON_TRY(std::move(each).get(field));
        std::string_view key;
        if (tokens.has_escapes) {
            SIMDJSON_TRY(field.unescaped_key().get(key));
        } else {
            const char *start = field.key().raw();
            const char *end = start;
            while (*end != '"') {
                end++;
            }
            key = std::string_view(start, static_cast<size_t>(end - start));
        }
        SIMDJSON_TRY(add_value(tokens, field.value(), key, depth));
        token.length++;
    }
    token.size = static_cast<uint32_t>(tokens.items + tokens.count - &token);
    return simdjson::SUCCESS;
}

error_code add_array(JsonTokens &tokens, ondemand::array array, uint32_t depth) {
    JsonToken &token = tokens.items[tokens.count - 1];
    token.kind = JSON_ARRAY;
    token.length = 0;
    for (auto each : array) {
        SIMDJSON_TRY(each.error());
        SIMDJSON_TRY(add_value(tokens, each.value_unsafe(), {}, depth));
        token.length++;
    }
    token.size = static_cast<uint32_t>(tokens.items + tokens.count - &token);
    return simdjson::SUCCESS;
}

error_code add_document(JsonTokens &tokens, ondemand::parser &parser, const char *text,
                        size_t length) {
    ondemand::document document;
    ondemand::object object;
    SIMDJSON_TRY(parser.iterate(text, length, length + simdjson::SIMDJSON_PADDING).get(document));
    SIMDJSON_TRY(document.get_object().get(object));
    SIMDJSON_TRY(add_object(tokens, object, 1));
    return document.current_location().error() ? simdjson::SUCCESS : simdjson::TRAILING_CONTENT;
}

const char *cause_of(error_code error) {
    switch (error) {
    case simdjson::SUCCESS:
        return nullptr;
    case simdjson::INCORRECT_TYPE:
        return "it is not a JSON object";
    case simdjson::UTF8_ERROR:
        return "it is not UTF-8 text";
    case simdjson::UNCLOSED_STRING:
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
        return "it is not valid JSON: it is cut short";
    case simdjson::TRAILING_CONTENT:
        return "it is not valid JSON: something follows the object";
    case simdjson::MEMALLOC:
        return "there is no memory to read it";
    default:
        return "it is not valid JSON";
    }
}

} // namespace

void *json_parser_create(void) {
    return new (std::nothrow) ondemand::parser();
}

void json_parser_destroy(void *parser) {
    delete static_cast<ondemand::parser *>(parser);
}

const char *json_tokenize(void *parser, const char *text, size_t length, JsonTokens *tokens) {
    tokens->count = 1;
    tokens->is_full = false;
    tokens->has_escapes = std::memchr(text, '\\', length) != nullptr;
    return cause_of(add_document(*tokens, *static_cast<ondemand::parser *>(parser), text, length));
}
