/* Names, types, constants and operands. */
#include "runtime/ir/builder.h"
#include "runtime/ir/printer/state.h"
#include "runtime/ir/spelling.h"
#include "runtime/ir/wide.h"

void print_quoted(Text *text, String string)
{
    static const char digits[] = "0123456789ABCDEF";
    text_put_char(text, '"');
    for (size_t i = 0; i < string.length; i++) {
        unsigned char byte = (unsigned char)string.bytes[i];
        if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\')
            text_put(text, (char[]){'\\', digits[byte / 16], digits[byte % 16], 0});
        else
            text_put_char(text, (char)byte);
    }
    text_put_char(text, '"');
}

void print_name(Text *text, const char *sigil, String name)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    text_put(text, sigil);
    if (strspn(name.bytes, plain) == name.length && !strchr("0123456789-", name.bytes[0]))
        text_append(text, name);
    else
        print_quoted(text, name);
}

static void print_members(const Module *module, const CompositeType *composite, uint32_t first,
                          Text *text)
{
    for (uint32_t i = first; i < composite->member_count; i++) {
        text_put(text, i > first ? ", " : "");
        type_print(module, composite->members[i], text);
    }
}

static void print_composite(const Module *module, TypeRef type, Text *text)
{
    const CompositeType *composite = type_composite(&module->types, type);
    if (composite->name) {
        print_name(text, "%", name_string(&module->names, composite->name));
    } else if (type_kind(type) == KIND_ARRAY) {
        text_format(text, "[%llu x ", (unsigned long long)composite->length);
        type_print(module, composite->members[0], text);
        text_put_char(text, ']');
    } else if (type_kind(type) == KIND_STRUCT) {
        text_put(text, composite->packed ? "<{ " : "{ ");
        print_members(module, composite, 0, text);
        text_put(text, composite->packed ? " }>" : " }");
    } else {
        type_print(module, composite->members[0], text);
        text_put(text, " (");
        print_members(module, composite, 1, text);
        if (composite->variadic)
            text_put(text, composite->member_count > 1 ? ", ..." : "...");
        text_put_char(text, ')');
    }
}

void type_print(const Module *module, TypeRef type, Text *text)
{
    if (type_kind(type) >= KIND_STRUCT) {
        print_composite(module, type, text);
    } else if (type_is_vector(type)) {
        text_format(text, "<%s%u x ", type_is_scalable(type) ? "vscale x " : "", type_lanes(type));
        type_print(module, type_lane(type), text);
        text_put_char(text, '>');
    } else if (type_is_pointer(type) && type != TYPE_POINTER) {
        text_format(text, "ptr addrspace(%u)", type_width(type));
    } else if (spelling_of(named_type_spellings, type)) {
        text_put(text, spelling_of(named_type_spellings, type));
    } else {
        type_put_short_name(text, type);
    }
}

const char *type_text(const Module *module, TypeRef type, Arena *arena)
{
    Text text = {.arena = arena};
    type_print(module, type, &text);
    return text_string(&text).bytes;
}

void print_symbol(Printer *printer, SymbolRef symbol)
{
    const Symbol *named = symbol_at(printer->module, symbol);
    if (named->kind == SYMBOL_LABEL && named->body && named->block) {
        print_text(printer, "blockaddress(");
        print_symbol(printer, named->body->symbol);
        text_format(printer->line, ", %%.label%u)", named->block);
    } else if (named->name) {
        print_name(printer->line, "@", name_string(&printer->module->names, named->name));
    } else {
        text_format(printer->line, "@.unnamed.%u", symbol);
    }
}

void print_block_name(Printer *printer, BlockRef block)
{
    const Block *named = block_at(printer->function, block);
    if (printer->is_addressed[block])
        text_format(printer->line, ".label%u", block);
    else if (printer->block_numbers[block])
        text_put_unsigned(printer->line, printer->block_numbers[block] - 1);
    else
        print_name(printer->line, "", name_string(&printer->module->names, named->name));
}

static void print_wide_integer(Printer *printer, const uint64_t *value, unsigned width)
{
    uint64_t words[WIDE_WORD_LIMIT];
    wide_copy(words, value, width);
    if (wide_is_negative(words, width)) {
        print_text(printer, "-");
        wide_negate(words, words, width);
    }
    char digits[TYPE_INTEGER_WIDTH_LIMIT / 3 + 1];
    size_t start = sizeof digits;
    do
        digits[--start] = (char)('0' + wide_divide_small(words, 10, width));
    while (!wide_is_zero(words, width));
    text_append(printer->line, (String){.bytes = digits + start, .length = sizeof digits - start});
}

static void print_float(Printer *printer, const Node *node)
{
    const uint64_t *words = constant_words_of(node);
    unsigned long long low = words[0];
    if (node->type == TYPE_F128)
        text_format(printer->line, "0xL%016llX%016llX", low, (unsigned long long)words[1]);
    else if (type_width(node->type) == 16)
        text_format(printer->line, "0x%c%04llX", node->type == TYPE_F16 ? 'H' : 'R', low);
    else if (!low)
        print_text(printer, "0.0");
    else
        text_format(printer->line, "0x%016llX",
                    (unsigned long long)spelling_convert_float(node->type, TYPE_F64, low));
}

static void print_scalar(Printer *printer, const Node *node)
{
    if (type_is_float(node->type)) {
        print_float(printer, node);
    } else if (type_is_pointer(node->type) && !node->bits) {
        print_text(printer, "null");
    } else if (type_is_pointer(node->type)) {
        text_format(printer->line, "inttoptr (i64 %lld to %s)", (long long)node->bits,
                    type_text(printer->module, node->type, printer->scratch));
    } else if (node->type == TYPE_I1) {
        print_text(printer, node->bits ? "true" : "false");
    } else if (type_width(node->type) > WORD_BITS) {
        print_wide_integer(printer, node->words, type_width(node->type));
    } else {
        text_put_signed(printer->line, sign_extend(node->bits, type_width(node->type)));
    }
}

static void print_symbol_address(Printer *printer, SymbolAddress address)
{
    if (address.offset)
        print_text(printer, "getelementptr (i8, ptr ");
    print_symbol(printer, address.symbol);
    if (address.offset)
        text_format(printer->line, ", i32 %d)", address.offset);
}

static void print_typed_list(Printer *printer, const Node *node)
{
    for (uint32_t i = 0; i < node->operand_count; i++) {
        print_text(printer, i ? ", " : "");
        print_typed(printer, node->operands[i]);
    }
}

static void print_composition(Printer *printer, const Node *node)
{
    const char *opening = "<";
    const char *closing = ">";
    if (type_kind(node->type) == KIND_ARRAY) {
        opening = "[";
        closing = "]";
    } else if (type_kind(node->type) == KIND_STRUCT) {
        bool is_packed = type_composite(&printer->module->types, node->type)->packed;
        opening = is_packed ? "<{ " : "{ ";
        closing = is_packed ? " }>" : " }";
    }
    print_text(printer, opening);
    print_typed_list(printer, node);
    print_text(printer, closing);
}

void print_flags(Printer *printer, const Node *node)
{
    unsigned flags = node->flags & spelling_allowed_flags(node->op);
    if (!type_is_float(node->type) && !opcode_is_float_comparison(node->op))
        flags &= ~(unsigned)FAST_MATH_FLAGS;
    for (const Spelling *flag = node_flag_spellings; flag->word; flag++) {
        if ((flags & flag->value) != flag->value)
            continue;
        flags &= ~flag->value;
        print_text(printer, " ");
        print_text(printer,
                   flag->value == FLAG_NSW && node->op == OP_ELEMENT_ADDRESS ? "nusw" : flag->word);
    }
}

void print_operands(Printer *printer, const Node *node, bool is_constant)
{
    Shape shape = opcode_info[node->op].shape;
    if (node->op == OP_ELEMENT_ADDRESS) {
        print_type(printer, node->detail_type);
        print_text(printer, ", ");
    }
    if (!is_constant && node->operand_count == 2 && shape < SHAPE_VECTOR) {
        print_typed(printer, node->operands[0]);
        print_text(printer, ", ");
        print_value(printer, node->operands[1]);
    } else {
        print_typed_list(printer, node);
    }
    if (shape == SHAPE_CONVERSION) {
        print_text(printer, " to ");
        print_type(printer, node->type);
    } else if (node->op == OP_EXTRACT_VALUE || node->op == OP_INSERT_VALUE) {
        text_format(printer->line, ", %u", node->index);
    }
}

static void print_expression(Printer *printer, const Node *node)
{
    const char *spelling = node->op == OP_SPLAT ? "splat" : opcode_info[node->op].spelling;
    print_text(printer, *spelling ? spelling : opcode_info[node->op].enumerator);
    if (!node->operand_count)
        return;
    if (opcode_info[node->op].shape != SHAPE_TEST &&
        opcode_info[node->op].shape != SHAPE_FLOAT_TEST)
        print_flags(printer, node);
    print_text(printer, " (");
    print_operands(printer, node, true);
    print_text(printer, ")");
}

TypeRef declared_type(const Printer *printer, uint32_t member)
{
    TypeRef type = symbol_at(printer->module, printer->function->symbol)->type;
    const CompositeType *signature = type_composite(&printer->module->types, type);
    return member < signature->member_count ? signature->members[member] : TYPE_VOID;
}

void print_value(Printer *printer, ValueRef value)
{
    value = value_resolve(printer->function, value);
    const Node *node = node_at(printer->function, value);
    if (node->op == OP_PARAMETER && node->type != declared_type(printer, node->index + 1)) {
        text_format(printer->line, "%%.parameter%u", node->index);
    } else if (node->block || node->op == OP_PARAMETER) {
        print_text(printer, "%");
        text_put_unsigned(printer->line, printer->value_numbers[value]);
    } else if (node->op == OP_CONSTANT) {
        print_scalar(printer, node);
    } else if (node->op == OP_SYMBOL && type_is_pointer(node->type)) {
        print_symbol_address(printer, node->address);
    } else if (node->op == OP_SYMBOL) {
        print_text(printer, "ptrtoint (ptr ");
        print_symbol_address(printer, node->address);
        text_format(printer->line, " to i%u)", type_width(node->type));
    } else if (node->op == OP_SLOT) {
        text_format(printer->line, "%%.slot%u%s", node->index,
                    type_is_pointer(node->type) ? "" : ".address");
    } else if (node->op == OP_BYTES) {
        print_text(printer, "c");
        print_quoted(printer->line,
                     (String){node->bytes, type_member_count(&printer->module->types, node->type)});
    } else if (node->op == OP_METADATA) {
        print_text(printer, "!");
        print_quoted(printer->line, name_string(&printer->module->names, node->index));
    } else if (node->op == OP_COMPOSE) {
        print_composition(printer, node);
    } else if (node->op == OP_ZERO && node->type == TYPE_TOKEN) {
        print_text(printer, "none");
    } else {
        print_expression(printer, node);
    }
}

void print_typed(Printer *printer, ValueRef value)
{
    print_type(printer, value_type(printer->function, value_resolve(printer->function, value)));
    print_text(printer, " ");
    print_value(printer, value);
}

void print_address(Printer *printer, ValueRef value)
{
    const Node *node = node_at(printer->function, value_resolve(printer->function, value));
    if (!type_is_integer(node->type) || type_is_vector(node->type)) {
        print_typed(printer, value);
    } else if (node->op == OP_SYMBOL) {
        print_text(printer, "ptr ");
        print_symbol_address(printer, node->address);
    } else if (node->op == OP_SLOT) {
        text_format(printer->line, "ptr %%.slot%u", node->index);
    } else {
        Text *line = printer->line;
        printer->line = printer->out;
        text_format(printer->out, "  %%.t%u = inttoptr ", ++printer->temporary_count);
        print_typed(printer, value);
        text_put(printer->out, " to ptr\n");
        printer->line = line;
        text_format(line, "ptr %%.t%u", printer->temporary_count);
    }
}
