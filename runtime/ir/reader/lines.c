/* Reads labels and the commonest instructions a line at a time, where they are laid out as LLVM
 * prints them, in less than half the time that the scanner and the grammar take. A line that is
 * declined is left to those. Each function does what the grammar's rule for its instruction does,
 * in the same order and with the same locations; one that declines yields NO_VALUE. */
#include "runtime/ir/reader/cursor.h"
#include "runtime/support/bits.h"

/* Whether what comes next cannot continue an instruction. */
CURSOR_STEP bool starts_statement(Cursor cursor)
{
    char first = *cursor.at;
    if (first == '%' || is_digit(first) || first == '}' || comes_next(&cursor, "br ") ||
        comes_next(&cursor, "store ") || comes_next(&cursor, "tail ") ||
        comes_next(&cursor, "call ") || comes_next(&cursor, "ret ") ||
        comes_next(&cursor, "switch ") || comes_next(&cursor, "unreachable") ||
        comes_next(&cursor, "#dbg_"))
        return true;
    while (is_in_name(*cursor.at))
        cursor.at++;
    return *cursor.at == ':';
}

CURSOR_STEP void skip_line_break(Cursor *cursor)
{
    if (accept(cursor, "\n  ") && *cursor->at > ' ')
        return;
    while (*cursor->at == '\n' || *cursor->at == ' ' || *cursor->at == '\r')
        cursor->at++;
}

/* Such as ", !tbaa !7". Yields its tag, and leaves `*node` at its second "!". */
CURSOR_STEP String take_attachment(Cursor *cursor, const char **node)
{
    String tag = {.bytes = cursor->at};
    if (!is_lower_case(*cursor->at))
        decline(cursor);
    for (; is_lower_case(*cursor->at) || *cursor->at == '.' || *cursor->at == '_'; cursor->at++)
        tag.length++;
    *node = cursor->at + 1;
    expect(cursor, " !");
    take_count(cursor);
    return tag;
}

/* Moves to the next statement, or declines. What is attached matters only to a branch. */
static const char *find_next_statement(Cursor cursor)
{
    const char *node = NULL;
    while (*cursor.at == ',') {
        if (!accept(&cursor, ", !tbaa !")) {
            expect(&cursor, ", !");
            take_attachment(&cursor, &node);
        } else {
            take_count(&cursor);
        }
    }
    if (*cursor.at != '\n' && *cursor.at != '\r')
        return declined_text;
    skip_line_break(&cursor);
    return starts_statement(cursor) ? cursor.at : declined_text;
}

CURSOR_STEP bool take_end(Cursor *cursor)
{
    cursor->at = find_next_statement(*cursor);
    return !is_declined(cursor);
}

CURSOR_STEP void take_typed_list(Cursor *cursor)
{
    do {
        ValueRef value = take_typed(cursor);
        reader_push(cursor->reader, &cursor->reader->values, value);
    } while (accept_comma(cursor));
}

/* Yields their type. */
CURSOR_STEP TypeRef take_pair(Cursor *cursor, ValueRef operands[2])
{
    TypeRef type = take_type(cursor);
    expect(cursor, " ");
    operands[0] = take_value(cursor, type);
    expect(cursor, ", ");
    operands[1] = take_value(cursor, type);
    return type;
}

/* From the alignment on. */
CURSOR_STEP ValueRef finish_access(Cursor *cursor, Opcode op, TypeRef type,
                                   const ValueRef *operands, Location location)
{
    expect(cursor, ", align ");
    uint32_t alignment = take_count(cursor);
    if (!is_power_of_two(alignment))
        decline(cursor);
    if (!take_end(cursor))
        return NO_VALUE;
    set_alignment(cursor->reader, trailing_zeros(alignment));
    return append_access(cursor->reader, op, type, operands, location);
}

CURSOR_STEP ValueRef take_access(Cursor *cursor, Opcode op, Location location)
{
    ValueRef operands[2];
    TypeRef type = take_type(cursor);
    if (op == OP_STORE) {
        expect(cursor, " ");
        operands[0] = take_value(cursor, type);
    }
    expect(cursor, ", ptr ");
    operands[op == OP_STORE] = take_value(cursor, TYPE_POINTER);
    return finish_access(cursor, op, type, operands, location);
}

CURSOR_STEP ValueRef take_element_address(Cursor *cursor, Location location)
{
    Reader *reader = cursor->reader;
    unsigned flags = accept(cursor, "inbounds ") ? FLAG_INBOUNDS : 0;
    flags |= accept(cursor, "nuw ") ? FLAG_NUW : 0;
    TypeRef element = take_type(cursor);
    expect(cursor, ", ");
    take_typed_list(cursor);
    if (!take_end(cursor))
        return NO_VALUE;
    return append(reader,
                  make_element_address(reader, flags, element, reader->values.count, location));
}

CURSOR_STEP ValueRef take_comparison(Cursor *cursor, unsigned predicate_shift, Location location)
{
    uint32_t flags = 0;
    const Word *word = take_word(cursor);
    for (; accept(cursor, " ") && word->token == TOKEN_FLAG; word = take_word(cursor))
        flags |= word->value;
    uint16_t op = word->token == TOKEN_PREDICATE ? (uint16_t)(word->value >> predicate_shift) : 0;
    if (!op || cursor->at[-1] != ' ')
        decline(cursor);
    ValueRef operands[2];
    take_pair(cursor, operands);
    if (!take_end(cursor))
        return NO_VALUE;
    return append(cursor->reader, make_comparison(cursor->reader, op | flags << PREDICATE_SHIFT,
                                                  operands[0], operands[1], location));
}

/* One whose form its word's token gives. */
CURSOR_STEP ValueRef take_operation(Cursor *cursor, Location location)
{
    Reader *reader = cursor->reader;
    Word word = *take_word(cursor);
    expect(cursor, " ");
    unsigned flags = take_flags(cursor);
    ValueRef operands[2];
    if (word.token == TOKEN_BINARY) {
        TypeRef type = take_pair(cursor, operands);
        if (take_end(cursor))
            return append(reader,
                          make_node(reader, word.value, flags, type, operands, 2, location));
    } else if (word.token == TOKEN_CAST) {
        operands[0] = take_typed(cursor);
        expect(cursor, " to ");
        TypeRef type = take_type(cursor);
        if (take_end(cursor))
            return append_if_new(
                reader, make_conversion(reader, word.value, flags, operands[0], type, location),
                location);
    } else if (word.token == TOKEN_LISTED) {
        take_typed_list(cursor);
        if (take_end(cursor))
            return append(reader,
                          make_listed(reader, word.value, flags, reader->values.count, location));
    }
    decline(cursor);
    return NO_VALUE;
}

CURSOR_STEP ValueRef take_phi(Cursor *cursor, Location location)
{
    TypeRef type = take_type(cursor);
    expect(cursor, " ");
    do {
        expect(cursor, "[ ");
        ValueRef value = take_value(cursor, type);
        expect(cursor, ", ");
        Location mention = here(cursor);
        expect(cursor, "%");
        Literal block = take_name(cursor, LITERAL_LOCAL_NUMBER, LITERAL_LOCAL_NAME);
        if (!accept(cursor, " ]")) {
            decline(cursor);
            return NO_VALUE;
        }
        read_phi_entry(cursor->reader, value, block, mention);
    } while (accept_comma(cursor));
    return take_end(cursor) ? append_phi(cursor->reader, 0, type, location) : NO_VALUE;
}

CURSOR_STEP void take_label(Cursor *cursor)
{
    Reader *reader = cursor->reader;
    expect(cursor, "label ");
    Location location = here(cursor);
    expect(cursor, "%");
    Literal name = take_name(cursor, LITERAL_LOCAL_NUMBER, LITERAL_LOCAL_NAME);
    if (!is_delimiter(*cursor->at))
        decline(cursor);
    if (!is_declined(cursor)) {
        LocalRef block = read_block_reference(reader, name, location);
        reader_push(reader, &reader->indices, block);
    }
}

static void attach_to_branch(Cursor cursor)
{
    while (accept(&cursor, ", !")) {
        const char *node = NULL;
        String tag = take_attachment(&cursor, &node);
        if (string_equals(tag, string_of("prof")))
            metadata_attach_profile(cursor.reader, spelt(LITERAL_METADATA, node, cursor.at));
        else if (string_equals(tag, string_of("llvm.loop")))
            metadata_attach_hints(cursor.reader, spelt(LITERAL_METADATA, node, cursor.at));
    }
}

CURSOR_STEP ValueRef take_branch(Cursor *cursor, Location location)
{
    ValueRef condition = NO_VALUE;
    if (accept(cursor, "i1 ")) {
        condition = take_value(cursor, TYPE_I1);
        expect(cursor, ", ");
        take_label(cursor);
        expect(cursor, ", ");
    }
    take_label(cursor);
    Cursor attachments = *cursor;
    if (!take_end(cursor))
        return NO_VALUE;
    ValueRef branch = append_branch(cursor->reader, condition ? OP_BRANCH : OP_JUMP, &condition,
                                    condition != NO_VALUE, location);
    if (*attachments.at == ',')
        attach_to_branch(attachments);
    return branch;
}

CURSOR_STEP ValueRef take_return(Cursor *cursor, Location location)
{
    ValueRef value = accept(cursor, "void") ? NO_VALUE : take_typed(cursor);
    return take_end(cursor) ? append_return(cursor->reader, value, location) : NO_VALUE;
}

/* Such as "(i32 0, 2)". */
CURSOR_STEP void skip_parentheses(Cursor *cursor)
{
    if (!accept(cursor, "("))
        return;
    while (is_in_name(*cursor->at) || *cursor->at == ' ' || *cursor->at == ',' ||
           *cursor->at == '-')
        cursor->at++;
    expect(cursor, ")");
}

/* Those of a result or an argument. Yields whether any means something to isel. */
CURSOR_STEP bool take_attributes(Cursor *cursor)
{
    Attributes *attributes = &cursor->reader->attributes;
    bool has_any = false;
    accept(cursor, "noundef ");
    while (is_lower_case(*cursor->at) && *cursor->at != 'i' && *cursor->at != 'p') {
        Cursor after = *cursor;
        const Word *word = take_word(&after);
        if (word->token == TOKEN_ATTRIBUTE) {
            attributes->flags |= word->value;
        } else if (word->token == TOKEN_ALIGN) {
            expect(&after, " ");
            attributes->alignment = take_count(&after);
            if (!is_power_of_two(attributes->alignment))
                decline(&after);
        } else if (word->token == WORD_IGNORED) {
            skip_parentheses(&after);
        } else {
            break;
        }
        has_any |= word->token != WORD_IGNORED;
        expect(&after, " ");
        accept(&after, "noundef ");
        *cursor = after;
    }
    return has_any;
}

CURSOR_STEP void take_arguments(Cursor *cursor)
{
    Reader *reader = cursor->reader;
    reader_push(reader, &reader->values, NO_VALUE);
    if (accept(cursor, "()"))
        return;
    expect(cursor, "(");
    do {
        TypeRef type = take_type(cursor);
        expect(cursor, " ");
        if (take_attributes(cursor))
            attributes_take_for_parameter(reader, reader->values.count - 1);
        ValueRef value = take_value(cursor, type);
        reader_push(reader, &reader->values, value);
    } while (accept(cursor, ", "));
    expect(cursor, ")");
}

static Taken take_call(Cursor cursor, Location location)
{
    Reader *reader = cursor.reader;
    Signature *signature = &reader->header.symbol.signature;
    CallSite site = {.location = location,
                     .tail = accept(&cursor, "tail ") ? TAIL_ALLOWED : TAIL_NO};
    expect(&cursor, "call ");
    if (accept(&cursor, "fastcc "))
        signature->convention = module_name(reader->module, "fastcc");
    if (take_attributes(&cursor))
        signature->result = attributes_take(reader);
    site.type = accept(&cursor, "void") ? TYPE_VOID : take_type(&cursor);
    expect(&cursor, " ");
    site.callee_location = here(&cursor);
    site.callee = take_symbolic(&cursor);
    take_arguments(&cursor);
    if (accept(&cursor, " #"))
        reader_push(reader, &reader->groups, take_count(&cursor));
    if (take_end(&cursor))
        return (Taken){cursor.at, append_call(reader, &site)};
    forget_call(reader);
    return (Taken){cursor.at, NO_VALUE};
}

CURSOR_STEP ValueRef take_instruction(Cursor *cursor, Location location)
{
    if (accept(cursor, "getelementptr "))
        return take_element_address(cursor, location);
    if (accept(cursor, "load "))
        return take_access(cursor, OP_LOAD, location);
    if (accept(cursor, "br "))
        return take_branch(cursor, location);
    if (accept(cursor, "icmp "))
        return take_comparison(cursor, 0, location);
    if (accept(cursor, "store "))
        return take_access(cursor, OP_STORE, location);
    if (accept(cursor, "phi "))
        return take_phi(cursor, location);
    if (comes_next(cursor, "tail ") || comes_next(cursor, "call ")) {
        Taken call = take_call(*cursor, location);
        cursor->at = call.end;
        return call.item;
    }
    if (accept(cursor, "fcmp "))
        return take_comparison(cursor, PREDICATE_SHIFT, location);
    if (accept(cursor, "ret "))
        return take_return(cursor, location);
    if (!accept(cursor, "unreachable"))
        return take_operation(cursor, location);
    return take_end(cursor)
               ? append_node(cursor->reader, OP_UNREACHABLE, TYPE_VOID, NULL, 0, location)
               : NO_VALUE;
}

/* LLVM lists the block's predecessors in a comment after it, far to the right. */
CURSOR_STEP bool take_block(Cursor *cursor, Location location)
{
    Cursor after = *cursor;
    Literal name = take_name(&after, LITERAL_LOCAL_NUMBER, LITERAL_LOCAL_NAME);
    if (!accept(&after, ":"))
        return false;
    define_block(cursor->reader, name, location);
    while (accept(&after, "        "))
        continue;
    while (accept(&after, " "))
        continue;
    if (*after.at == ';')
        after.at += strcspn(after.at, "\r\n");
    skip_line_break(&after);
    *cursor = after;
    return true;
}

/* Yields where the next one starts, or `declined_text`. */
static const char *take_statement(Cursor cursor)
{
    Reader *reader = cursor.reader;
    Location location = here(&cursor);
    Literal name = {.kind = LITERAL_ABSENT};
    if (accept(&cursor, "%")) {
        name = take_name(&cursor, LITERAL_LOCAL_NUMBER, LITERAL_LOCAL_NAME);
        expect(&cursor, " = ");
    } else if ((!reader->block || is_digit(*cursor.at)) && take_block(&cursor, location)) {
        return cursor.at;
    }
    ValueRef value = take_instruction(&cursor, here(&cursor));
    if (!is_declined(&cursor) && (name.kind || reader_type_of(reader, value) != TYPE_VOID))
        define_value(reader, name, value, location);
    return cursor.at;
}

bool read_plain_lines(Reader *reader, const char *start)
{
    if (!reader->function->symbol)
        return false;
    lexer_restore_source(reader);
    const char *at = start;
    for (const char *next; (next = take_statement((Cursor){reader, at})) != declined_text;)
        at = next;
    reader->values.count = reader->indices.count = 0;
    if (at != start)
        lexer_move_to(reader, at);
    return at != start;
}
