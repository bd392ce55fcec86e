/* Builds vector loads and stores. Their addresses come from the linear forms, not from the scalar
 * loop's arithmetic, which may wrap or be poison in a lane that is masked off. */
#include "passes/ir/place.h"
#include "passes/ir/vectorise/widener.h"

static uint64_t alignment_of(const Access *access)
{
    return UINT64_C(1) << access->node->memory.alignment_log2;
}

/* The lowest address of the lanes, were the access at `offset`. */
static MemoryPlace lowest_place(Widener *widener, const Access *access, int64_t offset)
{
    Linear address = access->address;
    address.offset = offset;
    ValueRef lowest =
        build_linear(widener->prologue, &widener->body, &address, TYPE_POINTER, widener->first);
    if (address.step < 0) {
        ValueRef others = compute_with(&widener->before, OP_ADD, widener->lanes, -1);
        lowest = build_advance(&widener->body, lowest,
                               compute_with(&widener->before, OP_MUL, others, address.step));
    }
    uint64_t alignment =
        alignment_at(alignment_of(access), (uint64_t)(offset - access->address.offset));
    return (MemoryPlace){.address = lowest,
                         .alignment = alignment_at(alignment, (uint64_t)address.step)};
}

static ValueRef build_access(Widener *widener, Operation operation, const ValueRef *operands,
                             uint64_t alignment)
{
    ValueRef access = build_node(&widener->body, operation.op, operation.type, operands,
                                 opcode_info[operation.op].arity);
    node_at(widener->loop->function, access)->memory = (MemoryAccess){
        .type = operation.detail_type, .alignment_log2 = (uint8_t)trailing_zeros(alignment)};
    return access;
}

/* Between the order of iterations and that of addresses, in either direction. */
static ValueRef oriented(Widener *widener, const Access *access, ValueRef vector)
{
    return vector && access->address.step < 0 ? build_reversal(widener, vector) : vector;
}

static ValueRef stored_vector(Widener *widener, const Access *access)
{
    return vector_for(widener, node_operand(widener->loop->function, access->node, 0));
}

static ValueRef mask_of_access(Widener *widener, const Access *access)
{
    return access->is_conditional ? mask_of_block(widener, access->node->block) : widener->active;
}

static void widen_consecutive(Widener *widener, const Access *access)
{
    TypeRef type = vector_of(widener->shape, access->node->memory.type);
    MemoryPlace place = lowest_place(widener, access, access->address.offset);
    ValueRef mask = oriented(widener, access, mask_of_access(widener, access));
    if (access->is_store) {
        const ValueRef operands[] = {oriented(widener, access, stored_vector(widener, access)),
                                     place.address, mask};
        build_access(widener,
                     (Operation){.op = mask ? OP_MASKED_STORE : OP_STORE, .detail_type = type},
                     operands, place.alignment);
        return;
    }
    ValueRef loaded = build_access(
        widener,
        (Operation){.op = mask ? OP_MASKED_LOAD : OP_LOAD, .type = type, .detail_type = type},
        (ValueRef[]){place.address, mask}, place.alignment);
    define_vector(widener, access->value, oriented(widener, access, loaded));
}

static ValueRef lane_addresses(Widener *widener, const Access *access)
{
    const Candidate *loop = widener->loop;
    if (!access->is_linear)
        return vector_for(widener, node_operand(loop->function, access->node, access->is_store));
    ValueRef offsets =
        compute_with(&widener->before, OP_MUL, build_steps(widener, loop->subtarget->address_type),
                     access->address.step);
    ValueRef first = build_linear(widener->prologue, &widener->body, &access->address, TYPE_POINTER,
                                  widener->first);
    return build_advance(&widener->body, first, offsets);
}

static void widen_scattered(Widener *widener, const Access *access)
{
    TypeRef type = vector_of(widener->shape, access->node->memory.type);
    ValueRef addresses = lane_addresses(widener, access);
    ValueRef mask = mask_of_access(widener, access);
    if (!mask)
        mask = constant_bits(widener->loop->function, type_with_lane(type, TYPE_I1), 1);
    if (access->is_store)
        build_access(widener, (Operation){.op = OP_SCATTER, .detail_type = type},
                     (ValueRef[]){stored_vector(widener, access), addresses, mask},
                     alignment_of(access));
    else
        define_vector(widener, access->value,
                      build_access(widener,
                                   (Operation){.op = OP_GATHER, .type = type, .detail_type = type},
                                   (ValueRef[]){addresses, mask}, alignment_of(access)));
}

/* Scalable fields go through integers, at which any description covers them. */
static TypeRef field_type(const Widener *widener, const Access *access)
{
    return vector_of(widener->shape, type_integer((unsigned)access->size * CHAR_BIT));
}

static ValueRef build_fields(Widener *widener, Operation operation, const ValueRef *operands,
                             MemoryPlace place)
{
    ValueRef access = build_access(widener, operation, operands, place.alignment);
    node_at(widener->loop->function, access)->flags = FLAG_PRINTS_AS_WIDE_ACCESS;
    return access;
}

static void load_group(Widener *widener, const Access *member, MemoryPlace place)
{
    const FieldGroup *group = member->group;
    TypeRef lane = member->node->memory.type;
    uint32_t lanes = widener->shape.lanes;
    ValueRef whole = NO_VALUE;
    if (widener->shape.is_scalable) {
        TypeRef field = field_type(widener, member);
        TypeRef all = type_struct(&widener->loop->function->module->types,
                                  (TypeRef[]){field, field, field, field}, group->factor, false);
        Operation load = {
            .op = OP_LOAD_FIELDS2 + group->factor - 2, .type = all, .detail_type = field};
        whole = build_fields(widener, load, &place.address, place);
    } else {
        whole = build_load(&widener->body, type_vector(lane, lanes * group->factor, false),
                           place.address, place.alignment);
    }
    for (uint32_t i = 0; i < group->factor; i++) {
        if (!group->fields[i])
            continue;
        ValueRef field = widener->shape.is_scalable
                             ? build_extract_value(&widener->body, whole, i)
                             : build_strided(widener, whole, NO_VALUE, lanes, (int32_t)i,
                                             (int32_t)group->factor);
        field = build_conversion(&widener->body, type_is_pointer(lane) ? OP_INTTOPTR : OP_BITCAST,
                                 field, vector_of(widener->shape, lane));
        define_vector(widener, group->fields[i]->value, oriented(widener, member, field));
    }
}

/* As LLVM spells it, which is what the interleaved-access pass looks for. */
static ValueRef weave(Widener *widener, const ValueRef *fields, uint32_t factor)
{
    uint32_t lanes = widener->shape.lanes;
    ValueRef left = fields[0];
    ValueRef right = fields[1];
    if (factor > 2) {
        left = build_strided(widener, fields[0], fields[1], 2 * lanes, 0, 1);
        right = build_strided(widener, fields[2], fields[3], 2 * lanes, 0, 1);
    }
    int32_t *order = ARENA_NEW(widener->loop->scratch, int32_t, (size_t)factor * lanes);
    for (uint32_t i = 0; i < factor * lanes; i++)
        order[i] = (int32_t)(i % factor * lanes + i / factor);
    return build_lanes(widener, left, right, order, factor * lanes);
}

static void store_group(Widener *widener, const Access *member, MemoryPlace place)
{
    uint32_t factor = member->group->factor;
    ValueRef operands[FIELD_LIMIT + 1] = {0};
    for (uint32_t i = 0; i < factor; i++)
        operands[i] = oriented(widener, member, stored_vector(widener, member->group->fields[i]));
    if (!widener->shape.is_scalable) {
        build_store(&widener->body, weave(widener, operands, factor), place.address,
                    place.alignment);
        return;
    }
    TypeRef field = field_type(widener, member);
    Opcode cast = type_is_pointer(member->node->memory.type) ? OP_PTRTOINT : OP_BITCAST;
    for (uint32_t i = 0; i < factor; i++)
        operands[i] = build_conversion(&widener->body, cast, operands[i], field);
    operands[factor] = place.address;
    build_fields(widener, (Operation){.op = OP_STORE_FIELDS2 + factor - 2, .detail_type = field},
                 operands, place);
}

static void load_invariant(Widener *widener, const Access *access)
{
    TypeRef type = access->node->type;
    ValueRef address =
        build_linear(widener->prologue, &widener->before, &access->address, TYPE_POINTER, NO_VALUE);
    ValueRef loaded = build_load(&widener->before, type, address, alignment_of(access));
    define_vector(widener, access->value, build_invariant_splat(widener, loaded));
}

void widen_access(Widener *widener, const Access *access, uint32_t position)
{
    if (access->kind == ACCESS_FIELD) {
        if (position == access->position)
            (access->is_store ? store_group : load_group)(
                widener, access, lowest_place(widener, access, access->group->offset));
    } else if (!item_of(widener->loop, access->value)->is_needed) {
        return;
    } else if (access->kind == ACCESS_CONSECUTIVE) {
        widen_consecutive(widener, access);
    } else if (access->kind == ACCESS_SCATTERED) {
        widen_scattered(widener, access);
    } else {
        load_invariant(widener, access);
    }
}

void store_invariants(Widener *widener)
{
    ARRAY_EACH(const Access, access, &widener->loop->accesses) {
        if (!access->is_store || access->kind != ACCESS_INVARIANT)
            continue;
        ValueRef value =
            last_value(widener, node_operand(widener->loop->function, access->node, 0));
        ValueRef address = build_linear(widener->prologue, &widener->after, &access->address,
                                        TYPE_POINTER, NO_VALUE);
        build_store(&widener->after, value, address, alignment_of(access));
    }
}
