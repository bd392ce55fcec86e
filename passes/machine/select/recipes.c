/* A recipe serves every request that differs from its own only in registers of the same kinds.
 * Registers are of one kind if they and their parts are in the same classes. A special register,
 * which an expansion may use of its own accord, is alone in its kind. */
#include "passes/machine/select/recipes.h"

#include "runtime/support/bits.h"

/* The kind of a special register is its number, with this if the function has reserved it. */
enum { KIND_RESERVED = FIRST_VIRTUAL_REGISTER, FIRST_SHARED_KIND = 2 * KIND_RESERVED };

typedef struct RecipeKey {
    Size number;
    uint32_t kinds[REQUEST_REGISTER_LIMIT];
    uint32_t type;
    uint16_t base;
    uint16_t purpose; /* the operation, and whether size comes first */
} RecipeKey;

/* An operand that depends on the request. */
typedef struct Blank {
    uint32_t operand; /* among all those of the recipe */
    uint8_t source;   /* which of the request's registers, if it is one */
    PartRef part;
    Literal literal;
} Blank;

typedef struct Recipe {
    RecipeKey key;
    InstructionArray instructions;
    ARRAY(MachineOperand) operands; /* of each in turn */
    ARRAY(Blank) blanks;
} Recipe;

struct Recipes {
    const Subtarget *subtarget;
    uint64_t *special_units;
    uint32_t *kinds;          /* by register; 0 until it is needed */
    ARRAY(Register) examples; /* of each shared kind */
    ARRAY(Recipe) all;
    Map by_hash; /* 1 + an index in `all` */
};

Recipes *recipes_of(Subtarget *subtarget)
{
    static const SettingKey pointers[] = {SETTING_STACK_POINTER, SETTING_FRAME_POINTER,
                                          SETTING_BASE_POINTER};
    if (subtarget->recipes)
        return subtarget->recipes;
    const TargetTables *tables = subtarget->tables;
    Arena *arena = subtarget->arena;
    uint64_t *special = arena_copy(arena, subtarget->reserved_units,
                                   words_for_bits(tables->unit_count) * sizeof *special);
    for (size_t i = 0; i < COUNT_OF(pointers); i++)
        units_add_register(tables, special,
                           (Register)subtarget_setting(subtarget, pointers[i])->number);
    Range scratch = subtarget_setting(subtarget, SETTING_SCRATCH)->list;
    for (uint32_t i = 0; i < scratch.count; i++)
        units_add_register(tables, special, list_item(tables, scratch, i));
    Recipes *recipes = ARENA_NEW(arena, Recipes, 1);
    recipes->subtarget = subtarget;
    recipes->special_units = special;
    recipes->kinds = ARENA_NEW(arena, uint32_t, tables->registers.count);
    return subtarget->recipes = recipes;
}

static bool are_in_same_classes(const Subtarget *subtarget, Register first, Register second)
{
    for (ClassRef class_ref = 1; class_ref < subtarget->tables->classes.count; class_ref++) {
        if (class_has(subtarget, class_ref, first) != class_has(subtarget, class_ref, second))
            return false;
    }
    return true;
}

static bool are_alike(const Subtarget *subtarget, Register first, Register second)
{
    const TargetTables *tables = subtarget->tables;
    const RegisterInfo *one = &tables->registers.items[first];
    const RegisterInfo *other = &tables->registers.items[second];
    if (one->parts.count != other->parts.count || one->own_part_count != other->own_part_count ||
        !are_in_same_classes(subtarget, first, second))
        return false;
    const PartInfo *match = &tables->parts.items[other->parts.first];
    EACH_RECORD(PartInfo, part, tables->parts, one->parts) {
        if (part->name != match->name || !are_in_same_classes(subtarget, part->reg, match->reg))
            return false;
        match++;
    }
    return true;
}

static uint32_t find_kind(Recipes *recipes, Register reg)
{
    const Subtarget *subtarget = recipes->subtarget;
    ClassRef class_ref = subtarget_class_of(subtarget, reg);
    if (!class_ref || subtarget->tables->classes.items[class_ref].uncopyable ||
        units_touch_register(subtarget->tables, recipes->special_units, reg))
        return reg;
    uint32_t index = 0;
    while (index < recipes->examples.count &&
           !are_alike(subtarget, reg, recipes->examples.items[index]))
        index++;
    if (index == recipes->examples.count)
        ARRAY_PUSH(subtarget->arena, &recipes->examples, reg);
    return FIRST_SHARED_KIND + index;
}

static inline uint32_t kind_of(Recipes *recipes, Register reg)
{
    if (reg && !recipes->kinds[reg])
        recipes->kinds[reg] = find_kind(recipes, reg);
    return recipes->kinds[reg];
}

static inline bool is_special(Recipes *recipes, Register reg)
{
    return kind_of(recipes, reg) < FIRST_SHARED_KIND;
}

static inline uint32_t kind_in_function(Recipes *recipes, const MachineFunction *machine,
                                        Register reg)
{
    uint32_t kind = kind_of(recipes, reg);
    if (kind && kind < FIRST_SHARED_KIND &&
        units_touch_register(machine->tables, machine->reserved_units, reg))
        kind |= KIND_RESERVED;
    return kind;
}

/* False if the request's registers may overlap in a way that their kinds do not tell. */
static inline bool make_key(Recipes *recipes, const MachineFunction *machine,
                            const Request *request, RecipeKey *key)
{
    const Register *registers = request->registers;
    *key = (RecipeKey){.number = request->number,
                       .kinds = {kind_in_function(recipes, machine, registers[0]),
                                 kind_in_function(recipes, machine, registers[1])},
                       .type = request->type,
                       .base = (uint16_t)request->base,
                       .purpose = (uint16_t)(request->op << 1 | machine->optimise_size)};
    return is_special(recipes, request->base) &&
           !(registers[1] && registers_overlap(machine->tables, registers[0], registers[1]));
}

static inline uint64_t hash_key(const RecipeKey *key)
{
    uint64_t hash = hash_combine(0, (uint64_t)key->number.fixed);
    hash = hash_combine(hash, (uint64_t)key->kinds[0] << 32 | key->kinds[1]);
    hash = hash_combine(hash, (uint64_t)key->type << 32 | (uint32_t)key->base << 16 | key->purpose);
    return hash + (uint64_t)key->number.scalable;
}

static inline bool keys_are_equal(const RecipeKey *first, const RecipeKey *second)
{
    return first->number.fixed == second->number.fixed &&
           first->number.scalable == second->number.scalable &&
           first->kinds[0] == second->kinds[0] && first->kinds[1] == second->kinds[1] &&
           first->type == second->type && first->base == second->base &&
           first->purpose == second->purpose;
}

static void fill_blank(MachineFunction *machine, const Request *request, const Blank *blank,
                       MachineOperand *operand)
{
    if (operand->kind == MACHINE_REGISTER) {
        Register whole = request->registers[blank->source];
        operand->reg = blank->part ? register_part(machine->tables, whole, blank->part) : whole;
    } else if (operand->kind == MACHINE_LITERAL) {
        operand->literal = machine->literals.count;
        ARRAY_PUSH(machine->arena, &machine->literals, blank->literal);
    } else {
        *operand = request->named;
    }
}

bool recipes_follow(Recipes *recipes, MachineFunction *machine, const Request *request,
                    Location location, InstructionArray *out)
{
    RecipeKey key;
    uint32_t found =
        make_key(recipes, machine, request, &key) ? map_get(&recipes->by_hash, hash_key(&key)) : 0;
    if (!found || !keys_are_equal(&recipes->all.items[found - 1].key, &key))
        return false;
    const Recipe recipe = recipes->all.items[found - 1];
    MachineOperand *operands =
        arena_allocate(machine->arena, recipe.operands.count * sizeof *operands);
    memcpy(operands, recipe.operands.items, recipe.operands.count * sizeof *operands);
    for (uint32_t i = 0; i < recipe.blanks.count; i++)
        fill_blank(machine, request, &recipe.blanks.items[i],
                   &operands[recipe.blanks.items[i].operand]);
    ARRAY_RESERVE(machine->arena, out, (size_t)out->count + recipe.instructions.count);
    for (uint32_t i = 0; i < recipe.instructions.count; i++) {
        MachineInstruction *made = &out->items[out->count++];
        *made = recipe.instructions.items[i];
        made->operands = operands;
        made->location = location;
        operands += made->operand_count;
    }
    return true;
}

/* Whether the register can stand as it is, whichever of their kinds the request's are. */
static bool is_independent(Recipes *recipes, const Request *request, Register reg)
{
    for (uint32_t i = 0; i < REQUEST_REGISTER_LIMIT; i++) {
        if (!is_special(recipes, request->registers[i]) &&
            registers_overlap(recipes->subtarget->tables, request->registers[i], reg))
            return false;
    }
    return is_special(recipes, reg);
}

/* Whether that holds for every register on which the instruction or form insists. */
static bool can_be_renamed(Recipes *recipes, const Request *request, uint32_t row)
{
    const TargetTables *tables = recipes->subtarget->tables;
    const InstructionInfo *info = &tables->instructions.items[row];
    EACH_RECORD(OperandInfo, operand, tables->operands, info->operands) {
        if (operand->kind == OPERAND_FIXED && !is_independent(recipes, request, operand->source))
            return false;
    }
    for (uint32_t i = 0; i < info->clobbers.count; i++) {
        if (!is_independent(recipes, request, list_item(tables, info->clobbers, i)))
            return false;
    }
    return true;
}

/* False if the register is neither one of the request's nor a part of one. */
static bool trace_register(const TargetTables *tables, const Request *request, Register reg,
                           Blank *blank)
{
    for (; blank->source < REQUEST_REGISTER_LIMIT; blank->source++) {
        Register whole = request->registers[blank->source];
        if (reg == whole)
            return true;
        EACH_RECORD(PartInfo, part, tables->parts, tables->registers.items[whole].parts) {
            if (part->reg == reg) {
                blank->part = part->name;
                return true;
            }
        }
    }
    return false;
}

/* False if the operand would not suit every like request. */
static bool add_operand(Recipes *recipes, const MachineFunction *machine, const Request *request,
                        const MachineOperand *operand, Recipe *recipe)
{
    Blank blank = {.operand = recipe->operands.count};
    ARRAY_PUSH(machine->arena, &recipe->operands, *operand);
    switch (operand->kind) {
    case MACHINE_IMMEDIATE:
        return true;
    case MACHINE_FORM:
        return can_be_renamed(recipes, request, operand->form);
    case MACHINE_REGISTER:
        if (is_independent(recipes, request, operand->reg))
            return true;
        if (!trace_register(machine->tables, request, operand->reg, &blank))
            return false;
        break;
    case MACHINE_LITERAL:
        blank.literal = machine->literals.items[operand->literal];
        break;
    default:
        if (operand->kind != request->named.kind)
            return false;
    }
    ARRAY_PUSH(machine->arena, &recipe->blanks, blank);
    return true;
}

/* Moves an array's items to a longer-lived arena, where they will not grow. */
#define KEEP(arena, array) \
    ((array)->items = arena_copy(arena, (array)->items, (array)->count * sizeof *(array)->items))

void recipes_record(Recipes *recipes, const MachineFunction *machine, const Request *request,
                    const InstructionArray *out, uint32_t first)
{
    Recipe recipe = {0};
    if (first == out->count || !make_key(recipes, machine, request, &recipe.key))
        return;
    for (uint32_t i = first; i < out->count; i++) {
        MachineInstruction *instruction = &out->items[i];
        if (!can_be_renamed(recipes, request, instruction->instruction))
            return;
        bool is_plain = true;
        EACH_OPERAND(operand, instruction) {
            is_plain &= operand_is_plain(machine->tables, operand);
            if (!add_operand(recipes, machine, request, operand, &recipe))
                return;
        }
        instruction->has_plain_operands = is_plain;
    }
    Arena *arena = recipes->subtarget->arena;
    recipe.instructions =
        (InstructionArray){.items = out->items + first, .count = out->count - first};
    KEEP(arena, &recipe.instructions);
    KEEP(arena, &recipe.operands);
    KEEP(arena, &recipe.blanks);
    ARRAY_PUSH(arena, &recipes->all, recipe);
    map_set(arena, &recipes->by_hash, hash_key(&recipe.key), recipes->all.count);
}
