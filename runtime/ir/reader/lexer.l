/* The tokens of LLVM's text IR, scanned in place with full tables. lines.c reads past it.
 *
 * For speed, each rule takes the blanks after its token too, and no rule makes the scanner back up
 * (`flex -b` says so): every prefix of a token matches some rule. Metadata and the attributes that
 * mean nothing to isel never reach the parser. */

%top{
#include "runtime/ir/reader/parser.h"
#include "runtime/ir/reader/spelt.h"
}

%option reentrant prefix="ir_" extra-type="Reader *"
%option full ecs 8bit never-interactive nodefault warn
%option noyywrap noinput nounput noyyalloc noyyrealloc noyyfree

%{
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wsign-compare"

#define YY_DECL int ir_scan(IR_STYPE *value, Location *location, Reader *reader, void *yyscanner)
#define YY_USER_ACTION *location = reader_location(reader, yytext);
#define YY_INPUT(buffer, result, size) ((result) = 0)
#define YY_FATAL_ERROR(message) reader_fail(ir_get_extra(yyscanner), NO_LOCATION, "%s", message)

/* The source as it was, for a helper that looks past the token; and the way on from its end. */
#define UNCUT(offset) (yytext[yyleng] = yyg->yy_hold_char, yytext + (offset))
#define RESUME_AT(end)                          \
    do {                                        \
        int resumed = (int)((end) - yytext);    \
        yyless(resumed);                        \
    } while (0)

#define YIELD(token, field, ...) return value->field = (__VA_ARGS__), TOKEN_##token
#define TEXT(skipped) trimmed(yytext + (skipped), yytext + yyleng)
#define FROM(at) (&(const char *){at})
#define OPEN(token) return open_bracket(reader, *location), TOKEN_##token
#define CLOSE(token) return reader->bracket_depth--, TOKEN_##token

/* Drops the blanks, and the `=` or `:` of a definition, that a rule took after a word. */
static inline String trimmed(const char *start, const char *end)
{
    while ((unsigned char)end[-1] <= ' ' || end[-1] == '=' || end[-1] == ':')
        end--;
    return (String){.bytes = start, .length = (size_t)(end - start)};
}

static inline Literal spelt_as(LiteralKind kind, String text)
{
    return spelt(kind, text.bytes, text.bytes + text.length);
}

static inline uint32_t number_at(Reader *reader, const char *digits)
{
    uint64_t number = 0;
    for (const char *at = digits; is_digit(*at); at++) {
        number = number * 10 + (unsigned)(*at - '0');
        if (number > UINT32_MAX)
            reader_fail(reader, reader_location(reader, digits), "this number is too large");
    }
    return (uint32_t)number;
}

static inline TypeRef integer_type(Reader *reader, const char *text)
{
    uint32_t width = number_at(reader, text + 1);
    if (!width || width > TYPE_INTEGER_WIDTH_LIMIT)
        reader_fail(reader, reader_location(reader, text), "an integer must have 1 to %d bits",
                    TYPE_INTEGER_WIDTH_LIMIT);
    return type_integer(width);
}

static inline Literal numbered(Reader *reader, LiteralKind kind, const char *digits)
{
    return (Literal){.kind = kind, .bits = number_at(reader, digits)};
}

static inline void open_bracket(Reader *reader, Location location)
{
    if (++reader->bracket_depth > TYPE_NESTING_LIMIT)
        reader_fail(reader, location, "brackets are nested more than %d deep", TYPE_NESTING_LIMIT);
}

static Literal metadata_at(Reader *reader, const char *start)
{
    return spelt(LITERAL_METADATA, start, metadata_skip_value(reader, start));
}
%}

_       [ \t\r\n]*
DIGITS  [0-9]+
HEX     [0-9A-Fa-f]+
/* UTF-8 is welcome in names, but for the two lead bytes that begin odd spaces and quotes. */
LETTER  [-A-Za-z$._\x80-\xC1\xC3-\xE1\xE3-\xFF]
NAME    {LETTER}({LETTER}|[0-9])*
RUN     ({LETTER}|[0-9+])+
WORD    [a-z][a-z0-9_]*
QUOTED  \"[^"]*\"
TAG     [-A-Za-z$._\\][-A-Za-z$._\\0-9]*

%%

[ \t\r\n\f\v]+          ;
[;^][^\r\n]*{_}         ;
"/*"([^*]|"*"+[^*/])*"*"+"/"{_} ;
"/*"([^*]|"*"+[^*/])*"*"*       reader_fail(reader, *location, "this comment never ends");

"%"{DIGITS}{_}          YIELD(LOCAL, literal, numbered(reader, LITERAL_LOCAL_NUMBER, yytext + 1));
"%"{DIGITS}{_}={_}      YIELD(LOCAL_IS, literal, numbered(reader, LITERAL_LOCAL_NUMBER, yytext + 1));
"%"{NAME}{_}            YIELD(LOCAL, literal, spelt_as(LITERAL_LOCAL_NAME, TEXT(1)));
"%"{NAME}{_}={_}        YIELD(LOCAL_IS, literal, spelt_as(LITERAL_LOCAL_NAME, TEXT(1)));
"%"{QUOTED}{_}          YIELD(LOCAL, literal, literal_string(reader, LITERAL_LOCAL_NAME, yytext + 1));
"%"{QUOTED}{_}={_}      YIELD(LOCAL_IS, literal, literal_string(reader, LITERAL_LOCAL_NAME, yytext + 1));
"@"{DIGITS}{_}          YIELD(GLOBAL, literal, numbered(reader, LITERAL_GLOBAL_NUMBER, yytext + 1));
"@"{DIGITS}{_}={_}      YIELD(GLOBAL_IS, literal, numbered(reader, LITERAL_GLOBAL_NUMBER, yytext + 1));
"@"{NAME}{_}            YIELD(GLOBAL, literal, spelt_as(LITERAL_GLOBAL_NAME, TEXT(1)));
"@"{NAME}{_}={_}        YIELD(GLOBAL_IS, literal, spelt_as(LITERAL_GLOBAL_NAME, TEXT(1)));
"@"{QUOTED}{_}          YIELD(GLOBAL, literal, literal_string(reader, LITERAL_GLOBAL_NAME, yytext + 1));
"@"{QUOTED}{_}={_}      YIELD(GLOBAL_IS, literal, literal_string(reader, LITERAL_GLOBAL_NAME, yytext + 1));
"$"{NAME}               YIELD(COMDAT_NAME, literal, spelt_as(LITERAL_STRING, TEXT(1)));
"$"{QUOTED}             YIELD(COMDAT_NAME, literal, literal_string(reader, LITERAL_STRING, yytext + 1));
"#"{DIGITS}{_}          YIELD(GROUP, number, number_at(reader, yytext + 1));
{DIGITS}:{_}            YIELD(BLOCK, literal, numbered(reader, LITERAL_LOCAL_NUMBER, yytext));
{RUN}:{_}               YIELD(BLOCK, literal, spelt_as(LITERAL_LOCAL_NAME, TEXT(0)));
{QUOTED}:{_}            YIELD(BLOCK, literal, literal_string(reader, LITERAL_LOCAL_NAME, yytext));

{QUOTED}{_}             YIELD(STRING, literal, literal_string(reader, LITERAL_STRING, yytext));
c{QUOTED}{_}            YIELD(CONSTANT, literal, literal_string(reader, LITERAL_STRING, yytext + 1));
[%@$c]?\"[^"]*          reader_fail(reader, *location, "this string never ends");
-?{DIGITS}{_}           YIELD(INTEGER, literal, take_integer(FROM(yytext)));
[us]0x{HEX}{_}          YIELD(INTEGER, literal, spelt_as(LITERAL_LONG_INTEGER, TEXT(0)));
0x[HKLMR]?{HEX}{_}      |
[-+]?{DIGITS}"."[0-9]*([eE][-+]?{DIGITS})?{_} YIELD(CONSTANT, literal, spelt_as(LITERAL_FLOAT, TEXT(0)));
{DIGITS}x               yyless(yyleng - 1); YIELD(INTEGER, literal, take_integer(FROM(yytext)));

","{_}                  return TOKEN_COMMA;
","{_}align[ ]+{DIGITS}{_} YIELD(COMMA_ALIGN, literal, take_integer(FROM(strpbrk(yytext, "0123456789"))));
","{_}a[a-z]*[ ]*       yyless(1); return TOKEN_COMMA;
"="{_}                  return TOKEN_EQUALS;
"*"{_}                  return TOKEN_STAR;
"..."{_}                return TOKEN_ELLIPSIS;
"("{_}                  OPEN(LEFT_PARENTHESIS);
"["{_}                  OPEN(LEFT_BRACKET);
"{"{_}                  OPEN(LEFT_BRACE);
"<"{_}                  OPEN(LEFT_ANGLE);
"<"{_}"{"{_}            OPEN(LEFT_PACKED);
")"{_}                  CLOSE(RIGHT_PARENTHESIS);
"]"{_}                  CLOSE(RIGHT_BRACKET);
"}"{_}">"{_}            CLOSE(RIGHT_PACKED);
"}"{_}                  CLOSE(RIGHT_BRACE);
">"{_}                  CLOSE(RIGHT_ANGLE);

","{_}"!prof"{_}"!"({DIGITS}{_})? {
                            value->literal = metadata_at(reader, strchr(strchr(UNCUT(0), 'f'), '!'));
                            RESUME_AT(value->literal.bytes + value->literal.length);
                            return TOKEN_PROFILE;
                        }
","{_}"!llvm.loop"{_}"!"{DIGITS}{_} {
                            value->literal = metadata_at(reader, strchr(strchr(UNCUT(0), 'p'), '!'));
                            return TOKEN_LOOP_HINTS;
                        }
(","{_})?"!"{TAG}{_}"!"{DIGITS}{_} ;
(","{_})?"!"{TAG}{_}"!" RESUME_AT(metadata_skip_value(reader, UNCUT(yyleng - 1)));
","{_}"!"({TAG}{_})?    reader_fail_unexpected(reader, UNCUT(yyleng), "a metadata attachment");
"!"({TAG}|{DIGITS}){_}={_} RESUME_AT(metadata_define(reader, yytext + 1, UNCUT(yyleng)));
"!"(({TAG}|{DIGITS}){_})? {
                            value->literal = metadata_at(reader, UNCUT(0));
                            RESUME_AT(value->literal.bytes + value->literal.length);
                            return TOKEN_METADATA_VALUE;
                        }
"#"[a-z_]+{_}           {
                            if (strncmp(yytext, "#dbg_", strlen("#dbg_")) || *UNCUT(yyleng) != '(')
                                reader_fail_unexpected(reader, UNCUT(0), NULL);
                            RESUME_AT(metadata_skip_brackets(reader, yytext + yyleng));
                        }

uwtable{_}              {
                            if (yyg->yy_hold_char == '(')
                                RESUME_AT(metadata_skip_brackets(reader, UNCUT(yyleng)));
                            YIELD(ATTRIBUTE, number, ATTRIBUTE_UWTABLE);
                        }

 /* The commonest words; words.c has the rest. */
i{DIGITS}{_}            YIELD(SCALAR, number, integer_type(reader, yytext));
ptr{_}                  YIELD(SCALAR, number, TYPE_POINTER);
void{_}                 return TOKEN_VOID;
label{_}                return TOKEN_LABEL;
x{_}                    return TOKEN_X;
to{_}                   return TOKEN_TO;
br{_}                   return TOKEN_BR;
phi{_}                  return TOKEN_PHI;
call{_}                 return TOKEN_CALL;
icmp{_}                 return TOKEN_ICMP;
load{_}                 return TOKEN_LOAD;
store{_}                return TOKEN_STORE;
getelementptr{_}        return TOKEN_GETELEMENTPTR;
inbounds{_}             YIELD(FLAG, number, FLAG_INBOUNDS);
nuw{_}                  YIELD(FLAG, number, FLAG_NUW);
nsw{_}                  YIELD(FLAG, number, FLAG_NSW);
noundef{_}              ;
{WORD}{_}               {
                            Word word = *words_find(reader, TEXT(0));
                            value->number = word.value;
                            if (word.token != WORD_IGNORED)
                                return word.token;
                            if (yyg->yy_hold_char == '(')
                                RESUME_AT(metadata_skip_brackets(reader, UNCUT(yyleng)));
                        }

{RUN}|.                 reader_fail_unexpected(reader, UNCUT(0), NULL);
<<EOF>>                 {
                            *location = reader->source.start + (Location)reader->source.text.length;
                            return TOKEN_END;
                        }

%%

void *ir_alloc(size_t size, void *scanner)
{
    return arena_allocate(&ir_get_extra(scanner)->arena, size);
}

/* Only a stack of buffers would grow, and there is one buffer. */
void *ir_realloc(void *memory, size_t size, void *scanner)
{
    diagnostics_fail_out_of_memory(ir_get_extra(scanner)->module->diagnostics);
}

void ir_free(void *memory, void *scanner)
{
}

void lexer_start(Reader *reader)
{
    String text = reader->source.text;
    ir_lex_init_extra(reader, &reader->scanner);
    ir__scan_buffer((char *)text.bytes, text.length + 2, reader->scanner);
}

void lexer_restore_source(Reader *reader)
{
    struct yyguts_t *yyg = reader->scanner;
    if (yyg && yyg->yy_c_buf_p)
        *yyg->yy_c_buf_p = yyg->yy_hold_char;
}

const char *lexer_position(const Reader *reader)
{
    const struct yyguts_t *yyg = reader->scanner;
    return yyg->yy_c_buf_p;
}

void lexer_move_to(Reader *reader, const char *at)
{
    struct yyguts_t *yyg = reader->scanner;
    lexer_restore_source(reader);
    yyg->yy_c_buf_p = (char *)at;
    yyg->yy_hold_char = *at;
}
