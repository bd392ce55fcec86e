/* The tokens of a description. The lexer decides which line ends separate statements, and which
 * names are keywords: the first of a statement, unless the statement is a meaning or a call. */

%option reentrant bison-bridge bison-locations prefix="tdesc_" extra-type="Syntax *"
%option noyywrap nounput noinput nodefault never-interactive 8bit
%option noyyalloc noyyrealloc noyyfree

%top{
#include "tdesc/syntax.h"
#include "tdesc/parser.h"

#include <errno.h>

#define YYSTYPE TDESC_STYPE
#define YYLTYPE Location
#define YY_DECL static int scan(YYSTYPE *yylval_param, YYLTYPE *yylloc_param, yyscan_t yyscanner)
#define FAIL(...) diagnostics_fail(yyextra->arena->diagnostics, *yylloc, __VA_ARGS__)
#define YY_FATAL_ERROR(message) \
    diagnostics_fail(tdesc_get_extra(yyscanner)->arena->diagnostics, NO_LOCATION, "%s", message)
#define YY_USER_ACTION                                              \
    *yylloc = yyextra->source.start + (Location)yyextra->offset;    \
    yyextra->offset += (size_t)yyleng;
}

%{
static const char *intern(Syntax *syntax, const char *bytes, size_t length)
{
    String string = {.bytes = bytes, .length = length};
    return name_string(syntax->names, name_intern(syntax->names, string)).bytes;
}

static void open_bracket(Syntax *syntax, char bracket, Location location)
{
    if (syntax->depth == NESTING_LIMIT)
        diagnostics_fail(syntax->arena->diagnostics, location, "this nests more than %d deep",
                         NESTING_LIMIT);
    syntax->brackets[syntax->depth++] = bracket;
}

static char close_bracket(Syntax *syntax)
{
    return syntax->depth ? syntax->brackets[--syntax->depth] : '\0';
}

static const char *upcoming(const Syntax *syntax, const char *skipped)
{
    const char *next = syntax->source.text.bytes + syntax->offset;
    return next + strspn(next, skipped);
}

static bool starts_statement(const Syntax *syntax)
{
    return syntax->previous_token == SEPARATOR || syntax->previous_token == '{';
}

static bool is_keyword(const Syntax *syntax)
{
    char next = *upcoming(syntax, " \t");
    return starts_statement(syntax) && *upcoming(syntax, "") != '(' && next != ':' && next != '=';
}

static bool line_ends_statement(const Syntax *syntax)
{
    if (syntax->depth && syntax->brackets[syntax->depth - 1] != '{')
        return false;
    switch (syntax->previous_token) {
    case NAME: case KEYWORD: case NUMBER: case TRUTH: case '"': case ')': case ']': case '}':
        return strncmp(upcoming(syntax, " \t\r\n"), "=>", 2) != 0;
    default:
        return false;
    }
}

static int64_t read_number(Syntax *syntax, const char *digits, int base, Location location)
{
    errno = 0;
    uint64_t value = strtoull(digits, NULL, base);
    if (errno)
        diagnostics_fail(syntax->arena->diagnostics, location, "this does not fit in 64 bits");
    return (int64_t)value;
}
%}

%x IN_STRING

%%

[ \t]+|\xc2\xa0|#[^\r\n]*   /* a no-break space is what a web page makes of a space */
\r\n|\r|\n  { if (line_ends_statement(yyextra)) return SEPARATOR; }
";"         return SEPARATOR;

"for"       return FOR;
"in"        return IN;
"if"        return IF;
"else"      return ELSE;
"let"       return LET;
"def"       return DEF;
"when"      return WHEN;
"true"|"false" { yylval->number = *yytext == 't'; return TRUTH; }

[A-Za-z_][A-Za-z0-9_]* {
    yylval->text = intern(yyextra, yytext, (size_t)yyleng);
    return is_keyword(yyextra) ? KEYWORD : NAME;
}

[0-9]+          { yylval->number = read_number(yyextra, yytext, 10, *yylloc); return NUMBER; }
0x[0-9a-fA-F]+  { yylval->number = read_number(yyextra, yytext + 2, 16, *yylloc); return NUMBER; }
0b[01]+         { yylval->number = read_number(yyextra, yytext + 2, 2, *yylloc); return NUMBER; }

"=>"        return YIELDS;
".."        return THROUGH;
"||"        return EITHER;
"&&"        return BOTH;
"=="        return EQUAL;
"!="        return UNEQUAL;
"<="        return AT_MOST;
">="        return AT_LEAST;
"<<"        return LEFT;
">>"        return RIGHT;
[-+*/%&|^~!<>=?:,.] return *yytext;

[(\[{]      { open_bracket(yyextra, *yytext, *yylloc); return *yytext; }
[)\]}]      { if (close_bracket(yyextra) == '"') BEGIN(IN_STRING); return *yytext; }
\"          { BEGIN(IN_STRING); return OPEN_STRING; }

[\x80-\xff]+    FAIL("'%s' may stand only in a string or a comment", yytext);
\0              FAIL("a description cannot hold a NUL byte; is this file UTF-16, or not text?");
\x1b            FAIL("this is a terminal's escape code; save the text without its colours");
.               FAIL("this character has no meaning here");

<IN_STRING>{
[^\"\\{\r\n\0]+ { yylval->text = intern(yyextra, yytext, (size_t)yyleng); return TEXT; }
\\[{}\"\\]      { yylval->text = intern(yyextra, yytext + 1, 1); return TEXT; }
\\n             { yylval->text = "\n"; return TEXT; }
\\t             { yylval->text = "\t"; return TEXT; }
\\              FAIL("unknown escape; a backslash is written \\\\");
"{"             { open_bracket(yyextra, '"', *yylloc); BEGIN(INITIAL); return OPEN_HOLE; }
\"              { BEGIN(INITIAL); return '"'; }
[\r\n\0]        FAIL("this string is not closed");
<<EOF>>         FAIL("this string is not closed");
}

%%

int tdesc_lex(YYSTYPE *value, Location *location, void *scanner)
{
    return tdesc_get_extra(scanner)->previous_token = scan(value, location, scanner);
}

void *tdesc_alloc(yy_size_t size, yyscan_t scanner)
{
    return arena_allocate(tdesc_get_extra(scanner)->arena, size);
}

/* Only a buffer that is being refilled, or a stack of several buffers, would grow. */
void *tdesc_realloc(void *memory, yy_size_t size, yyscan_t scanner)
{
    (void)memory, (void)size, (void)scanner, (void)yy_fatal_error;
    return NULL;
}

void tdesc_free(void *memory, yyscan_t scanner)
{
    (void)memory, (void)scanner;
}

StatementArray syntax_parse(NameTable *names, Source source)
{
    Syntax syntax = {
        .arena = names->arena, .names = names, .source = source, .previous_token = SEPARATOR};
    yyscan_t scanner;
    tdesc_lex_init_extra(&syntax, &scanner);
    /* Scanning writes into its buffer, and messages quote the source. */
    size_t size = source.text.length + 2;
    tdesc__scan_buffer(arena_copy(syntax.arena, source.text.bytes, size), size, scanner);
    tdesc_parse(scanner, &syntax);
    return syntax.statements;
}
