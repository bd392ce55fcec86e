/* The grammar of a description. It knows families and definitions; every declaration is just a
 * keyword, arguments and a block, so that the language grows without new reserved words. */

%require "3.6"
%define api.pure full
%define api.prefix {tdesc_}
%define api.location.type {Location}
%define parse.error detailed
%locations
%param {void *scanner}
%parse-param {Syntax *syntax}
%expect 0

%code requires {
#include "tdesc/syntax.h"
}

%code provides {
int tdesc_lex(TDESC_STYPE *value, Location *location, void *scanner);
}

%code {
#define YYLLOC_DEFAULT(result, parts, count) ((result) = YYRHSLOC(parts, (count) ? 1 : 0))
#define YYMALLOC(size) arena_allocate(syntax->arena, size)
#define YYFREE(memory) ((void)(memory))

#define ITEMS(...) \
    (const Term *[]){__VA_ARGS__}, sizeof((const Term *[]){__VA_ARGS__}) / sizeof(const Term *)
#define TERM(kind, at, ...) term_create(syntax->arena, kind, at, ITEMS(__VA_ARGS__))
#define OPERATOR(name, at, ...) named(TERM(TERM_OPERATOR, at, __VA_ARGS__), name)
#define STATEMENT(keyword, at, ...) statement(syntax, keyword, at, ITEMS(__VA_ARGS__))

static void tdesc_error(const Location *location, void *scanner, Syntax *syntax,
                        const char *message)
{
    (void)scanner;
    bool too_deep = strcmp(message, "memory exhausted") == 0;
    diagnostics_fail(syntax->arena->diagnostics, *location, "%s",
                     too_deep ? "this nests too deeply" : message);
}

static Term *named(Term *term, const char *text)
{
    term->text = text;
    return term;
}

static TermArray append(Syntax *syntax, TermArray terms, const Term *term)
{
    ARRAY_PUSH(syntax->arena, &terms, term);
    return terms;
}

static const Term *collect(Syntax *syntax, TermKind kind, Location location, TermArray terms)
{
    return term_create(syntax->arena, kind, location, terms.items, terms.count);
}

static const Term *apply(Syntax *syntax, const Term *callee, TermArray arguments)
{
    TermArray items = append(syntax, (TermArray){0}, callee);
    for (uint32_t i = 0; i < arguments.count; i++)
        items = append(syntax, items, arguments.items[i]);
    return collect(syntax, TERM_APPLY, callee->location, items);
}

static Statement *statement(Syntax *syntax, const char *keyword, Location location,
                            const Term *const *arguments, uint32_t count)
{
    Statement *made = ARENA_NEW(syntax->arena, Statement, 1);
    *made = (Statement){.keyword = keyword, .location = location};
    for (uint32_t i = 0; i < count; i++)
        ARRAY_PUSH(syntax->arena, &made->arguments, arguments[i]);
    return made;
}

static Statement *with_body(Syntax *syntax, Statement *owner, StatementArray body)
{
    for (uint32_t i = 0; i < body.count; i++)
        ARRAY_PUSH(syntax->arena, &owner->body, body.items[i]);
    owner->has_body = true;
    return owner;
}
}

%union {
    int64_t number;
    const char *text;
    const Term *term;
    TermArray terms;
    Statement *statement;
    StatementArray statements;
}

%token <text> NAME "name" KEYWORD "keyword" TEXT "text"
%token <number> NUMBER "number" TRUTH "truth value"
%token SEPARATOR "end of line" OPEN_STRING "string" OPEN_HOLE "hole"
%token FOR "for" IN "in" IF "if" ELSE "else" LET "let" DEF "def" WHEN "when"
%token YIELDS "=>" THROUGH ".." EITHER "||" BOTH "&&" EQUAL "==" UNEQUAL "!="
%token AT_MOST "<=" AT_LEAST ">=" LEFT "<<" RIGHT ">>"

%type <term> expression primary argument string name binder
%type <terms> arguments some_arguments optional_arguments pieces binders bindings heading
%type <statement> statement declaration choice
%type <statements> statements block

%right '?' ':'
%left EITHER
%left BOTH
%nonassoc EQUAL UNEQUAL '<' AT_MOST '>' AT_LEAST
%nonassoc IN
%nonassoc THROUGH
%left '|'
%left '^'
%left '&'
%left LEFT RIGHT
%left '+' '-'
%left '*' '/' '%'
%precedence UNARY

%%

file: statements { syntax->statements = $1; (void)tdesc_nerrs; }

statements
    : %empty                         { $$ = (StatementArray){0}; }
    | statement                      { $$ = (StatementArray){0}; ARRAY_PUSH(syntax->arena, &$$, $1); }
    | statements SEPARATOR
    | statements SEPARATOR statement { $$ = $1; ARRAY_PUSH(syntax->arena, &$$, $3); }

block: '{' statements '}' { $$ = $2; }

statement
    : declaration
    | declaration block         { $$ = with_body(syntax, $1, $2); }
    | choice
    | FOR bindings block        { $$ = with_body(syntax, statement(syntax, "for", @1, $2.items, $2.count), $3); }
    | LET binder '=' argument   { $$ = STATEMENT("let", @1, $2, $4); }
    | DEF name '(' binders ')' '=' expression
                                { $$ = STATEMENT("def", @1, $2, collect(syntax, TERM_LIST, @3, $4), $7); }
    | DEF name '(' binders ')' block
                                { $$ = with_body(syntax, STATEMENT("def", @1, $2, collect(syntax, TERM_LIST, @3, $4)), $6); }
    | argument '=' argument     { $$ = STATEMENT("=", @1, $1, $3); }
    | expression                { $$ = STATEMENT("do", @1, $1); }

choice
    : IF expression block       { $$ = with_body(syntax, STATEMENT("if", @1, $2), $3); }
    | IF expression block ELSE block
                                { $$ = with_body(syntax, STATEMENT("if", @1, $2), $3); $$->alternative = $5; }
    | IF expression block ELSE choice
                                { $$ = with_body(syntax, STATEMENT("if", @1, $2), $3);
                                  ARRAY_PUSH(syntax->arena, &$$->alternative, $5); }

declaration
    : KEYWORD heading           { $$ = statement(syntax, $1, @1, $2.items, $2.count); }
    | KEYWORD argument YIELDS expression
                                { $$ = STATEMENT($1, @1, $2, $4); }
    | KEYWORD argument WHEN expression YIELDS expression
                                { $$ = STATEMENT($1, @1, $2, $6);
                                  ARRAY_PUSH(syntax->arena, &$$->body, STATEMENT("when", @3, $4)); }
    | WHEN expression           { $$ = STATEMENT("when", @1, $2); }

heading
    : optional_arguments
    | expression string         { $$ = append(syntax, append(syntax, (TermArray){0}, $1), $2); }

bindings
    : binder IN expression      { $$ = append(syntax, append(syntax, (TermArray){0}, $1), $3); }
    | bindings ',' binder IN expression
                                { $$ = append(syntax, append(syntax, $1, $3), $5); }

binder
    : name
    | '(' binders ')'           { $$ = collect(syntax, TERM_LIST, @1, $2); }

binders
    : %empty                    { $$ = (TermArray){0}; }
    | binder                    { $$ = append(syntax, (TermArray){0}, $1); }
    | binders ',' binder        { $$ = append(syntax, $1, $3); }

name: NAME                      { $$ = term_text(syntax->arena, TERM_NAME, @1, $1); }

argument
    : expression
    | expression ':' expression { $$ = TERM(TERM_BIND, @1, $1, $3); }

some_arguments
    : argument                    { $$ = append(syntax, (TermArray){0}, $1); }
    | some_arguments ',' argument { $$ = append(syntax, $1, $3); }

optional_arguments
    : %empty                    { $$ = (TermArray){0}; }
    | some_arguments

arguments
    : optional_arguments
    | some_arguments ','

expression
    : primary
    | expression '?' expression ':' expression { $$ = OPERATOR("select", @2, $1, $3, $5); }
    | expression EITHER expression   { $$ = OPERATOR("or", @2, $1, $3); }
    | expression BOTH expression     { $$ = OPERATOR("and", @2, $1, $3); }
    | expression EQUAL expression    { $$ = OPERATOR("eq", @2, $1, $3); }
    | expression UNEQUAL expression  { $$ = OPERATOR("ne", @2, $1, $3); }
    | expression '<' expression      { $$ = OPERATOR("slt", @2, $1, $3); }
    | expression AT_MOST expression  { $$ = OPERATOR("sle", @2, $1, $3); }
    | expression '>' expression      { $$ = OPERATOR("sgt", @2, $1, $3); }
    | expression AT_LEAST expression { $$ = OPERATOR("sge", @2, $1, $3); }
    | expression IN expression       { $$ = OPERATOR("in", @2, $1, $3); }
    | expression THROUGH expression  { $$ = OPERATOR("..", @1, $1, $3); }
    | expression '|' expression      { $$ = OPERATOR("or", @2, $1, $3); }
    | expression '^' expression      { $$ = OPERATOR("xor", @2, $1, $3); }
    | expression '&' expression      { $$ = OPERATOR("and", @2, $1, $3); }
    | expression LEFT expression     { $$ = OPERATOR("shl", @2, $1, $3); }
    | expression RIGHT expression    { $$ = OPERATOR("ashr", @2, $1, $3); }
    | expression '+' expression      { $$ = OPERATOR("add", @2, $1, $3); }
    | expression '-' expression      { $$ = OPERATOR("sub", @2, $1, $3); }
    | expression '*' expression      { $$ = OPERATOR("mul", @2, $1, $3); }
    | expression '/' expression      { $$ = OPERATOR("sdiv", @2, $1, $3); }
    | expression '%' expression      { $$ = OPERATOR("srem", @2, $1, $3); }
    | '-' expression %prec UNARY     { $$ = OPERATOR("sub", @1, term_number(syntax->arena, @1, 0), $2); }
    | '~' expression %prec UNARY     { $$ = OPERATOR("xor", @1, $2, term_number(syntax->arena, @1, -1)); }
    | '!' expression %prec UNARY     { $$ = OPERATOR("xor", @1, $2, term_truth(syntax->arena, @1, true)); }

primary
    : name
    | string
    | NUMBER                    { $$ = term_number(syntax->arena, @1, $1); }
    | TRUTH                     { $$ = term_truth(syntax->arena, @1, $1); }
    | '(' arguments ')'         { $$ = $2.count == 1 ? $2.items[0] : collect(syntax, TERM_LIST, @1, $2); }
    | '[' arguments ']'         { $$ = collect(syntax, TERM_LIST, @1, $2); }
    | '[' expression FOR binder IN expression ']'
                                { $$ = TERM(TERM_MAPPING, @1, $2, $4, $6); }
    | primary '(' arguments ')' { $$ = apply(syntax, $1, $3); }
    | primary '[' expression ']' { $$ = TERM(TERM_INDEX, @1, $1, $3); }
    | primary '.' NAME          { $$ = named(TERM(TERM_MEMBER, @1, $1), $3); }

string: OPEN_STRING pieces '"'  { $$ = collect(syntax, TERM_TEMPLATE, @1, $2); }

pieces
    : %empty                    { $$ = (TermArray){0}; }
    | pieces TEXT               { $$ = append(syntax, $1, term_text(syntax->arena, TERM_STRING, @2, $2)); }
    | pieces OPEN_HOLE argument '}' { $$ = append(syntax, $1, $3); }
