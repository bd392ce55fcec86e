/* Assigns all that a signature passes. A module has far fewer signatures than calls, so each is
 * worked out once. */
#include "passes/ir/calls/lowering.h"

/* A key has these words, and then a type and flags for each argument. */
enum { KEY_SUBTARGET, KEY_SIGNATURE, KEY_RESULT, KEY_ARGUMENTS };

typedef struct KnownInterface {
    const uint64_t *key;
    uint32_t key_length;
    Interface interface;
} KnownInterface;

struct Interfaces {
    ARRAY(KnownInterface *) known;
    Map by_hash;
};

void interface_start(const CallLowering *lowering, Interface *interface, const Signature *signature,
                     Location location)
{
    Module *module = lowering->function->module;
    if (signature->function.unsupported)
        diagnostics_fail(module->diagnostics, location, "the attribute '%s' is not supported",
                         module_string(module, signature->function.unsupported));
    interface->signature = signature;
    interface->convention =
        convention_for(module, lowering->subtarget, signature, location, lowering->scratch);
    interface->arguments = assignment_start(&interface->convention);
    interface->result = assignment_start(&interface->convention);
    TypeRef result = type_composite(&module->types, signature->type)->members[0];
    interface->returns_in_memory = !assign_result(&interface->result, result, &signature->result);
    if (interface->returns_in_memory)
        assign_argument(&interface->arguments, lowering->address_type, &hidden_result_attributes,
                        true);
}

/* Whether its flags alone decide how a value is passed. */
static bool has_only_flags(const Attributes *attributes)
{
    return !(attributes->flags & ATTRIBUTE_BYVAL) && !attributes->stack_alignment &&
           !attributes->unsupported;
}

/* NULL if a key cannot say all that matters. */
static const uint64_t *key_for(const CallLowering *lowering, const Signature *signature,
                               const ValueRef *arguments, uint32_t count)
{
    if (signature->function.unsupported || !has_only_flags(&signature->result))
        return NULL;
    const Function *function = lowering->function;
    uint64_t *key =
        arena_allocate(lowering->scratch, (KEY_ARGUMENTS + (size_t)count) * sizeof *key);
    key[KEY_SUBTARGET] = (uintptr_t)lowering->subtarget;
    key[KEY_SIGNATURE] = (uint64_t)signature->type << 32 | signature->convention;
    key[KEY_RESULT] = signature->result.flags;
    for (uint32_t i = 0; i < count; i++) {
        const Attributes *attributes = signature_parameter(signature, i);
        if (!has_only_flags(attributes))
            return NULL;
        TypeRef type = value_type(function, value_resolve(function, arguments[i]));
        key[KEY_ARGUMENTS + i] = (uint64_t)type << 32 | attributes->flags;
    }
    return key;
}

#define MOVE_ARRAY(arena, array)                                                           \
    ((array)->capacity = 0,                                                                \
     (array)->items = (array)->count ? arena_copy(arena, (array)->items,                   \
                                                  (array)->count * sizeof *(array)->items) \
                                     : NULL)

/* Makes it refer to nothing that ends with the function. */
static void move_assignment(Assignment *assignment, Arena *arena)
{
    size_t words = words_for_bits(assignment->convention->subtarget->tables->unit_count);
    assignment->used_units = arena_copy(arena, assignment->used_units, words * sizeof(uint64_t));
    MOVE_ARRAY(arena, &assignment->arguments);
    MOVE_ARRAY(arena, &assignment->pieces);
    MOVE_ARRAY(arena, &assignment->registers);
    ARRAY_EACH(Argument, argument, &assignment->arguments)
        argument->attributes = arena_copy(
            arena, &(Attributes){.flags = argument->attributes->flags}, sizeof(Attributes));
}

static void remember(Module *module, KnownInterface known, uint64_t hash)
{
    Arena *arena = &module->arena;
    struct Interfaces *interfaces = module->interfaces;
    known.key = arena_copy(arena, known.key, known.key_length * sizeof *known.key);
    move_assignment(&known.interface.arguments, arena);
    move_assignment(&known.interface.result, arena);
    ARRAY_PUSH(arena, &interfaces->known, arena_copy(arena, &known, sizeof known));
    map_add(arena, &interfaces->by_hash, hash, interfaces->known.count);
}

static const Interface *recall(Module *module, const uint64_t *key, uint32_t length, uint64_t hash)
{
    if (!module->interfaces)
        module->interfaces = ARENA_NEW(&module->arena, struct Interfaces, 1);
    MapSearch search = map_search(&module->interfaces->by_hash, hash);
    for (uint32_t index = map_next(&search); index; index = map_next(&search)) {
        const KnownInterface *known = module->interfaces->known.items[index - 1];
        if (known->key_length == length && memcmp(known->key, key, length * sizeof *key) == 0)
            return &known->interface;
    }
    return NULL;
}

void interface_assign(const CallLowering *lowering, Interface *interface,
                      const Signature *signature, Location location, const ValueRef *arguments,
                      uint32_t count)
{
    const Function *function = lowering->function;
    Module *module = function->module;
    const uint64_t *key = key_for(lowering, signature, arguments, count);
    uint32_t length = KEY_ARGUMENTS + count;
    uint64_t hash = key ? hash_bytes(key, length * sizeof *key) : 0;
    const Interface *known = key ? recall(module, key, length, hash) : NULL;
    if (known) {
        *interface = *known;
        interface->signature = signature;
        interface->convention.arena = lowering->scratch;
        interface->convention.location = location;
        interface->arguments.convention = interface->result.convention = &interface->convention;
        return;
    }
    interface_start(lowering, interface, signature, location);
    uint32_t named = type_composite(&module->types, signature->type)->member_count - 1;
    for (uint32_t i = 0; i < count; i++)
        assign_argument(&interface->arguments,
                        value_type(function, value_resolve(function, arguments[i])),
                        signature_parameter(signature, i), i < named);
    if (key)
        remember(module, (KnownInterface){key, length, *interface}, hash);
}
