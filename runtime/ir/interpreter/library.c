#include "runtime/ir/interpreter/library.h"

#include "runtime/ir/interpreter/memory.h"
#include "runtime/ir/interpreter/scalar.h"

enum { HEAP_ALIGNMENT = 16 };

/* Either C code that yields an integer or a pointer, or an operation of the IR. */
typedef struct LibraryFunction {
    const char *name;
    uint64_t (*run)(Interpreter *interpreter, const LibraryCall *call);
    Opcode op;
} LibraryFunction;

static _Noreturn void stop_mismatched(Interpreter *interpreter, const LibraryCall *call)
{
    STOP_UNDEFINED(interpreter, "the call does not have the types that @%s expects",
                   symbol_name(interpreter, call->symbol));
}

static bool is_word(const Interpreter *interpreter, TypeRef type)
{
    return (type_is_integer(type) || type_is_pointer(type)) && !type_is_vector(type) &&
           scalar_width(interpreter, type) <= WORD_BITS;
}

static bool is_scalar_float(TypeRef type)
{
    return type_is_float(type) && !type_is_vector(type);
}

uint64_t library_integer(Interpreter *interpreter, const LibraryCall *call, uint32_t index)
{
    if (index >= call->count || !is_word(interpreter, call->arguments[index].type))
        stop_mismatched(interpreter, call);
    const Argument *argument = &call->arguments[index];
    return defined_bits(interpreter, argument->value, argument->type, "an argument");
}

double library_float(Interpreter *interpreter, const LibraryCall *call, uint32_t index)
{
    if (index >= call->count || !is_scalar_float(call->arguments[index].type))
        stop_mismatched(interpreter, call);
    const Argument *argument = &call->arguments[index];
    require_defined(interpreter, argument->value, type_width(argument->type), "an argument");
    return float_to_double(argument->type, argument->value + CELL_BITS);
}

static uint8_t read_byte(Interpreter *interpreter, uint64_t address)
{
    Span span = memory_access(interpreter, address, 1, 1, INTENT_READ);
    if (*span.planes[PLANE_UNDEFINED] || *span.planes[PLANE_POISON])
        STOP_UNDEFINED(interpreter, "the call reads a byte that is uninitialised or poison");
    return *span.planes[PLANE_BITS];
}

void library_read_string(Interpreter *interpreter, uint64_t address, uint64_t limit, Text *text)
{
    for (uint8_t byte = 0; limit-- && (byte = read_byte(interpreter, address++));)
        text_put_char(text, (char)byte);
}

static Text *empty_output(Interpreter *interpreter)
{
    interpreter->output.length = 0;
    return &interpreter->output;
}

static uint64_t write_output(Interpreter *interpreter)
{
    interpreter->environment->write(interpreter->environment->context,
                                    text_string(&interpreter->output));
    return interpreter->output.length;
}

static uint64_t run_printf(Interpreter *interpreter, const LibraryCall *call)
{
    library_format(interpreter, call, 0, empty_output(interpreter));
    return write_output(interpreter);
}

static uint64_t run_strlen(Interpreter *interpreter, const LibraryCall *call)
{
    library_read_string(interpreter, library_integer(interpreter, call, 0), UINT64_MAX,
                        empty_output(interpreter));
    return interpreter->output.length;
}

static uint64_t run_puts(Interpreter *interpreter, const LibraryCall *call)
{
    run_strlen(interpreter, call);
    text_put_char(&interpreter->output, '\n');
    return write_output(interpreter);
}

static uint64_t run_putchar(Interpreter *interpreter, const LibraryCall *call)
{
    uint8_t byte = (uint8_t)library_integer(interpreter, call, 0);
    text_put_char(empty_output(interpreter), (char)byte);
    write_output(interpreter);
    return byte;
}

static uint64_t run_exit(Interpreter *interpreter, const LibraryCall *call)
{
    interpreter->status = (uint8_t)library_integer(interpreter, call, 0);
    interpreter->has_exited = true;
    return 0;
}

static uint64_t run_abort(Interpreter *interpreter, const LibraryCall *call)
{
    (void)call;
    STOP(interpreter, "the program aborted");
}

static Object *allocate(Interpreter *interpreter, uint64_t size)
{
    return memory_has_room(interpreter, size)
               ? object_create(interpreter, REGION_HEAP, size, HEAP_ALIGNMENT)
               : NULL;
}

static uint64_t run_malloc(Interpreter *interpreter, const LibraryCall *call)
{
    const Object *object = allocate(interpreter, library_integer(interpreter, call, 0));
    return object ? object->address : 0;
}

static uint64_t run_calloc(Interpreter *interpreter, const LibraryCall *call)
{
    uint64_t count = library_integer(interpreter, call, 0);
    uint64_t size = library_integer(interpreter, call, 1);
    const Object *object =
        word_multiply_high(count, size) ? NULL : allocate(interpreter, count * size);
    if (!object)
        return 0;
    span_zero(object_span(object, 0), object->size);
    return object->address;
}

static uint64_t run_free(Interpreter *interpreter, const LibraryCall *call)
{
    uint64_t address = library_integer(interpreter, call, 0);
    if (address)
        heap_release(interpreter, heap_object(interpreter, address));
    return 0;
}

static uint64_t run_realloc(Interpreter *interpreter, const LibraryCall *call)
{
    uint64_t old_address = library_integer(interpreter, call, 0);
    const Object *object = allocate(interpreter, library_integer(interpreter, call, 1));
    if (!object)
        return 0;
    uint64_t address = object->address;
    if (old_address) {
        Object *old = heap_object(interpreter, old_address);
        span_copy(object_span(object, 0), object_span(old, 0), MINIMUM(object->size, old->size));
        heap_release(interpreter, old);
    }
    return address;
}

static uint64_t copy(Interpreter *interpreter, const LibraryCall *call, bool may_overlap)
{
    uint64_t destination = library_integer(interpreter, call, 0);
    memory_copy(interpreter, destination, library_integer(interpreter, call, 1),
                library_integer(interpreter, call, 2), (uint64_t[]){1, 1}, may_overlap);
    return destination;
}

static uint64_t run_memcpy(Interpreter *interpreter, const LibraryCall *call)
{
    return copy(interpreter, call, false);
}

static uint64_t run_memmove(Interpreter *interpreter, const LibraryCall *call)
{
    return copy(interpreter, call, true);
}

static uint64_t run_memset(Interpreter *interpreter, const LibraryCall *call)
{
    uint64_t address = library_integer(interpreter, call, 0);
    Cell byte[WORD_CELL_COUNT] = {[CELL_BITS] = (uint8_t)library_integer(interpreter, call, 1)};
    uint64_t size = library_integer(interpreter, call, 2);
    if (size)
        span_fill(memory_access(interpreter, address, size, 1, INTENT_WRITE), byte, size);
    return address;
}

static uint64_t run_strcpy(Interpreter *interpreter, const LibraryCall *call)
{
    uint64_t destination = library_integer(interpreter, call, 0);
    uint64_t source = library_integer(interpreter, call, 1);
    library_read_string(interpreter, source, UINT64_MAX, empty_output(interpreter));
    memory_copy(interpreter, destination, source, interpreter->output.length + 1,
                (uint64_t[]){1, 1}, false);
    return destination;
}

static uint64_t compare(Interpreter *interpreter, const LibraryCall *call, uint64_t limit,
                        bool stops_at_nul)
{
    uint64_t left = library_integer(interpreter, call, 0);
    uint64_t right = library_integer(interpreter, call, 1);
    for (uint64_t i = 0; i < limit; i++) {
        uint64_t first = read_byte(interpreter, left + i);
        uint64_t second = read_byte(interpreter, right + i);
        if (first != second || (stops_at_nul && !first))
            return first - second;
    }
    return 0;
}

static uint64_t run_memcmp(Interpreter *interpreter, const LibraryCall *call)
{
    return compare(interpreter, call, library_integer(interpreter, call, 2), false);
}

static uint64_t run_strcmp(Interpreter *interpreter, const LibraryCall *call)
{
    return compare(interpreter, call, UINT64_MAX, true);
}

static uint64_t run_strncmp(Interpreter *interpreter, const LibraryCall *call)
{
    return compare(interpreter, call, library_integer(interpreter, call, 2), true);
}

static const LibraryFunction functions[] = {
    {.name = "abort", .run = run_abort},     {.name = "bcmp", .run = run_memcmp},
    {.name = "calloc", .run = run_calloc},   {.name = "exit", .run = run_exit},
    {.name = "fmax", .op = OP_MAXNUM},       {.name = "fmin", .op = OP_MINNUM},
    {.name = "fmod", .op = OP_FREM},         {.name = "free", .run = run_free},
    {.name = "malloc", .run = run_malloc},   {.name = "memcmp", .run = run_memcmp},
    {.name = "memcpy", .run = run_memcpy},   {.name = "memmove", .run = run_memmove},
    {.name = "memset", .run = run_memset},   {.name = "printf", .run = run_printf},
    {.name = "putchar", .run = run_putchar}, {.name = "puts", .run = run_puts},
    {.name = "realloc", .run = run_realloc}, {.name = "strcmp", .run = run_strcmp},
    {.name = "strcpy", .run = run_strcpy},   {.name = "strlen", .run = run_strlen},
    {.name = "strncmp", .run = run_strncmp},
};

/* Whether `name` is `base`, or its variant for float or long double. */
static bool is_variant_of(const char *name, const char *base)
{
    size_t length = strlen(base);
    return strncmp(name, base, length) == 0 &&
           (!name[length] || (strchr("fl", name[length]) && !name[length + 1]));
}

static const LibraryFunction *find_function(Interpreter *interpreter, const char *name)
{
    for (const LibraryFunction *function = functions; function < functions + COUNT_OF(functions);
         function++)
        if (function->run ? strcmp(name, function->name) == 0 : is_variant_of(name, function->name))
            return function;
    /* The rest of libm has the names of LLVM's intrinsics. */
    for (Opcode op = 0; op < OPCODE_COUNT; op++) {
        const OpcodeInfo *info = &opcode_info[op];
        if ((info->shape == SHAPE_FLOAT || op == OP_LDEXP || op == OP_LROUND || op == OP_LRINT) &&
            string_starts_with(string_of(info->spelling), "llvm.") &&
            is_variant_of(name, info->spelling + strlen("llvm.")))
            return arena_copy(interpreter->arena, &(LibraryFunction){.name = name, .op = op},
                              sizeof(LibraryFunction));
    }
    STOP(interpreter,
         "the function @%s is not defined in this module, and the interpreter does not provide it",
         name);
}

static void run_operation(Interpreter *interpreter, const LibraryCall *call, Opcode op)
{
    const OpcodeInfo *info = &opcode_info[op];
    TypeRef type = call->count ? call->arguments[0].type : TYPE_VOID;
    bool agree = call->count == info->arity && is_scalar_float(type) &&
                 (info->shape == SHAPE_CONVERSION ? is_word(interpreter, call->result_type)
                                                  : call->result_type == type);
    ScalarStep step = {.operation = {.op = op,
                                     .type = scalar_type(interpreter, call->result_type),
                                     .operand_type = type}};
    for (uint32_t i = 0; agree && i < call->count; i++) {
        agree = call->arguments[i].type == (i && info->shape == SHAPE_SCALING ? TYPE_I32 : type);
        step.operands[i] = call->arguments[i].value;
        step.widths[i] = type_width(call->arguments[i].type);
    }
    if (!agree)
        stop_mismatched(interpreter, call);
    scalar_compute(interpreter, &step, call->result);
}

void library_call(Interpreter *interpreter, const LibraryCall *call)
{
    const LibraryFunction **function = &interpreter->symbols[call->symbol].library_function;
    if (!*function)
        *function = find_function(interpreter, symbol_name(interpreter, call->symbol));
    if (!(*function)->run) {
        run_operation(interpreter, call, (*function)->op);
        return;
    }
    if (call->result_type != TYPE_VOID && !is_word(interpreter, call->result_type))
        stop_mismatched(interpreter, call);
    uint64_t result = (*function)->run(interpreter, call);
    if (call->result_type != TYPE_VOID)
        scalar_set(call->result, result, scalar_width(interpreter, call->result_type));
}
