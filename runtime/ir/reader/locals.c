/* The names and numbers of a body's values and blocks. Blocks are created in the order of their
 * definitions, so lists of them hold LocalRefs until the body ends. */
#include "runtime/ir/reader/state.h"
#include "runtime/support/bits.h"

/* How far a number may run ahead of the count of locals and still index an array. */
enum { DENSE_SLACK = 4096 };

static Local *local_at(Reader *reader, LocalRef local)
{
    return &reader->locals.items[local];
}

static inline LocalRef add_local(Reader *reader, Literal name, Location location)
{
    ARRAY_PUSH(&reader->arena, &reader->locals, (Local){.name = name, .first_mention = location});
    return reader->locals.count - 1;
}

static inline LocalRef add_numbered(Reader *reader, Literal name, Location location)
{
    IndexArray *by_number = &reader->locals_by_number;
    by_number->count = MAXIMUM(by_number->count, (uint32_t)name.bits + 1);
    return by_number->items[name.bits] = add_local(reader, name, location);
}

static LocalRef find_hashed(Reader *reader, Literal name, uint64_t hash)
{
    MapSearch search = map_search(&reader->locals_by_hash, hash);
    for (LocalRef local = map_next(&search); local; local = map_next(&search)) {
        Literal other = local_at(reader, local)->name;
        if (other.kind == name.kind && (name.kind == LITERAL_LOCAL_NUMBER ||
                                        string_equals(literal_text(other), literal_text(name))))
            return local;
    }
    return 0;
}

static OUT_OF_LINE LocalRef find_or_add_slowly(Reader *reader, Literal name, Location location)
{
    bool is_number = name.kind == LITERAL_LOCAL_NUMBER;
    uint64_t hash = is_number ? name.bits : hash_bytes(name.bytes, name.length);
    LocalRef local = find_hashed(reader, name, hash);
    if (local)
        return local;
    if (is_number && name.bits < (uint64_t)2 * reader->locals.count + DENSE_SLACK) {
        IndexArray *by_number = &reader->locals_by_number;
        if (name.bits >= by_number->capacity) {
            ARRAY_RESERVE(&reader->arena, by_number, name.bits + 1);
            memset(by_number->items + by_number->count, 0,
                   (by_number->capacity - by_number->count) * sizeof(LocalRef));
        }
        return add_numbered(reader, name, location);
    }
    local = add_local(reader, name, location);
    map_add(&reader->function_arena, &reader->locals_by_hash, hash, local);
    reader->hashes_numbers |= is_number;
    return local;
}

static inline LocalRef find_or_add(Reader *reader, Literal name, Location location)
{
    const IndexArray *by_number = &reader->locals_by_number;
    if (name.kind == LITERAL_LOCAL_NUMBER && name.bits < by_number->capacity) {
        if (by_number->items[name.bits])
            return by_number->items[name.bits];
        if (!reader->hashes_numbers && name.bits < (uint64_t)2 * reader->locals.count + DENSE_SLACK)
            return add_numbered(reader, name, location);
    }
    return find_or_add_slowly(reader, name, location);
}

static _Noreturn void fail_local(Reader *reader, const Local *local, const char *fault,
                                 Location location)
{
    reader_fail(reader, location, "%s %s", reader_name_text(reader, local->name), fault);
}

static _Noreturn void fail_type(Reader *reader, const Local *local, TypeRef actual, TypeRef wanted,
                                Location location)
{
    reader_fail(reader, location, "%s has type %s, not %s", reader_name_text(reader, local->name),
                reader_type_text(reader, actual), reader_type_text(reader, wanted));
}

ValueRef read_local(Reader *reader, TypeRef type, Literal name, Location location)
{
    if (!reader->function->symbol)
        reader_fail(reader, location, "%s is not a constant", reader_name_text(reader, name));
    Local *local = local_at(reader, find_or_add(reader, name, location));
    if (!local->value) {
        if (local->is_block)
            fail_local(reader, local, "is a block, not a value", location);
        local->value = node_create(reader->function, OP_NONE, type, NULL, 0);
        reader->undefined_count++;
    }
    TypeRef actual = reader_type_of(reader, local->value);
    if (actual != type)
        fail_type(reader, local, actual, type, location);
    return local->value;
}

LocalRef read_block_reference(Reader *reader, Literal name, Location location)
{
    LocalRef found = find_or_add(reader, name, location);
    Local *local = local_at(reader, found);
    if (local->value)
        fail_local(reader, local, "is a value, not a block", location);
    reader->undefined_count += !local->is_block;
    local->is_block = true;
    return found;
}

/* An empty name is none. Numbers must rise, but may leave gaps. */
static inline Literal claim_name(Reader *reader, Literal name, Location location)
{
    if (name.kind == LITERAL_LOCAL_NAME && name.length)
        return name;
    if (name.kind != LITERAL_LOCAL_NUMBER)
        name = (Literal){.kind = LITERAL_LOCAL_NUMBER, .bits = reader->next_number};
    if (name.bits < reader->next_number)
        reader_fail(reader, location, "%s is taken; the next number is %llu",
                    reader_name_text(reader, name), (unsigned long long)reader->next_number);
    reader->next_number = name.bits + 1;
    return name;
}

static void mark_defined(Reader *reader, Local *local, Location location)
{
    if (local->is_defined)
        fail_local(reader, local, "is defined twice", location);
    local->is_defined = true;
}

static OUT_OF_LINE void replace_placeholder(Reader *reader, const Local *local, ValueRef value)
{
    Function *function = reader->function;
    TypeRef type = value_type(function, value);
    if (type != value_type(function, local->value))
        fail_type(reader, local, type, value_type(function, local->value), local->first_mention);
    /* A cast that changes nothing, of its own result: only unreachable code may say that. */
    if (value_resolve(function, value) == local->value)
        value = constant_poison(function, type);
    node_replace(function, local->value, value);
    reader->undefined_count--;
}

void define_value(Reader *reader, Literal name, ValueRef value, Location location)
{
    if (reader_type_of(reader, value) == TYPE_VOID)
        reader_fail(reader, location, "this instruction has no result to name");
    name = claim_name(reader, name, location);
    Local *local = local_at(reader, find_or_add(reader, name, location));
    mark_defined(reader, local, location);
    if (local->is_block)
        fail_local(reader, local, "is a value, not a block", local->first_mention);
    if (local->value)
        replace_placeholder(reader, local, value);
    local->value = value;
}

static void require_terminated(Reader *reader, Location location)
{
    if (reader->block)
        reader_fail(reader, location, "the block before this must end with a terminator");
}

void define_block(Reader *reader, Literal name, Location location)
{
    require_terminated(reader, location);
    name = claim_name(reader, name, location);
    Local *local = local_at(reader, read_block_reference(reader, name, location));
    mark_defined(reader, local, location);
    reader->undefined_count--;
    reader->block = local->block = block_create(reader->function);
    bool is_named = name.kind == LITERAL_LOCAL_NAME;
    if (is_named)
        block_at(reader->function, reader->block)->name = reader_intern(reader, name);
    reader_push(reader, &reader->block_numbers, is_named ? 0 : (uint32_t)name.bits);
}

void open_block(Reader *reader, Location location)
{
    if (!reader->block)
        define_block(reader, (Literal){.kind = LITERAL_ABSENT}, location);
}

BlockList *take_block_list(Reader *reader)
{
    BlockList *list =
        block_list_create(reader->function, reader->indices.items, reader->indices.count);
    reader->indices.count = 0;
    ARRAY_PUSH(&reader->arena, &reader->block_lists, list);
    return list;
}

void body_begin(Reader *reader, SymbolRef symbol, const Parameter *parameters, Arena *arena)
{
    Module *module = reader->module;
    reader->function = function_create(module, arena, symbol);
    symbol_at(module, symbol)->body = reader->function;
    symbol_facts(reader, symbol)->first_block_number = reader->block_numbers.count;
    reader->next_number = 0;
    add_local(reader, (Literal){.kind = LITERAL_ABSENT}, NO_LOCATION);
    for (uint32_t i = 0; i < reader->function->parameters.count; i++)
        define_value(reader, parameters[i].name, reader->function->parameters.items[i],
                     parameters[i].location);
}

void body_end(Reader *reader, Location location)
{
    require_terminated(reader, location);
    if (reader->function->blocks.count == ENTRY_BLOCK)
        reader_fail(reader, location, "a body needs at least one block");
    for (LocalRef each = 1; reader->undefined_count && each < reader->locals.count; each++) {
        const Local *local = local_at(reader, each);
        if (!local->is_defined)
            fail_local(reader, local, "is never defined", local->first_mention);
    }
    ARRAY_EACH(BlockList *, list, &reader->block_lists)
        for (uint32_t i = 0; i < (*list)->count; i++)
            (*list)->items[i] = local_at(reader, (*list)->items[i])->block;

    if (reader->locals_by_number.count)
        memset(reader->locals_by_number.items, 0,
               reader->locals_by_number.count * sizeof(LocalRef));
    reader->hashes_numbers = false;
    reader->block_lists.count = reader->locals.count = reader->locals_by_number.count = 0;
    reader->locals_by_hash = (Map){0};
    arena_reset(&reader->function_arena);
    reader->function = reader->module->constants;
}
