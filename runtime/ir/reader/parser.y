/* The grammar of LLVM's text IR. Actions build the module as they go: there is no syntax tree.
 * Lists gather in the reader, and their rules yield only a count. */

%require "3.6"
%define api.prefix {ir_}
%define api.pure full
%define api.token.prefix {TOKEN_}
%define api.token.raw
%define api.location.type {Location}
%define parse.error custom
%locations
%param {Reader *reader}
%expect 0

%code requires {
#include "runtime/ir/reader/state.h"
}

%code provides {
int ir_scan(IR_STYPE *value, Location *location, Reader *reader, void *scanner);
}

%code {
#include "runtime/ir/spelling.h"
#include "runtime/support/bits.h"

#define YYLLOC_DEFAULT(current, parts, count) ((current) = YYRHSLOC(parts, (count) ? 1 : 0))
#define YYMALLOC(size) arena_allocate(&reader->arena, size)
#define YYFREE(memory) (void)(memory)
#define ir_lex(value, location, reader) ir_scan(value, location, reader, (reader)->scanner)
#define ir_error(location, reader, message) reader_fail(reader, *(location), "%s", message)

#define HEADER (reader->header)
#define SYMBOL (reader->header.symbol)
#define ABSENT ((Literal){.kind = LITERAL_ABSENT})
#define VALUES(...) ((const ValueRef[]){__VA_ARGS__})
#define TYPE_OF(value) reader_type_of(reader, value)
#define PUSH(list, item) push(reader, &reader->list, item)
#define ACCESS (reader->access)

/* From the token that the parser has looked ahead to, if it has. */
#define READ_PLAIN_LINES()                                                                  \
    if (read_plain_lines(reader, yychar == TOKEN_IR_EMPTY ? lexer_position(reader)          \
                                                          : reader_text_at(reader, yylloc))) \
        yyclearin

/* A function, so that the item is ready before the list is touched. */
static inline void push(Reader *reader, IndexArray *list, uint32_t item)
{
    reader_push(reader, list, item);
}

static ValueRef as_constant(Reader *reader, ValueRef value)
{
    return read_expression(reader, value, node_at(reader->function, value)->location).node;
}

static Opcode predicate_opcode(Reader *reader, uint16_t op, Location location)
{
    if (!op)
        reader_fail(reader, location, "this predicate belongs to the other kind of comparison");
    return op;
}

static uint8_t atomic_operation_of(Reader *reader, Opcode op, Location location)
{
    for (const Spelling *each = atomic_operation_spellings; each->word; each++)
        if (!strcmp(each->word, opcode_info[op].spelling))
            return (uint8_t)each->value;
    reader_fail(reader, location, "'%s' cannot be atomic", opcode_info[op].spelling);
}

static void require_postponed_body(Reader *reader, Location opening)
{
    if (!reader->function->symbol)
        reader_fail(reader, opening, "unexpected '{'");
}

static void set_unsupported(Reader *reader, const char *what)
{
    reader->attributes.unsupported = module_name(reader->module, what);
}
}

%union {
    uint32_t number; /* also types, values, opcodes, flags and counts */
    Literal literal;
}

%token END 0 "the end of the file"
%token <literal> LOCAL "a local name" LOCAL_IS "a local definition"
%token <literal> GLOBAL "a global name" GLOBAL_IS "a global definition"
%token <literal> COMDAT_NAME "a comdat's name" BLOCK "a label" STRING "a string"
%token <literal> INTEGER "an integer" CONSTANT "a constant" COMMA_ALIGN "an alignment"
%token <literal> METADATA_VALUE "metadata" PROFILE "a profile" LOOP_HINTS "a loop's hints"
%token <number> GROUP "an attribute group" SCALAR "a type" FLAG "a flag" TAIL "'tail'"
%token <number> BINARY "an operation" UNARY "a unary operation" CAST "a conversion"
%token <number> LISTED "an operation on lanes" PREDICATE "a predicate" BOOLEAN "a truth value"
%token <number> NAMED_CONSTANT "a named constant" ORDERING "an ordering"
%token <number> ATOMIC_OPERATION "an atomic operation" LINKAGE "a linkage"
%token <number> VISIBILITY "a visibility" CONVENTION "a calling convention"
%token <number> ATTRIBUTE "an attribute" TYPED_ATTRIBUTE "an attribute with a type"
%token <number> UNSUPPORTED_ATTRIBUTE "an ABI attribute" VARIABLE "'global' or 'constant'"
%token <number> UNNAMED_ADDR "'unnamed_addr'" FUNCTION_DATA "'prefix'"
%token <number> ALIAS "'alias'" TLS_MODEL "a TLS model"
%token COMMA "','" EQUALS "'='" STAR "'*'" ELLIPSIS "'...'"
%token LEFT_PARENTHESIS "'('" RIGHT_PARENTHESIS "')'" LEFT_BRACKET "'['" RIGHT_BRACKET "']'"
%token LEFT_BRACE "'{'" RIGHT_BRACE "'}'" LEFT_ANGLE "'<'" RIGHT_ANGLE "'>'"
%token LEFT_PACKED "'<{'" RIGHT_PACKED "'}>'"
%token ADDRSPACE "'addrspace'" ALIGN "'align'" ALIGNSTACK "'alignstack'"
%token ALLOCA "'alloca'" ANY "'any'" ASM "'asm'" ATOMIC "'atomic'" ATOMICRMW "'atomicrmw'"
%token ATTRIBUTES "'attributes'" BLOCKADDRESS "'blockaddress'" BR "'br'" CALL "'call'" CC "'cc'"
%token CALLBR "'callbr'" CLAUSE "'catch'" CLEANUP "'cleanup'" CMPXCHG "'cmpxchg'" COMDAT "'comdat'"
%token DATALAYOUT "'datalayout'" DECLARE "'declare'" DEFINE "'define'" DSO_LOCAL "'dso_local'"
%token EQUIVALENT "'no_cfi'" EXTRACTVALUE "'extractvalue'" FCMP "'fcmp'" FENCE "'fence'" GC "'gc'"
%token GETELEMENTPTR "'getelementptr'" ICMP "'icmp'" INDIRECTBR "'indirectbr'"
%token INSERTVALUE "'insertvalue'" INVOKE "'invoke'" LABEL "'label'" LANDINGPAD "'landingpad'"
%token LOAD "'load'" METADATA "'metadata'" MODULE "'module'" OPAQUE "'opaque'"
%token PERSONALITY "'personality'" PHI "'phi'" PLACEMENT "'partition'" RESUME "'resume'"
%token RET "'ret'" SANITIZER "a sanitizer's mark" SECTION "'section'" SIDEEFFECT "'sideeffect'"
%token SOURCE_FILENAME "'source_filename'" SPLAT "'splat'" STORE "'store'" SWITCH "'switch'"
%token TARGET "'target'" THREAD_LOCAL "'thread_local'"
%token TO "'to'" TRIPLE "'triple'" TYPE "'type'"
%token UNREACHABLE "'unreachable'" UNWIND "'unwind'" USELISTORDER "'uselistorder'"
%token VA_ARG "'va_arg'" VOID "'void'" VSCALE "'vscale'" X "'x'"

%type <number> type result_type types optional_types parameter_type parameter_types address_space
%type <number> typed typed_list optional_typed_list address flags predicate expression tail
%type <number> instruction phi atomic_operation clauses alloca call terminator alignment_log2
%type <literal> value constant parameter_name callee amount

/* In `i8 addrspace(1)*`, the star belongs to the address space. */
%precedence RIGHT_PARENTHESIS
%precedence STAR

%%

text
    : module
    | "'{'"                             { require_postponed_body(reader, @1); }
      body "'}'"                        { body_end(reader, @4); YYACCEPT; }
    ;

module
    : %empty
    | module entity
    ;

entity
    : "'source_filename'" "'='" STRING  { reader->module->source_filename = reader_intern(reader, $3); }
    | "'target'" "'triple'" "'='" STRING
        {
            reader->module->triple = reader_intern(reader, $4);
            reader->module->triple_location = @4;
        }
    | "'target'" "'datalayout'" "'='" STRING
        {
            reader->module->layout_text = reader_intern(reader, $4);
            reader->module->layout_location = @4;
        }
    | "'module'" "'asm'" STRING
        {
            text_append(&reader->module_assembly, literal_text($3));
            text_put_char(&reader->module_assembly, '\n');
        }
    | LOCAL_IS "'type'" type            { read_type_definition(reader, $1, $3, @1); }
    | LOCAL_IS "'type'" "'opaque'"      { read_type_definition(reader, $1, TYPE_VOID, @1); }
    | COMDAT_NAME "'='" "'comdat'" "'any'"
    | "'attributes'" GROUP "'='" "'{'" function_attributes "'}'" { read_group_definition(reader, $2); }
    | GLOBAL_IS qualifiers variable placements function_attributes { read_variable(reader, $1, @1); }
    | GLOBAL_IS qualifiers "'alias'" aliasee placements { SYMBOL.is_ifunc = $3; read_alias(reader, $1, @1); }
    | "'declare'" result_qualifiers result_type GLOBAL "'('" parameters "')'" function_suffixes
        { read_function(reader, $3, $4, NO_LOCATION, @4); }
    | "'define'" result_qualifiers result_type GLOBAL "'('" parameters "')'" function_suffixes "'{'"
        { read_function(reader, $3, $4, @9, @4); }
      body "'}'"                        { if (reader->function->symbol) body_end(reader, @12); }
    | use_list_order
    ;

use_list_order
    : "'uselistorder'" type value "','" "'{'" integers "'}'"
    | "'uselistorder'" "'label'" LOCAL "','" "'{'" integers "'}'"
    | "'uselistorder'" GLOBAL "','" LOCAL "','" "'{'" integers "'}'"
    ;

integers
    : INTEGER
    | integers "','" INTEGER
    ;

/* Symbols */

qualifiers
    : %empty
    | qualifiers qualifier
    ;

qualifier
    : LINKAGE                           { SYMBOL.linkage = $1; HEADER.states_linkage = true; }
    | VISIBILITY                        { SYMBOL.visibility = $1; }
    | "'dso_local'"                     { SYMBOL.is_dso_local = true; }
    | "'thread_local'"                  { SYMBOL.thread_model = THREAD_GENERAL_DYNAMIC; }
    | "'thread_local'" "'('" TLS_MODEL "')'" { SYMBOL.thread_model = $3; }
    | address_qualifier
    ;

address_qualifier
    : UNNAMED_ADDR                      { SYMBOL.has_unnamed_address = $1; }
    | address_space                     { SYMBOL.address_space = type_width($1); }
    ;

variable
    : VARIABLE type                     { SYMBOL.is_constant = $1; SYMBOL.type = $2; }
    | VARIABLE typed
        {
            SYMBOL.is_constant = $1;
            SYMBOL.type = TYPE_OF($2);
            SYMBOL.initialiser = $2;
        }
    ;

aliasee
    : type "','" typed                  { SYMBOL.type = $1; SYMBOL.initialiser = $3; }
    | type "','" expression             { SYMBOL.type = $1; SYMBOL.initialiser = as_constant(reader, $3); }
    ;

placements
    : %empty
    | placements "','" placement
    | placements "','" SANITIZER
    | placements alignment_log2         { SYMBOL.alignment = UINT64_C(1) << $2; }
    ;

alignment_log2
    : COMMA_ALIGN                       { $$ = trailing_zeros(read_alignment(reader, $1, @1)); }
    | "','" "'align'" INTEGER           { $$ = trailing_zeros(read_alignment(reader, $3, @3)); }
    ;

placement
    : "'section'" STRING                { SYMBOL.section = reader_intern(reader, $2); }
    | "'comdat'"                        { HEADER.is_own_comdat = true; }
    | "'comdat'" "'('" COMDAT_NAME "')'" { SYMBOL.comdat = reader_intern(reader, $3); }
    | PLACEMENT STRING
    ;

/* What stands before the result's type, in a function's header or in a call. */
result_qualifiers
    : %empty
    | result_qualifier_list             { SYMBOL.signature.result = attributes_take(reader); }
    ;

result_qualifier_list
    : result_qualifier
    | result_qualifier_list result_qualifier
    ;

result_qualifier
    : qualifier
    | attribute
    | FLAG                              { HEADER.flags |= $1; }
    | CONVENTION                        { SYMBOL.signature.convention = $1; }
    | "'cc'" INTEGER
        {
            unsigned number = (unsigned)literal_count(reader, $2, UINT16_MAX, "a convention", @2);
            const char *name = number ? string_format(&reader->arena, "cc%u", number) : "";
            SYMBOL.signature.convention = module_name(reader->module, name);
        }
    ;

parameters
    : %empty
    | "'...'"                           { HEADER.is_variadic = true; }
    | parameter_list
    | parameter_list "','" "'...'"      { HEADER.is_variadic = true; }
    ;

parameter_list
    : parameter
    | parameter_list "','" parameter
    ;

parameter
    : parameter_type parameter_name     { read_parameter(reader, $1, $2, @2); }
    | parameter_type attributes parameter_name
        {
            attributes_take_for_parameter(reader, reader->parameters.count);
            read_parameter(reader, $1, $3, @3);
        }
    ;

parameter_name
    : %empty                            { $$ = ABSENT; }
    | LOCAL
    ;

function_suffixes
    : %empty
    | function_suffixes function_attribute
    | function_suffixes address_qualifier
    | function_suffixes placement
    | function_suffixes "'gc'" STRING   { set_unsupported(reader, "gc"); }
    | function_suffixes FUNCTION_DATA typed { reader->attributes.unsupported = $2; }
    | function_suffixes "'personality'" typed { SYMBOL.personality = $3; }
    ;

/* Attributes */

attributes
    : attribute
    | attributes attribute
    ;

attribute
    : ATTRIBUTE                         { reader->attributes.flags |= $1; }
    | TYPED_ATTRIBUTE "'('" type "')'"  { reader->attributes.flags |= $1; reader->attributes.pointee = $3; }
    | UNSUPPORTED_ATTRIBUTE             { reader->attributes.unsupported = $1; }
    | UNSUPPORTED_ATTRIBUTE "'('" type "')'"
        {
            reader->attributes.unsupported = $1;
            reader->attributes.pointee = $3;
        }
    | "'align'" amount                  { reader->attributes.alignment = read_attribute_alignment(reader, $2, @2); }
    | "'alignstack'" amount             { reader->attributes.stack_alignment = read_attribute_alignment(reader, $2, @2); }
    | STRING                            { read_string_attribute(reader, $1, ABSENT); }
    | STRING "'='" STRING               { read_string_attribute(reader, $1, $3); }
    ;

amount
    : INTEGER
    | "'='" INTEGER                     { $$ = $2; }
    | "'('" INTEGER "')'"               { $$ = $2; }
    ;

function_attributes
    : %empty
    | function_attributes function_attribute
    ;

function_attribute
    : attribute
    | GROUP                             { PUSH(groups, $1); }
    ;

/* Types */

type
    : SCALAR
    | LOCAL                             { $$ = read_named_type(reader, $1, @1); }
    | type "'*'"                        { $$ = TYPE_POINTER; }
    | type address_space "'*'"          { $$ = $2; }
    | type address_space %prec RIGHT_PARENTHESIS
        {
            if ($1 != TYPE_POINTER)
                reader_fail(reader, @2, "only a pointer has an address space");
            $$ = $2;
        }
    | "'['" INTEGER "'x'" type "']'"    { $$ = read_array_type(reader, $2, $4, @2); }
    | "'<'" INTEGER "'x'" type "'>'"    { $$ = read_vector_type(reader, $2, $4, false, @2); }
    | "'<'" "'vscale'" "'x'" INTEGER "'x'" type "'>'" { $$ = read_vector_type(reader, $4, $6, true, @4); }
    | "'{'" optional_types "'}'"        { $$ = read_struct_type(reader, $2, false, @1); }
    | "'<{'" optional_types "'}>'"      { $$ = read_struct_type(reader, $2, true, @1); }
    | result_type "'('" "')'"           { $$ = read_function_type(reader, $1, 0, false, @1); }
    | result_type "'('" "'...'" "')'"   { $$ = read_function_type(reader, $1, 0, true, @1); }
    | result_type "'('" parameter_types "')'" { $$ = read_function_type(reader, $1, $3, false, @1); }
    | result_type "'('" parameter_types "','" "'...'" "')'" { $$ = read_function_type(reader, $1, $3, true, @1); }
    | "'target'" "'('"                  { $$ = TYPE_VOID; reader_fail(reader, @1, "target extension types are not supported"); }
    ;

result_type
    : type
    | "'void'"                          { $$ = TYPE_VOID; }
    ;

address_space
    : "'addrspace'" "'('" INTEGER "')'" { $$ = read_pointer_type(reader, $3, @3); }
    ;

optional_types
    : %empty                            { $$ = 0; }
    | types
    ;

types
    : type                              { PUSH(types, $1); $$ = 1; }
    | types "','" type                  { PUSH(types, $3); $$ = $1 + 1; }
    ;

parameter_type
    : type
    | "'metadata'"                      { $$ = TYPE_METADATA; }
    ;

parameter_types
    : parameter_type                    { PUSH(types, $1); $$ = 1; }
    | parameter_types "','" parameter_type { PUSH(types, $3); $$ = $1 + 1; }
    ;

/* Values */

typed
    : type LOCAL                        { $$ = read_local(reader, $1, $2, @2); }
    | type INTEGER                      { $$ = read_value(reader, $1, $2, @2); }
    | type constant                     { $$ = read_value(reader, $1, $2, @2); }
    ;

typed_list
    : typed                             { PUSH(values, $1); $$ = 1; }
    | typed_list "','" typed            { PUSH(values, $3); $$ = $1 + 1; }
    ;

optional_typed_list
    : %empty                            { $$ = 0; }
    | typed_list
    ;

value
    : LOCAL
    | INTEGER
    | constant
    ;

constant
    : GLOBAL
    | CONSTANT
    | EQUIVALENT GLOBAL                 { $$ = $2; }
    | BOOLEAN                           { $$ = (Literal){.kind = LITERAL_BOOLEAN, .bits = $1}; }
    | NAMED_CONSTANT                    { $$ = (Literal){.kind = $1}; }
    | "'{'" optional_typed_list "'}'"   { $$ = read_aggregate(reader, LITERAL_STRUCT, $2, @1); }
    | "'<{'" optional_typed_list "'}>'" { $$ = read_aggregate(reader, LITERAL_PACKED_STRUCT, $2, @1); }
    | "'['" optional_typed_list "']'"   { $$ = read_aggregate(reader, LITERAL_ARRAY, $2, @1); }
    | "'<'" typed_list "'>'"            { $$ = read_aggregate(reader, LITERAL_VECTOR, $2, @1); }
    | "'splat'" "'('" typed "')'"       { PUSH(values, $3); $$ = read_aggregate(reader, LITERAL_SPLAT, 1, @1); }
    | "'blockaddress'" "'('" GLOBAL "','" LOCAL "')'" { $$ = read_block_address(reader, $3, $5, @3); }
    | expression                        { $$ = read_expression(reader, $1, @1); }
    ;

expression
    : BINARY flags "'('" typed "','" typed "')'"
        { $$ = make_node(reader, $1, $2, TYPE_OF($4), VALUES($4, $6), 2, @1); }
    | UNARY flags "'('" typed "')'"     { $$ = make_node(reader, $1, $2, TYPE_OF($4), &$4, 1, @1); }
    | CAST flags "'('" typed "'to'" type "')'" { $$ = make_conversion(reader, $1, $2, $4, $6, @1); }
    | predicate "'('" typed "','" typed "')'" { $$ = make_comparison(reader, $1, $3, $5, @1); }
    | LISTED flags "'('" typed_list "')'" { $$ = make_listed(reader, $1, $2, $4, @1); }
    | "'getelementptr'" flags "'('" type "','" typed_list "')'"
        { $$ = make_element_address(reader, $2, $4, $6, @1); }
    | "'extractvalue'" "'('" typed path "')'"
        { $$ = make_member_access(reader, $3, NO_VALUE, as_constant, @1); }
    | "'insertvalue'" "'('" typed "','" typed path "')'"
        { $$ = make_member_access(reader, $3, $5, as_constant, @1); }
    ;

flags
    : %empty                            { $$ = 0; }
    | flags FLAG                        { $$ = $1 | $2; }
    ;

/* An opcode, with the flags above it. */
predicate
    : "'icmp'" flags PREDICATE
        { $$ = predicate_opcode(reader, (uint16_t)$3, @3) | $2 << PREDICATE_SHIFT; }
    | "'fcmp'" flags PREDICATE
        { $$ = predicate_opcode(reader, $3 >> PREDICATE_SHIFT, @3) | $2 << PREDICATE_SHIFT; }
    | "'fcmp'" flags BOOLEAN            { $$ = $3 ? PREDICATE_TRUE : PREDICATE_FALSE; }
    ;

path
    : path_index
    | path path_index
    ;

path_index
    : "','" INTEGER                     { PUSH(path, (uint32_t)literal_count(reader, $2, UINT32_MAX, "an index", @2)); }
    ;

/* Instructions */

body
    : %empty                            { READ_PLAIN_LINES(); }
    | body statement                    { READ_PLAIN_LINES(); }
    ;

statement
    : BLOCK                             { define_block(reader, $1, @1); }
    | LOCAL_IS instruction              { define_value(reader, $1, $2, @1); }
    | instruction
        {
            if ($1 && TYPE_OF($1) != TYPE_VOID)
                define_value(reader, ABSENT, $1, @1);
        }
    | PROFILE                           { metadata_attach_profile(reader, $1); }
    | LOOP_HINTS                        { metadata_attach_hints(reader, $1); }
    | use_list_order
    ;

instruction
    : BINARY flags typed "','" value
        {
            ValueRef right = read_value(reader, TYPE_OF($3), $5, @5);
            $$ = append(reader, make_node(reader, $1, $2, TYPE_OF($3), VALUES($3, right), 2, @1));
        }
    | UNARY flags typed                 { $$ = append(reader, make_node(reader, $1, $2, TYPE_OF($3), &$3, 1, @1)); }
    | CAST flags typed "'to'" type
        { $$ = append_if_new(reader, make_conversion(reader, $1, $2, $3, $5, @1), @1); }
    | predicate typed "','" value
        {
            ValueRef right = read_value(reader, TYPE_OF($2), $4, @4);
            $$ = append_if_new(reader, make_comparison(reader, $1, $2, right, @1), @1);
        }
    | LISTED flags typed_list           { $$ = append(reader, make_listed(reader, $1, $2, $3, @1)); }
    | "'getelementptr'" flags type "','" typed_list
        { $$ = append(reader, make_element_address(reader, $2, $3, $5, @1)); }
    | "'extractvalue'" typed path       { $$ = make_member_access(reader, $2, NO_VALUE, append, @1); }
    | "'insertvalue'" typed "','" typed path { $$ = make_member_access(reader, $2, $4, append, @1); }
    | "'phi'" flags phi                 { $$ = append_phi(reader, $2, $3, @1); }
    | "'va_arg'" address "','" type     { $$ = append_node(reader, OP_VA_ARG, $4, &$2, 1, @1); }
    | "'landingpad'" type clauses
        {
            uint32_t count = reader->values.count;
            $$ = append_node(reader, OP_LANDING_PAD, $2, reader_pop(&reader->values, count), count, @1);
            node_at(reader->function, $$)->index = $3;
        }
    | "'load'" access_kind type "','" address access_end
        { $$ = append_access(reader, OP_LOAD, $3, &$5, @1); }
    | "'store'" access_kind typed "','" address access_end
        { $$ = append_access(reader, OP_STORE, TYPE_OF($3), VALUES($3, $5), @1); }
    | "'atomicrmw'" access_kind atomic_operation address "','" typed access_end
        {
            ACCESS.memory.variant = (uint8_t)$3;
            $$ = append_access(reader, OP_ATOMIC_UPDATE, TYPE_OF($6), VALUES($4, $6), @1);
        }
    | "'cmpxchg'" weakness access_kind address "','" typed "','" typed ORDERING access_end
        {
            ACCESS.memory.variant = ACCESS.memory.ordering;
            ACCESS.memory.ordering = (uint8_t)$9;
            $$ = append_access(reader, OP_COMPARE_SWAP, TYPE_OF($6), VALUES($4, $6, $8), @1);
        }
    | "'fence'" ORDERING
        {
            $$ = append_node(reader, OP_FENCE, TYPE_VOID, NULL, 0, @1);
            node_at(reader->function, $$)->memory.ordering = (uint8_t)$2;
        }
    | alloca
        {
            ValueRef count = ACCESS.count ? ACCESS.count : constant_bits(reader->function, TYPE_I32, 1);
            $$ = append_access(reader, OP_ALLOCA, $1, &count, @1);
        }
    | call
    | terminator
    ;

phi
    : type
    | phi "'['" value "','" LOCAL "']'" { read_phi_entry(reader, read_value(reader, $1, $3, @3), $5, @5); }
    | phi "','" "'['" value "','" LOCAL "']'" { read_phi_entry(reader, read_value(reader, $1, $4, @4), $6, @6); }
    ;

/* Whether one is `cleanup`. */
clauses
    : %empty                            { $$ = false; }
    | clauses "'cleanup'"               { $$ = true; }
    | clauses CLAUSE typed              { PUSH(values, $3); }
    ;

/* Memory */

address
    : typed                             { require_address(reader, $1, @1); }
    ;

access_kind
    : %empty
    | access_kind "'atomic'"            { ACCESS.is_atomic = true; }
    | access_kind FLAG                  { ACCESS.flags |= (uint16_t)$2; }
    ;

access_end
    : ordering
    | ordering alignment_log2           { set_alignment(reader, $2); }
    ;

ordering
    : %empty
    | ORDERING                          { ACCESS.memory.ordering = (uint8_t)$1; }
    ;

/* One that never fails spuriously will do for one that may. */
weakness
    : %empty
    | LINKAGE
        {
            if ($1 != LINKAGE_WEAK)
                reader_fail(reader, @1, "expected 'weak' or an address");
        }
    ;

atomic_operation
    : ATOMIC_OPERATION
    | BINARY                            { $$ = atomic_operation_of(reader, $1, @1); }
    ;

/* What marks an alloca for an ABI matters only at the call that passes it. */
alloca
    : "'alloca'" type                   { $$ = $2; }
    | "'alloca'" UNSUPPORTED_ATTRIBUTE type { $$ = $3; }
    | alloca "','" typed                { ACCESS.count = $3; }
    | alloca "','" address_space        { ACCESS.pointer = $3; }
    | alloca alignment_log2             { set_alignment(reader, $2); }
    ;

/* Calls */

call
    : tail result_qualifiers result_type callee arguments
        {
            CallSite site = {.type = $3, .callee = $4, .tail = $1, .location = @1, .callee_location = @4};
            $$ = append_call(reader, &site);
        }
    | "'callbr'" result_qualifiers result_type callee arguments "'to'" label "'['" optional_labels "']'"
        { $$ = append_assembly_goto(reader, (CallSite){.type = $3, .callee = $4, .location = @1, .callee_location = @4}); }
    | "'invoke'" result_qualifiers result_type callee arguments "'to'" label "'unwind'" label
        {
            CallSite site = {.type = $3, .callee = $4, .is_invoke = true, .location = @1, .callee_location = @4};
            $$ = append_call(reader, &site);
        }
    ;

tail
    : "'call'"                          { $$ = TAIL_NO; }
    | TAIL "'call'"
    ;

callee
    : value                             { PUSH(values, NO_VALUE); }
    | "'asm'" assembly_options STRING "','" STRING
        {
            HEADER.assembly.text = reader_intern(reader, $3);
            HEADER.assembly.constraints = reader_intern(reader, $5);
            PUSH(values, NO_VALUE);
            $$ = (Literal){.kind = LITERAL_ASSEMBLY};
        }
    ;

assembly_options
    : %empty
    | assembly_options "'sideeffect'"   { HEADER.assembly.has_side_effects = true; }
    | assembly_options "'alignstack'"
    | assembly_options "'unwind'"
    ;

arguments
    : "'('" optional_arguments "')'" function_attributes
    | "'('" optional_arguments "')'" function_attributes "'['" bundles "']'"
    ;

optional_arguments
    : %empty
    | argument_list
    | "'...'"                           { set_unsupported(reader, "musttail with '...'"); }
    | argument_list "','" "'...'"       { set_unsupported(reader, "musttail with '...'"); }
    ;

argument_list
    : argument
    | argument_list "','" argument
    ;

argument
    : typed                             { PUSH(values, $1); }
    | type attributes value
        {
            attributes_take_for_parameter(reader, reader->values.count - 1);
            PUSH(values, read_value(reader, $1, $3, @3));
        }
    | "'metadata'" METADATA_VALUE       { PUSH(values, metadata_argument(reader, $2)); }
    | "'metadata'" type value           { PUSH(values, metadata_argument(reader, ABSENT)); }
    ;

bundles
    : bundle
    | bundles "','" bundle
    ;

bundle
    : STRING "'('" optional_typed_list "')'"
        {
            reader_pop(&reader->values, $3);
            reader->attributes.unsupported = reader_intern(reader, $1);
        }
    ;

/* Terminators */

terminator
    : "'ret'" "'void'"                  { $$ = append_return(reader, NO_VALUE, @1); }
    | "'ret'" typed                     { $$ = append_return(reader, $2, @1); }
    | "'br'" label                      { $$ = append_branch(reader, OP_JUMP, NULL, 0, @1); }
    | "'br'" typed "','" label "','" label { $$ = append_branch(reader, OP_BRANCH, &$2, 1, @1); }
    | "'switch'" case "'['" cases "']'"
        {
            uint32_t count = reader->values.count;
            $$ = append_branch(reader, OP_SWITCH, reader_pop(&reader->values, count), count, @1);
        }
    | "'indirectbr'" address "','" "'['" optional_labels "']'"
        { $$ = append_branch(reader, OP_JUMP_INDIRECT, &$2, 1, @1); }
    | "'resume'" typed                  { $$ = append_node(reader, OP_RESUME, TYPE_VOID, &$2, 1, @1); }
    | "'unreachable'"                   { $$ = append_node(reader, OP_UNREACHABLE, TYPE_VOID, NULL, 0, @1); }
    ;

label
    : "'label'" LOCAL                   { PUSH(indices, read_block_reference(reader, $2, @2)); }
    ;

optional_labels
    : %empty
    | labels
    ;

labels
    : label
    | labels "','" label
    ;

cases
    : %empty
    | cases case
    ;

case
    : typed "','" label                 { PUSH(values, $1); }
    ;

%%

static int yyreport_syntax_error(const yypcontext_t *context, Reader *reader)
{
    enum { MOST_LISTED = 4 };
    yysymbol_kind_t expected[MOST_LISTED];
    int count = yypcontext_expected_tokens(context, expected, MOST_LISTED);
    Text list = {.arena = &reader->arena};
    for (int i = 0; i < count; i++) {
        text_put(&list, !i ? "" : i + 1 < count ? ", " : " or ");
        text_put(&list, yysymbol_name(expected[i]));
    }
    reader_fail_unexpected(reader, reader_text_at(reader, *yypcontext_location(context)),
                           count > 0 ? text_string(&list).bytes : NULL);
}

void parser_run(Reader *reader)
{
    ir_parse(reader);
}
