#include "runtime/ir/interpreter/value.h"

enum { CELL_LIMIT = INTERPRETER_STACK_LIMIT_MIB * (MIB / sizeof(Cell)) };

static uint32_t within_limit(Interpreter *interpreter, uint64_t cell_count)
{
    if (cell_count > CELL_LIMIT)
        STOP(interpreter, "a value of this type is too large for the stack of %d MiB",
             INTERPRETER_STACK_LIMIT_MIB);
    return (uint32_t)cell_count;
}

/* With one more entry, for the end. */
static const uint64_t *field_cells(Interpreter *interpreter, TypeRef type)
{
    uint64_t **cached = &interpreter->member_cells[type >> TYPE_WIDTH_SHIFT];
    if (*cached)
        return *cached;
    const CompositeType *structure = type_composite(&interpreter->module->types, type);
    uint64_t *cells = ARENA_NEW(interpreter->arena, uint64_t, structure->member_count + 1);
    for (uint32_t i = 0; i < structure->member_count; i++)
        cells[i + 1] = cells[i] + value_cell_count(interpreter, structure->members[i]);
    return *cached = cells;
}

uint32_t value_member_cell(Interpreter *interpreter, TypeRef aggregate, uint64_t index)
{
    if (type_kind(aggregate) == KIND_STRUCT)
        return within_limit(interpreter, field_cells(interpreter, aggregate)[index]);
    TypeRef element = type_member(&interpreter->module->types, aggregate, 0);
    return within_limit(interpreter,
                        MINIMUM(index, CELL_LIMIT) * value_cell_count(interpreter, element));
}

uint32_t value_cell_count(Interpreter *interpreter, TypeRef type)
{
    if (type_is_aggregate(type))
        return value_member_cell(interpreter, type,
                                 type_member_count(&interpreter->module->types, type));
    if (type_kind(type) == KIND_MARKER)
        return 0;
    return lane_count(interpreter, type) *
           (uint32_t)scalar_cell_count(scalar_width(interpreter, type));
}

void scalar_set(Cell *scalar, uint64_t bits, unsigned width)
{
    scalar_set_poison(scalar, 0, width);
    scalar[CELL_BITS] = bits & low_mask(width);
}

void scalar_set_poison(Cell *scalar, Cell poison, unsigned width)
{
    memset(scalar, 0, scalar_cell_count(width) * sizeof *scalar);
    scalar[CELL_POISON] = poison;
}

static uint64_t arbitrary_word(Interpreter *interpreter)
{
    return hash_combine(hash_combine(0, ++interpreter->garbage), 1);
}

void scalar_scramble(Interpreter *interpreter, Cell *scalar, unsigned start, unsigned width)
{
    for (; start < width; start += WORD_BITS) {
        unsigned count = MINIMUM(width - start, WORD_BITS);
        uint64_t word = arbitrary_word(interpreter) & low_mask(count);
        wide_insert(scalar + CELL_BITS, start, &word, count);
        word = low_mask(count);
        if (interpreter->semantics != SEMANTICS_PROGRAM)
            wide_insert(scalar + undefined_cell(width), start, &word, count);
    }
}

void make_zero(Interpreter *interpreter, Cell *scalar, unsigned width)
{
    (void)interpreter;
    scalar_set(scalar, 0, width);
}

void make_undefined(Interpreter *interpreter, Cell *scalar, unsigned width)
{
    make_zero(interpreter, scalar, width);
    wide_set_low_mask(scalar + undefined_cell(width), width, width);
}

void make_poison(Interpreter *interpreter, Cell *scalar, unsigned width)
{
    scalar_set_poison(scalar, poison_made_here(interpreter), width);
}

void make_frozen(Interpreter *interpreter, Cell *scalar, unsigned width)
{
    if (scalar[CELL_POISON])
        make_undefined(interpreter, scalar, width);
    Cell *undefined = scalar + undefined_cell(width);
    for (size_t i = 0; i < words_for_bits(width); i++) {
        scalar[CELL_BITS + i] ^= undefined[i] & arbitrary_word(interpreter);
        undefined[i] = 0;
    }
}

void value_each_scalar(Interpreter *interpreter, TypeRef type, Cell *value, ScalarAction *action)
{
    const TypeTable *types = &interpreter->module->types;
    if (!value_cell_count(interpreter, type))
        return;
    if (type_is_aggregate(type)) {
        for (uint64_t i = 0; i < type_member_count(types, type); i++)
            value_each_scalar(interpreter, type_member(types, type, i),
                              value + value_member_cell(interpreter, type, i), action);
        return;
    }
    unsigned width = scalar_width(interpreter, type);
    for (unsigned lane = 0; lane < lane_count(interpreter, type); lane++)
        action(interpreter, value + lane * scalar_cell_count(width), width);
}

void require_defined(Interpreter *interpreter, const Cell *scalar, unsigned width, const char *role)
{
    Diagnostics *diagnostics = interpreter->module->diagnostics;
    if (scalar[CELL_POISON]) {
        diagnostics_report(diagnostics, SEVERITY_ERROR, interpreter->location,
                           "undefined behaviour: %s is poison", role);
        Location origin = (Location)(scalar[CELL_POISON] - 1);
        if (origin != NO_LOCATION && origin != interpreter->location)
            diagnostics_report(diagnostics, SEVERITY_NOTE, origin, "the poison comes from here");
        diagnostics_unwind(diagnostics);
    }
    if (scalar_has_undefined_bits(scalar, width))
        STOP_UNDEFINED(interpreter, "%s depends on undef or on uninitialised memory", role);
}

uint64_t defined_bits(Interpreter *interpreter, const Cell *scalar, TypeRef type, const char *role)
{
    unsigned width = scalar_width(interpreter, type);
    require_defined(interpreter, scalar, width, role);
    return width <= WORD_BITS ? scalar[CELL_BITS]
                              : wide_clamp(scalar + CELL_BITS, width, UINT64_MAX);
}
