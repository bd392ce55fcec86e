/* The commonest instructions, which the scanner takes a line at a time when they are laid out as
 * LLVM prints them. Its rules have checked the form, so these only pick out the parts. Each does
 * what the grammar's rule for the instruction does, in the same order and with the same locations.
 */
#include "runtime/ir/reader/parser.h"
#include "runtime/ir/reader/spelt.h"
#include "runtime/support/bits.h"

#include <limits.h>

#define HERE reader_location(reader, *at)
#define SKIP(text) (*at += strlen(text))

static bool is_lower_case(char character)
{
    return character >= 'a' && character <= 'z';
}

bool starts_statement(char first, const char *rest)
{
    static const char openings[][12] = {"br ",  "store ",  "tail ",       "call ",
                                        "ret ", "switch ", "unreachable", "#dbg_"};
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        if (first != openings[i][0])
            continue;
        const char *wanted = openings[i] + 1;
        for (const char *at = rest; *wanted && *wanted == *at; at++)
            wanted++;
        if (!*wanted)
            return true;
    }
    return is_lower_case(first) &&
           rest[strspn(rest, "abcdefghijklmnopqrstuvwxyz._0123456789")] == ':';
}

/* From its sigil. */
static inline Literal take_name(Reader *reader, const char **at, LiteralKind kind)
{
    const char *start = ++*at;
    if (is_digit(*start))
        return (Literal){.kind = LITERAL_LOCAL_NUMBER, .bits = take_number(reader, at)};
    const char *end = start;
    while (*end >= '.' && *end != ']')
        end++;
    *at = end;
    return spelt(kind, start, end);
}

static inline const Word *take_word(Reader *reader, const char **at)
{
    const char *start = *at;
    const char *end = start;
    uint64_t key = 0;
    for (; is_lower_case(*end); end++)
        key = key << CHAR_BIT | (unsigned char)*end;
    *at = end;
    size_t length = (size_t)(end - start);
    uint32_t found = length <= sizeof key ? map_get(&reader->word_index, key) : 0;
    return found ? &reader->words.items[found - 1] : words_find(reader, (String){start, length});
}

/* With the space after it. */
static uint32_t take_keyword(Reader *reader, const char **at)
{
    uint32_t value = take_word(reader, at)->value;
    SKIP(" ");
    return value;
}

static TypeRef take_rarer_type(Reader *reader, const char **at);

static inline TypeRef take_type(Reader *reader, const char **at)
{
    if (**at == 'i')
        return take_integer_type(reader, at);
    if (**at != 'p')
        return take_rarer_type(reader, at);
    SKIP("ptr");
    return TYPE_POINTER;
}

static TypeRef take_rarer_type(Reader *reader, const char **at)
{
    Location location = HERE;
    char first = **at;
    if (first == '%')
        return read_named_type(reader, take_name(reader, at, LITERAL_LOCAL_NAME), location);
    if (is_lower_case(first))
        return take_word(reader, at)->value;
    SKIP("<");
    Literal count = take_integer(at);
    SKIP(" x ");
    TypeRef member = take_type(reader, at);
    SKIP(">");
    return first == '<' ? read_vector_type(reader, count, member, false, location + 1)
                        : read_array_type(reader, count, member, location + 1);
}

/* As far as the type after them. */
static inline unsigned take_flags(Reader *reader, const char **at)
{
    unsigned flags = 0;
    while (is_lower_case(**at) && **at != 'p' && !is_digit((*at)[1])) {
        const char *after = *at;
        const Word *word = take_word(reader, &after);
        if (word->token != TOKEN_FLAG)
            break;
        flags |= word->value;
        *at = after + 1;
    }
    return flags;
}

static ValueRef take_value(Reader *reader, const char **at, TypeRef type);

static Literal take_constant_word(Reader *reader, const char **at)
{
    Location location = HERE;
    if (**at == 'n') {
        SKIP("null");
        return (Literal){.kind = LITERAL_NULL};
    }
    const Word *word = take_word(reader, at);
    if (word->token == TOKEN_BOOLEAN)
        return (Literal){.kind = LITERAL_BOOLEAN, .bits = word->value};
    SKIP(" (");
    TypeRef lane = take_integer_type(reader, at);
    SKIP(" ");
    ValueRef value = take_value(reader, at, lane);
    SKIP(")");
    reader_push(reader, &reader->values, value);
    return read_aggregate(reader, LITERAL_SPLAT, 1, location);
}

static OUT_OF_LINE ValueRef take_other_value(Reader *reader, const char **at, TypeRef type)
{
    Location location = HERE;
    if (**at == '%')
        return read_local(reader, type, take_name(reader, at, LITERAL_LOCAL_NAME), location);
    if (**at == '@')
        return read_value(reader, type, take_name(reader, at, LITERAL_GLOBAL_NAME), location);
    if (is_lower_case(**at))
        return read_value(reader, type, take_constant_word(reader, at), location);
    Literal integer = take_integer(at);
    if (integer.kind == LITERAL_INTEGER && type_is_integer(type) && !type_is_vector(type))
        return constant_signed(reader->function, type, (int64_t)integer.bits);
    return read_value(reader, type, integer, location);
}

/* Most are numbered values that have been met before. */
static ValueRef take_value(Reader *reader, const char **at, TypeRef type)
{
    const char *after = *at + 1;
    if (**at == '%' && is_digit(*after)) {
        ValueRef value = numbered_local(reader, take_number(reader, &after))->value;
        if (value && reader_type_of(reader, value) == type) {
            *at = after;
            return value;
        }
    }
    return take_other_value(reader, at, type);
}

static inline ValueRef take_typed(Reader *reader, const char **at)
{
    TypeRef type = take_type(reader, at);
    SKIP(" ");
    return take_value(reader, at, type);
}

/* Whether another item follows, rather than metadata or the line's end. */
static inline bool take_comma(const char **at)
{
    if (**at != ',' || (*at)[2] == '!')
        return false;
    SKIP(", ");
    return true;
}

static uint32_t take_typed_list(Reader *reader, const char **at)
{
    uint32_t count = 0;
    do {
        ValueRef value = take_typed(reader, at);
        reader_push(reader, &reader->values, value);
        count++;
    } while (take_comma(at));
    return count;
}

/* Reads the address, into the last of the operands, and the alignment. */
static inline ValueRef finish_access(Reader *reader, const char **at, Opcode op, TypeRef type,
                                     ValueRef *operands, Location location)
{
    SKIP(", ptr ");
    operands[op == OP_STORE] = take_value(reader, at, TYPE_POINTER);
    Location comma = HERE;
    SKIP(", align ");
    set_alignment(reader, trailing_zeros(read_alignment(reader, take_integer(at), comma)));
    return append_access(reader, op, type, operands, location);
}

ValueRef line_load(Reader *reader, const char **at, Location location)
{
    SKIP("load ");
    ValueRef address = NO_VALUE;
    return finish_access(reader, at, OP_LOAD, take_type(reader, at), &address, location);
}

ValueRef line_store(Reader *reader, const char **at, Location location)
{
    SKIP("store ");
    ValueRef operands[2] = {take_typed(reader, at)};
    return finish_access(reader, at, OP_STORE, reader_type_of(reader, operands[0]), operands,
                         location);
}

ValueRef line_element_address(Reader *reader, const char **at, Location location)
{
    SKIP("getelementptr ");
    unsigned flags = 0;
    if ((*at)[1] == 'n' && **at == 'i') {
        SKIP("inbounds ");
        flags |= FLAG_INBOUNDS;
    }
    if (**at == 'n') {
        SKIP("nuw ");
        flags |= FLAG_NUW;
    }
    TypeRef element = take_type(reader, at);
    SKIP(", ");
    uint32_t count = take_typed_list(reader, at);
    return append(reader, make_element_address(reader, flags, element, count, location));
}

/* Returns their type. */
static inline TypeRef take_pair(Reader *reader, const char **at, ValueRef operands[2])
{
    TypeRef type = take_type(reader, at);
    SKIP(" ");
    operands[0] = take_value(reader, at, type);
    SKIP(", ");
    operands[1] = take_value(reader, at, type);
    return type;
}

ValueRef line_binary(Reader *reader, const char **at, Location location)
{
    Opcode op = take_keyword(reader, at);
    unsigned flags = take_flags(reader, at);
    ValueRef operands[2];
    TypeRef type = take_pair(reader, at, operands);
    return append(reader, make_node(reader, op, flags, type, operands, 2, location));
}

ValueRef line_comparison(Reader *reader, const char **at, Location location)
{
    SKIP("icmp ");
    uint32_t flags = 0;
    const Word *word = take_word(reader, at);
    for (SKIP(" "); word->token == TOKEN_FLAG; SKIP(" ")) {
        flags |= word->value;
        word = take_word(reader, at);
    }
    ValueRef operands[2];
    take_pair(reader, at, operands);
    uint32_t predicate = (uint16_t)word->value | flags << PREDICATE_SHIFT;
    return append(reader, make_comparison(reader, predicate, operands[0], operands[1], location));
}

ValueRef line_conversion(Reader *reader, const char **at, Location location)
{
    Opcode op = take_keyword(reader, at);
    unsigned flags = take_flags(reader, at);
    ValueRef operand = take_typed(reader, at);
    SKIP(" to ");
    TypeRef type = take_type(reader, at);
    return append_if_new(reader, make_conversion(reader, op, flags, operand, type, location),
                         location);
}

ValueRef line_listed(Reader *reader, const char **at, Location location)
{
    Opcode op = take_keyword(reader, at);
    return append(reader, make_listed(reader, op, 0, take_typed_list(reader, at), location));
}

ValueRef line_phi(Reader *reader, const char **at, Location location)
{
    SKIP("phi ");
    TypeRef type = take_type(reader, at);
    SKIP(" ");
    do {
        SKIP("[ ");
        ValueRef value = take_value(reader, at, type);
        SKIP(", ");
        Location block = HERE;
        read_phi_entry(reader, value, take_name(reader, at, LITERAL_LOCAL_NAME), block);
        SKIP(" ]");
    } while (take_comma(at));
    return append_phi(reader, 0, type, location);
}

static void take_label(Reader *reader, const char **at)
{
    SKIP("label ");
    Location location = HERE;
    LocalRef block =
        read_block_reference(reader, take_name(reader, at, LITERAL_LOCAL_NAME), location);
    reader_push(reader, &reader->indices, block);
}

static void take_branch_metadata(Reader *reader, const char *at)
{
    while (*at == ',') {
        const char *tag = at + strlen(", !");
        const char *node = strchr(tag, '!');
        String name = {.bytes = tag, .length = (size_t)(node - 1 - tag)};
        for (at = node + 1; is_digit(*at);)
            at++;
        if (string_equals(name, string_of("prof")))
            metadata_attach_profile(reader, spelt(LITERAL_METADATA, node, at));
        else if (string_equals(name, string_of("llvm.loop")))
            metadata_attach_hints(reader, spelt(LITERAL_METADATA, node, at));
    }
}

ValueRef line_branch(Reader *reader, const char **at, Location location)
{
    SKIP("br ");
    ValueRef condition = NO_VALUE;
    if (**at == 'i') {
        SKIP("i1 ");
        condition = take_value(reader, at, TYPE_I1);
        SKIP(", ");
        take_label(reader, at);
        SKIP(", ");
    }
    take_label(reader, at);
    ValueRef branch = append_branch(reader, condition ? OP_BRANCH : OP_JUMP, &condition,
                                    condition != NO_VALUE, location);
    take_branch_metadata(reader, *at);
    return branch;
}

/* Those of a result or an argument. Returns whether any means something to isel. */
static bool take_attributes(Reader *reader, const char **at)
{
    bool has_any = false;
    while (is_lower_case(**at) && **at != 'i' && **at != 'p') {
        /* `noundef` or `nonnull` */
        if ((*at)[0] == 'n' && (*at)[1] == 'o') {
            SKIP("noundef ");
            continue;
        }
        const char *after = *at;
        const Word *word = take_word(reader, &after);
        if (word->token == TOKEN_ATTRIBUTE) {
            reader->attributes.flags |= word->value;
        } else if (word->token == TOKEN_ALIGN) {
            Location location = reader_location(reader, ++after);
            reader->attributes.alignment =
                read_attribute_alignment(reader, take_integer(&after), location);
        } else if (word->token != WORD_IGNORED) {
            break;
        }
        has_any |= word->token != WORD_IGNORED;
        *at = (*after == '(' ? strchr(after, ')') + 1 : after) + 1;
    }
    return has_any;
}

static void take_arguments(Reader *reader, const char **at)
{
    reader_push(reader, &reader->values, NO_VALUE);
    SKIP("(");
    while (**at != ')') {
        TypeRef type = take_type(reader, at);
        SKIP(" ");
        if (take_attributes(reader, at))
            attributes_take_for_parameter(reader, reader->values.count - 1);
        ValueRef value = take_value(reader, at, type);
        reader_push(reader, &reader->values, value);
        take_comma(at);
    }
    SKIP(")");
}

ValueRef line_call(Reader *reader, const char **at, Location location)
{
    CallSite site = {.location = location, .type = TYPE_VOID};
    Signature *signature = &reader->header.symbol.signature;
    if (**at == 't') {
        SKIP("tail ");
        site.tail = TAIL_ALLOWED;
    }
    SKIP("call ");
    if ((*at)[0] == 'f' && (*at)[1] == 'a')
        signature->convention = take_keyword(reader, at);
    if (take_attributes(reader, at))
        signature->result = attributes_take(reader);
    if (**at == 'v')
        SKIP("void");
    else
        site.type = take_type(reader, at);
    SKIP(" ");
    site.callee_location = HERE;
    site.callee = take_name(reader, at, **at == '@' ? LITERAL_GLOBAL_NAME : LITERAL_LOCAL_NAME);
    take_arguments(reader, at);
    if (**at == ' ') {
        SKIP(" #");
        reader_push(reader, &reader->groups, take_number(reader, at));
    }
    return append_call(reader, &site);
}

ValueRef read_line(Reader *reader, Line line)
{
    return line.read(reader, &line.text, reader_location(reader, line.text));
}

void read_defining_line(Reader *reader, Line line)
{
    const char **at = &line.text;
    Location location = HERE;
    Literal name = take_name(reader, at, LITERAL_LOCAL_NAME);
    SKIP(" = ");
    define_value(reader, name, line.read(reader, at, HERE), location);
}
