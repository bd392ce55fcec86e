/* The read-only walk over the selected instructions. */
#include "api/walk.h"

#include "api/function.h"

static const isel_operand *operand_at(const PublicOperands *operands, size_t index)
{
    return index < operands->count ? &operands->items[index] : NULL;
}

size_t isel_virtual_count(const isel_function *function)
{
    return function ? function->virtual_count : 0;
}

const isel_instruction *isel_first_instruction(const isel_function *function)
{
    return function ? function->first_instruction : NULL;
}

const isel_instruction *isel_next_instruction(const isel_instruction *instruction)
{
    return instruction ? instruction->next : NULL;
}

int isel_instruction_code(const isel_instruction *instruction)
{
    return instruction ? instruction->code : 0;
}

const char *isel_instruction_name(const isel_instruction *instruction)
{
    return instruction ? instruction->name : NULL;
}

uint32_t isel_instruction_id(const isel_instruction *instruction)
{
    return instruction ? instruction->id : 0;
}

isel_kind isel_operand_kind(const isel_operand *operand)
{
    return operand ? operand->kind : ISEL_KIND_NONE;
}

int64_t isel_operand_value(const isel_operand *operand)
{
    return operand ? operand->value : 0;
}

const char *isel_operand_name(const isel_operand *operand)
{
    return operand ? operand->name : NULL;
}

unsigned isel_operand_access(const isel_operand *operand)
{
    return operand ? operand->access : 0;
}

int isel_operand_class(const isel_operand *operand)
{
    return operand ? operand->class_ref : 0;
}

int isel_operand_part(const isel_operand *operand)
{
    return operand ? operand->part : 0;
}

size_t isel_operand_size(const isel_operand *operand)
{
    return operand ? operand->size : 0;
}

size_t isel_operand_alignment(const isel_operand *operand)
{
    return operand ? operand->alignment : 0;
}

const isel_operand *isel_instruction_operand(const isel_instruction *instruction, size_t index)
{
    return instruction ? operand_at(&instruction->operands, index) : NULL;
}

const isel_operand *isel_form_operand(const isel_operand *form, size_t index)
{
    return form ? operand_at(&form->operands, index) : NULL;
}
