/* Vector constants. One that no rule makes is loaded from read-only data, before its loop. */
#include "passes/ir/legalise_vectors/vectors.h"

bool is_constant_vector(const Legaliser *legaliser, ValueRef value)
{
    const Node *node = node_at(legaliser->function, value_resolve(legaliser->function, value));
    if (node->op == OP_SPLAT || node->op == OP_COMPOSE)
        return !node->block && type_is_vector(node->type) && !has_form(legaliser, value);
    return type_is_vector(node->type) &&
           (node->op == OP_ZERO || node->op == OP_UNDEF || node->op == OP_POISON);
}

ValueRef constant_lane(Legaliser *legaliser, const Node *constant, uint32_t index)
{
    Function *function = legaliser->function;
    if (constant->op == OP_ZERO)
        return constant_bits(function, type_lane(constant->type), 0);
    if (constant->op == OP_SPLAT)
        index = 0;
    return index < constant->operand_count ? node_operand(function, constant, index)
                                           : constant_undef(function, type_lane(constant->type));
}

ValueRef first_lanes(Legaliser *legaliser, TypeRef type, unsigned count)
{
    TypeRef mask = with_width(type, 1);
    if (type_is_scalable(type)) {
        ValueRef range[] = {index_constant(legaliser, 0),
                            compute_scaled(&legaliser->builder, legaliser->address_type, count)};
        return build_node(&legaliser->builder, OP_ACTIVE_LANES, mask, range, COUNT_OF(range));
    }
    ValueRef *lanes = new_values(legaliser, type_lanes(type));
    for (uint32_t i = 0; i < type_lanes(type); i++)
        lanes[i] = constant_bits(legaliser->function, TYPE_I1, i < count);
    return constant_of_lanes(legaliser->function, mask, lanes, type_lanes(type));
}

bool fold_root(Legaliser *legaliser)
{
    Function *function = legaliser->function;
    const Node *node = legaliser->node;
    const Node *constant = operand_node(function, node, 0);
    if (!is_constant_vector(legaliser, root_operand(legaliser, 0)))
        return false;
    uint32_t count = MAXIMUM(constant->operand_count, 1U);
    ValueRef *lanes = new_values(legaliser, count);
    for (uint32_t i = 0; i < count; i++) {
        ValueRef lane = constant_lane(legaliser, constant, i);
        if (node_at(function, lane)->op == OP_CONSTANT)
            lanes[i] = compute_resize(&legaliser->builder, node->op, lane, type_lane(node->type));
        else if (node->op == OP_ZEXT || node->op == OP_SEXT)
            lanes[i] = constant_bits(function, type_lane(node->type), 0);
        else
            lanes[i] = constant_undef(function, type_lane(node->type));
    }
    replace_root(legaliser, constant_of_lanes(function, node->type, lanes, count));
    return true;
}

bool vector_needs_materialising(const Legaliser *legaliser, ValueRef operand)
{
    const Node *node = node_at(legaliser->function, operand);
    if (!is_constant_vector(legaliser, operand) || node->op == OP_UNDEF || node->op == OP_POISON)
        return false;
    return node->op != OP_SPLAT ||
           !target_covers_constant(legaliser->subtarget, legaliser->function, operand);
}

/* Undefined lanes are 0. */
static uint64_t lane_bits(Legaliser *legaliser, const Node *constant, uint32_t index)
{
    uint64_t bits = 0;
    value_is_constant(legaliser->function, constant_lane(legaliser, constant, index), &bits);
    return bits;
}

/* The lane that repeats if the constant is seen as lanes of `width` bits; false if none does. */
static bool find_repeating_lane(Legaliser *legaliser, const Node *constant, unsigned width,
                                uint64_t *lane)
{
    unsigned own = type_width(constant->type);
    uint64_t known = 0;
    *lane = 0;
    for (unsigned bit = 0; bit < total_bits(constant->type); bit += CHAR_BIT) {
        uint64_t bits = 0;
        if (!value_is_constant(legaliser->function, constant_lane(legaliser, constant, bit / own),
                               &bits))
            continue;
        uint64_t place = (uint64_t)UINT8_MAX << bit % width;
        uint64_t byte = (bits >> bit % own & UINT8_MAX) << bit % width;
        if (known & place && (*lane & place) != byte)
            return false;
        known |= place;
        *lane |= byte;
    }
    return true;
}

static ValueRef make_by_other_lanes(Legaliser *legaliser, const Node *constant)
{
    for (unsigned width = NARROWEST_LANE; width <= WIDEST_LANE; width *= 2) {
        TypeRef view = viewed_as(constant->type, type_integer(width));
        uint64_t lane = 0;
        if (type_width(constant->type) > WIDEST_LANE || !is_legal_type(legaliser, view) ||
            !find_repeating_lane(legaliser, constant, width, &lane))
            continue;
        ValueRef splat = constant_bits(legaliser->function, view, lane);
        if (!vector_needs_materialising(legaliser, splat) &&
            (view == constant->type || covers(legaliser, OP_BITCAST, constant->type, view)))
            return cast(legaliser, splat, constant->type);
    }
    return NO_VALUE;
}

static bool symbol_holds(const Module *module, SymbolRef symbol, TypeRef type,
                         const ValueRef *lanes)
{
    const Node *data = node_at(module->constants, symbol_at(module, symbol)->initialiser);
    return data->type == type &&
           memcmp(data->operands, lanes, data->operand_count * sizeof *lanes) == 0;
}

static SymbolRef pooled_symbol(Legaliser *legaliser, const Node *constant)
{
    Module *module = legaliser->function->module;
    TypeRef type = constant->type;
    uint32_t count = type_lanes(type);
    ValueRef *lanes = new_values(legaliser, count);
    for (uint32_t i = 0; i < count; i++)
        lanes[i] =
            constant_bits(module->constants, type_lane(type), lane_bits(legaliser, constant, i));

    uint64_t hash = hash_bytes(lanes, count * sizeof *lanes);
    MapSearch search = map_search(&legaliser->vectors.pool, hash);
    for (SymbolRef known = map_next(&search); known; known = map_next(&search))
        if (symbol_holds(module, known, type, lanes))
            return known;

    SymbolRef pooled = module_private_symbol(module, SYMBOL_VARIABLE);
    Symbol *symbol = symbol_at(module, pooled);
    symbol->type = type;
    symbol->alignment = total_bits(type) / CHAR_BIT;
    symbol->is_constant = symbol->has_unnamed_address = true;
    symbol->initialiser = node_create(module->constants, OP_COMPOSE, type, lanes, count);
    map_add(legaliser->scratch, &legaliser->vectors.pool, hash, pooled);
    return pooled;
}

/* Builds before the innermost loop, if there is one. */
static Builder builder_outside_loop(Legaliser *legaliser)
{
    Function *function = legaliser->function;
    VectorState *state = &legaliser->vectors;
    if (!state->analysed_blocks) {
        state->cfg = *function_cfg(function, ANALYSIS_LOOPS);
        state->analysed_blocks = function->blocks.count;
    }
    BlockRef block = legaliser->builder.block;
    LoopRef loop = block < state->analysed_blocks ? state->cfg.blocks[block].loop : NO_LOOP;
    if (loop == NO_LOOP)
        return legaliser->builder;
    BlockRef before = state->cfg.blocks[state->cfg.loops.items[loop].header].dominator;
    return builder_before(function, block_at(function, before)->last);
}

static ValueRef load_from_pool(Legaliser *legaliser, const Node *constant)
{
    Function *function = legaliser->function;
    TypeRef type = constant->type;
    SymbolRef symbol = pooled_symbol(legaliser, constant);
    /* The sweep has passed the place before the loop, so only a legal load may go there. */
    bool is_legal = target_covers(legaliser->subtarget,
                                  (Operation){OP_LOAD, type, legaliser->address_type, type});
    Builder builder = is_legal ? builder_outside_loop(legaliser) : legaliser->builder;
    ValueRef address =
        constant_symbol(function, legaliser->address_type, (SymbolAddress){.symbol = symbol});
    if (builder.block == legaliser->builder.block)
        return build_load(&builder, type, address, total_bits(type) / CHAR_BIT);

    uint64_t key = (uint64_t)builder.block << 32 | symbol;
    ValueRef load = map_get(&legaliser->vectors.hoisted_loads, key);
    if (!load) {
        load = build_load(&builder, type, address, total_bits(type) / CHAR_BIT);
        map_set(legaliser->scratch, &legaliser->vectors.hoisted_loads, key, load);
    }
    return load;
}

static ValueRef mask_as_integers(Legaliser *legaliser, const Node *mask)
{
    TypeRef type =
        with_width(mask->type, MAXIMUM(natural_mask_width(legaliser, mask->type), CHAR_BIT));
    ValueRef *lanes = new_values(legaliser, mask->operand_count);
    for (uint32_t i = 0; i < mask->operand_count; i++)
        lanes[i] =
            constant_bits(legaliser->function, type_lane(type), lane_bits(legaliser, mask, i));
    return constant_of_lanes(legaliser->function, type, lanes, mask->operand_count);
}

ValueRef materialise_vector(Legaliser *legaliser, ValueRef value)
{
    Builder *builder = &legaliser->builder;
    const Node *constant = node_at(legaliser->function, value);
    TypeRef type = constant->type;
    if (constant->op == OP_ZERO)
        return constant_bits(legaliser->function, type, 0);
    if (is_mask(type))
        return build_with_constant(builder, OP_NE, mask_as_integers(legaliser, constant), 0);
    ValueRef made = make_by_other_lanes(legaliser, constant);
    if (made)
        return made;
    if (!type_is_scalable(type))
        return load_from_pool(legaliser, constant);
    ValueRef lane = build_unary(builder, OP_FREEZE, constant_lane(legaliser, constant, 0));
    return compute_splat(builder, lane, type);
}
