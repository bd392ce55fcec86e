/* Checks an instruction's syntax: its text, and what its holes print. */
#include "tdesc/rule.h"

static HoleFormat format_named(const Term *hole)
{
    if (hole->count != 1)
        return FORMAT_PLAIN;
    if (term_is_call(hole, "hex"))
        return FORMAT_HEXADECIMAL;
    if (term_is_call(hole, "decimal"))
        return FORMAT_UNSIGNED;
    return term_is_call(hole, "float") ? FORMAT_FLOAT : FORMAT_PLAIN;
}

static PartRef expect_part(Checker *checker, const Term *member)
{
    return (PartRef)expect_declared(
        checker, NAMES_OF_PARTS,
        term_text(checker->scratch, TERM_NAME, member->location, member->text));
}

static void check_part_hole(Scope *scope, const Term *hole, SyntaxPiece *piece)
{
    Checker *checker = scope->checker;
    const Term *outer = hole->items[0]->kind == TERM_MEMBER ? hole->items[0] : hole;
    const Variable *variable = scope_expect(scope, outer->items[0]);
    piece->operand = (uint8_t)scope_number(scope, variable);
    piece->part = expect_part(checker, outer);
    piece->inner_part = outer == hole ? NO_PART : expect_part(checker, hole);
    bool has_part = variable->info.kind == OPERAND_CLASS;
    Range registers = checker->rows->classes.items[has_part ? variable->info.source : 0].registers;
    for (uint32_t i = 0; i < registers.count; i++) {
        Register part = checker_part(checker, checker_item(checker, registers, i), piece->part);
        has_part &= part && (!piece->inner_part || checker_part(checker, part, piece->inner_part));
    }
    if (!has_part)
        CHECK_FAIL(checker, hole, "'%s' has no part '%s'", variable->name, hole->text);
}

static void check_hole(Scope *scope, const Term *hole, SyntaxPiece *piece)
{
    piece->format = (uint8_t)format_named(hole);
    const Term *value = piece->format == FORMAT_PLAIN ? hole : hole->items[0];
    const Variable *variable = scope_find(scope, value);
    if (hole->kind == TERM_MEMBER) {
        check_part_hole(scope, hole, piece);
    } else if (variable && (value == hole || variable->info.kind == OPERAND_IMMEDIATE)) {
        piece->operand = (uint8_t)scope_number(scope, variable);
    } else {
        Computation computation = {
            .scope = scope, .inputs = INPUTS_CONSTANTS, .location = hole->location};
        piece->expression =
            computation_finish(&computation, compile_value(&computation, value, TYPE_VOID));
    }
}

Range check_syntax(Scope *scope, const Term *syntax)
{
    Checker *checker = scope->checker;
    if (syntax->kind != TERM_STRING && syntax->kind != TERM_TEMPLATE)
        CHECK_FAIL(checker, syntax, "expected the syntax, in quotes, but found '%s'",
                   term_spelling(checker->scratch, syntax));
    bool has_holes = syntax->kind == TERM_TEMPLATE;
    Range pieces = {.first = checker->rows->syntax.count};
    SyntaxPiece piece = {0};
    for (uint32_t i = 0; i < (has_holes ? syntax->count : 1); i++) {
        const Term *item = has_holes ? syntax->items[i] : syntax;
        if (item->kind == TERM_STRING) {
            piece.text = *item->text ? item->text : NULL;
            continue;
        }
        check_hole(scope, item, &piece);
        (void)ADD_ROW(checker, syntax, piece);
        piece = (SyntaxPiece){0};
    }
    if (piece.text)
        (void)ADD_ROW(checker, syntax, piece);
    pieces.count = checker->rows->syntax.count - pieces.first;
    return pieces;
}
