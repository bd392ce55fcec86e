/* Loads and stores, byte by byte. Memory starts as an unknown function, and is little-endian. */
#include "gen/prove/execution.h"
#include "runtime/support/bits.h"

enum { BITS_IN_BYTE = 8 };

/* One lane in memory. */
typedef struct Place {
    Formula guard;
    Formula base;
    uint32_t offset;
    unsigned width;
} Place;

Lane memory_byte(Execution *execution, const ByteArray *writes, uint32_t count, Formula address)
{
    Z3_context z3 = execution->z3;
    Z3_sort domain = Z3_get_sort(z3, address);
    Z3_sort range = Z3_mk_bv_sort(z3, BITS_IN_BYTE);
    Z3_func_decl memory = Z3_mk_func_decl(z3, Z3_mk_string_symbol(z3, "memory"), 1, &domain, range);
    Lane byte = {.bits = Z3_mk_app(z3, memory, 1, &address)};
    for (uint32_t i = 0; i < count; i++) {
        const AccessedByte *write = &writes->items[i];
        byte =
            lane_choice(z3, formula_both(z3, write->guard, Z3_mk_eq(z3, write->address, address)),
                        write->value, byte);
    }
    return byte;
}

static uint32_t byte_count(unsigned width)
{
    return (width + BITS_IN_BYTE - 1) / BITS_IN_BYTE;
}

static AccessedByte byte_at(Z3_context z3, Place place, uint32_t index)
{
    Formula offset = formula_number_like(z3, place.offset + index, place.base);
    return (AccessedByte){.guard = place.guard, .address = Z3_mk_bvadd(z3, place.base, offset)};
}

static Lane load(Execution *execution, Place place)
{
    Z3_context z3 = execution->z3;
    Effects *effects = &execution->effects;
    unsigned first = place.offset * BITS_IN_BYTE;
    ARRAY_EACH(Literal, literal, &execution->literals) {
        if (literal->address == place.base &&
            first + place.width <= formula_width(z3, literal->bits))
            return (Lane){.bits = formula_field(z3, literal->bits, first, place.width)};
    }
    uint32_t count = byte_count(place.width);
    Formula *bytes = ARENA_NEW(execution->arena, Formula, count);
    for (uint32_t i = 0; i < count; i++) {
        AccessedByte read = byte_at(z3, place, i);
        ARRAY_PUSH(execution->arena, &effects->reads, read);
        bytes[i] =
            memory_byte(execution, &effects->writes, effects->visible_writes, read.address).bits;
    }
    /* What does not fill its bytes was stored with zeros above it. */
    Formula whole = formula_joined(z3, bytes, count);
    Lane lane = {.bits = formula_field(z3, whole, 0, place.width)};
    Formula padded = formula_resized(z3, lane.bits, count * BITS_IN_BYTE, false);
    return lane_undefined_if(execution, lane, formula_differs(z3, whole, padded));
}

static void store(Execution *execution, Place place, Lane lane)
{
    Z3_context z3 = execution->z3;
    uint32_t count = byte_count(place.width);
    Formula bits = formula_resized(z3, formula_field(z3, lane.bits, 0, place.width),
                                   count * BITS_IN_BYTE, false);
    for (uint32_t i = 0; i < count; i++) {
        AccessedByte write = byte_at(z3, place, i);
        write.value = (Lane){formula_field(z3, bits, i * BITS_IN_BYTE, BITS_IN_BYTE), lane.poison};
        ARRAY_PUSH(execution->arena, &execution->effects.writes, write);
    }
}

static Lane extended(Z3_context z3, Opcode op, Place place, Lane lane, unsigned width)
{
    bool is_signed = op == OP_LOAD_SEXT || op == OP_MASKED_LOAD_SEXT || op == OP_GATHER_SEXT;
    Lane zero = {.bits = formula_number(z3, 0, width)};
    lane.bits = formula_resized(z3, lane.bits, width, is_signed);
    return lane_choice(z3, place.guard, lane, zero);
}

static void require_defined(Execution *execution, Formula guard, Lane lane)
{
    Effects *effects = &execution->effects;
    effects->is_undefined = formula_either(execution->z3, effects->is_undefined,
                                           formula_both(execution->z3, guard, lane.poison));
}

Symbolic execute_access(Execution *execution, const ExpressionStep *step, const Symbolic *operands)
{
    Z3_context z3 = execution->z3;
    Opcode op = step->op;
    bool is_store = opcode_is_store(op);
    bool is_masked = op >= OP_MASKED_LOAD && op <= OP_SCATTER;
    uint32_t address_index = step->arity - 1 - is_masked;
    Symbolic addresses = operands[address_index];
    uint32_t field_count = is_store ? address_index : opcode_result_count(op);
    uint32_t lane_count = execution_lane_count(execution, is_store ? operands->type : step->type);
    unsigned width = type_width(step->detail_type);
    if (type_is_vector(step->detail_type) && width % BITS_IN_BYTE)
        return symbolic_opaque(execution, step, "lanes in memory that are not whole bytes");

    Symbolic result = symbolic_create(execution, step->type, step->result_count);
    bool is_pair = op == OP_LOAD_PAIR || op == OP_STORE_PAIR;
    for (uint32_t i = 0; i < field_count * lane_count; i++) {
        uint32_t field = is_pair ? i / lane_count : i % field_count;
        uint32_t lane = is_pair ? i % lane_count : i / field_count;
        Lane address = addresses.lanes[type_is_vector(addresses.type) ? lane : 0];
        Place place = {Z3_mk_true(z3), address.bits,
                       type_is_vector(addresses.type) ? 0 : i * byte_count(width), width};
        if (is_masked) {
            Lane mask = operands[address_index + 1].lanes[lane];
            require_defined(execution, place.guard, mask);
            place.guard = formula_bit(z3, mask.bits, 0);
        }
        require_defined(execution, place.guard, address);
        if (is_store)
            store(execution, place, operands[field].lanes[lane]);
        else
            result.lanes[field * lane_count + lane] =
                extended(z3, op, place, load(execution, place), type_width(step->type));
    }
    return result;
}
