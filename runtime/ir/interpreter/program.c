/* What a C start-up file does: the constructors, `main` with its arguments, the destructors. */
#include "runtime/ir/interpreter/encoding.h"
#include "runtime/ir/interpreter/execute.h"
#include "runtime/ir/interpreter/globals.h"
#include "runtime/ir/interpreter/value.h"

#include <stdlib.h>

typedef struct Hook {
    uint64_t priority;
    uint64_t position;
    uint64_t address;
} Hook;

static SymbolRef find_symbol(Module *module, const char *name)
{
    return map_get(&module->symbols_by_name, module_name(module, name));
}

static int compare_hooks(const void *left, const void *right)
{
    const Hook *first = left;
    const Hook *second = right;
    if (first->priority != second->priority)
        return first->priority < second->priority ? -1 : 1;
    return first->position < second->position ? -1 : 1;
}

static uint64_t read_field(Interpreter *interpreter, uint64_t address, TypeRef type)
{
    Cell field[WORD_CELL_COUNT];
    value_load(interpreter, address, 1, type, field);
    return defined_bits(interpreter, field, type, "an entry of the list");
}

/* The list is an array of { i32 priority, ptr function, ... }. */
static void run_hooks(Interpreter *interpreter, const char *name, bool backwards)
{
    Module *module = interpreter->module;
    SymbolRef list = find_symbol(module, name);
    if (!list || !symbol_at(module, list)->initialiser)
        return;
    TypeRef type = symbol_at(module, list)->type;
    interpreter->location = symbol_at(module, list)->location;
    TypeRef entry =
        type_kind(type) == KIND_ARRAY ? type_member(&module->types, type, 0) : TYPE_VOID;
    if (type_kind(entry) != KIND_STRUCT || type_member_count(&module->types, entry) < 2 ||
        type_member(&module->types, entry, 0) != TYPE_I32)
        STOP(interpreter, "@%s must be an array of { i32, ptr, ptr }", name);
    uint64_t count = type_member_count(&module->types, type);
    Hook *hooks = ARENA_NEW(interpreter->arena, Hook, count + 1);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t address = symbol_address(interpreter, list) + member_offset(interpreter, type, i);
        hooks[i] =
            (Hook){.priority = read_field(interpreter, address, TYPE_I32),
                   .position = i,
                   .address = read_field(
                       interpreter, address + member_offset(interpreter, entry, 1), TYPE_POINTER)};
    }
    qsort(hooks, count, sizeof *hooks, compare_hooks);
    for (uint64_t i = 0; i < count && !interpreter->has_exited; i++) {
        uint64_t address = hooks[backwards ? count - 1 - i : i].address;
        if (!address)
            continue;
        SymbolRef function = function_at(interpreter, address);
        if (!symbol_at(module, function)->body)
            STOP(interpreter, "the function @%s is not defined in this module",
                 symbol_name(interpreter, function));
        execute_function(interpreter, function, NULL, 0, false);
    }
}

/* An array of pointers to strings, with a null pointer after them. */
static uint64_t create_strings(Interpreter *interpreter, const char *const *strings, uint32_t count)
{
    uint64_t stride = allocated_size(interpreter, TYPE_POINTER);
    Object array =
        *object_create(interpreter, REGION_GLOBAL, (count + UINT64_C(1)) * stride, stride);
    span_zero(object_span(&array, 0), array.size);
    for (uint32_t i = 0; i < count; i++) {
        const Object *copy = object_create(interpreter, REGION_GLOBAL, strlen(strings[i]) + 1, 1);
        span_zero(object_span(copy, 0), copy->size);
        memcpy(object_span(copy, 0).planes[PLANE_BITS], strings[i], copy->size);
        value_encode(interpreter, object_span(&array, i * stride), TYPE_POINTER,
                     (Cell[WORD_CELL_COUNT]){[CELL_BITS] = copy->address});
    }
    return array.address;
}

static void run_main(Interpreter *interpreter, SymbolRef reference)
{
    const Environment *environment = interpreter->environment;
    const Symbol *symbol = symbol_at(interpreter->module, reference);
    interpreter->location = symbol->location;
    TypeRef result =
        type_composite(&interpreter->module->types, symbol->signature.type)->members[0];
    if (result != TYPE_VOID && (!type_is_integer(result) || type_is_vector(result)))
        STOP(interpreter, "@main must return an integer or void");
    const Cell values[][WORD_CELL_COUNT] = {
        {[CELL_BITS] = environment->argument_count},
        {[CELL_BITS] =
             create_strings(interpreter, environment->arguments, environment->argument_count)},
        {[CELL_BITS] = create_strings(interpreter, NULL, 0)},
    };
    const Argument arguments[] = {{.type = TYPE_I32, .value = values[0]},
                                  {.type = TYPE_POINTER, .value = values[1]},
                                  {.type = TYPE_POINTER, .value = values[2]}};
    execute_function(interpreter, reference, arguments,
                     MINIMUM(symbol->body->parameters.count, (uint32_t)COUNT_OF(arguments)), true);
}

int module_interpret(Module *module, const Environment *environment, Arena *arena)
{
    Interpreter interpreter = {
        .module = module,
        .layout = &module->layout,
        .environment = environment,
        .arena = arena,
        .location = module->layout_location,
        .vscale = environment->vscale,
        .symbols = ARENA_NEW(arena, SymbolState, module->symbols.count),
        .member_cells = ARENA_NEW(arena, uint64_t *, module->types.composites.count),
        .output = {.arena = arena},
        .string = {.arena = arena},
    };
    if (module->layout.is_big_endian || module->layout.pointer_width > WORD_BITS)
        STOP(&interpreter,
             "the interpreter needs a little-endian layout, with pointers of at most 64 bits");
    SymbolRef main_symbol = find_symbol(module, "main");
    if (!main_symbol || symbol_at(module, main_symbol)->kind != SYMBOL_FUNCTION ||
        !symbol_at(module, main_symbol)->body)
        diagnostics_fail(module->diagnostics, environment->start,
                         "the module does not define a function @main");

    globals_create(&interpreter);
    run_hooks(&interpreter, "llvm.global_ctors", false);
    if (!interpreter.has_exited)
        run_main(&interpreter, main_symbol);
    interpreter.has_exited = false;
    run_hooks(&interpreter, "llvm.global_dtors", true);
    return interpreter.status;
}
