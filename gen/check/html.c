/* Everything on the page is plain HTML; its script only hides rows. All text that a description can
 * influence goes through put_escaped, and none of it into the script or the style. */
#include "gen/check/check.h"

#include "gen/check/survey.h"
#include "gen/generate.h"
#include "runtime/target/wording.h"

static const char style[] =
    "body{font:14px/1.4 system-ui,sans-serif;margin:0;color:#1c2128;background:#fff}\n"
    "header{display:flex;flex-wrap:wrap;gap:.5em 1.5em;align-items:center;padding:.6em 1.5em;"
    "position:sticky;top:0;z-index:2;background:#f2f4f7;border-bottom:1px solid #c9d1d9}\n"
    "h1{font-size:1.4em;margin:0}h2{scroll-margin-top:4em}main{padding:0 1.5em 2em}\n"
    "input,select{font:inherit;padding:.25em .5em;max-width:100%}input{width:20em}\n"
    ".frame{overflow:auto;max-height:70vh;border:1px solid #c9d1d9}\n"
    "table{border-collapse:separate;border-spacing:1px}\n"
    "thead th{position:sticky;top:0;z-index:1;background:#e6eaef;padding:.3em .5em}\n"
    "th{text-align:left}tbody th{font-weight:400;white-space:nowrap;padding:0 .5em}\n"
    ".matrix tbody th{position:sticky;left:0;background:#fff}.matrix td{text-align:center}\n"
    ".list{width:100%;min-width:60em;table-layout:fixed}.list th{width:15%}\n"
    ".list th:first-child,.list th:nth-child(3){width:24%}\n"
    ".list th:nth-child(5),.list th:nth-child(6){width:3.5%}\n"
    ".list td{padding:.2em .5em;vertical-align:top;background:#f8f9fb;"
    "font:12px/1.4 ui-monospace,monospace;overflow-wrap:anywhere}\n"
    ".legend span{padding:.2em .6em;margin-right:.4em;white-space:nowrap}\n"
    ".N{background:#8fd6a4}.E{background:#b9dcf7}.S{background:#f9df8a}.L{background:#dcc3f2}\n"
    ".U{background:#d9d9d9}.G{background:#c62828;color:#fff}\n";

static const char script[] =
    "const search = document.getElementById('search');\n"
    "const processor = document.getElementById('processor');\n"
    "const sections = [...document.querySelectorAll('section')];\n"
    "const list = document.querySelector('.list');\n"
    "function filter(table, words) {\n"
    "  let shown = 0;\n"
    "  for (const row of table ? table.tBodies[0].rows : []) {\n"
    "    row.words ||= [...row.cells].map(cell => cell.className ? cell.title : cell.textContent)\n"
    "      .join(' ').toLowerCase();\n"
    "    row.hidden = !words.every(word => row.words.includes(word));\n"
    "    shown += !row.hidden;\n"
    "  }\n"
    "  return shown;\n"
    "}\n"
    "function update() {\n"
    "  const words = search.value.toLowerCase().split(/\\s+/);\n"
    "  sections.forEach((section, i) => { section.hidden = i !== processor.selectedIndex; });\n"
    "  filter(sections[processor.selectedIndex]?.querySelector('table'), words);\n"
    "  document.getElementById('count').textContent = filter(list, words);\n"
    "}\n"
    "search.value = new URLSearchParams(location.search).get('q') || search.value;\n"
    "search.addEventListener('input', update);\n"
    "processor.addEventListener('change', update);\n"
    "update();\n";

typedef struct Page {
    Text *text;
    Text cell; /* not yet escaped */
    const Description *description;
    const TargetTables *tables;
    Survey survey;
} Page;

static void put_escaped(Text *text, const char *words)
{
    for (; *words; words++) {
        if (strchr("<>&\"'", *words))
            text_format(text, "&#%d;", *words);
        else
            text_put_char(text, *words);
    }
}

/* Both the letter in its cells and their class. */
static char letter_of(Treatment treatment)
{
    return (char)(*treatment_names[treatment] - 'a' + 'A');
}

static void put_header(Page *page)
{
    Text *text = page->text;
    text_put(text, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                   "<meta name=\"viewport\" content=\"width=device-width\">\n<title>");
    put_escaped(text, page->tables->name);
    text_format(text, "</title>\n<style>\n%s</style>\n</head>\n<body>\n<header><h1>", style);
    put_escaped(text, page->tables->name);
    text_put(text,
             "</h1>\n<input id=\"search\" type=\"search\" aria-label=\"Search\" "
             "placeholder=\"Search operations and instructions\" autofocus>\n"
             "<a href=\"#operations\">Operations</a> <a href=\"#instructions\">Instructions</a>"
             "</header>\n<main>\n");
}

static void put_matrix_row(Page *page, const Findings *findings, uint32_t row)
{
    Text *text = page->text;
    size_t start = text->length;
    bool is_empty = true;
    text_format(text, "<tr><th>%s", page->survey.operations.items[row].name);
    for (uint32_t column = 0; column < findings->types.count; column++) {
        const Finding *finding = finding_at(findings, row, column);
        text_put(text, "<td");
        if (finding->detail) {
            text_put(text, " title=\"");
            put_escaped(text, finding->detail);
            text_put_char(text, '"');
        }
        if (finding->treatment)
            text_format(text, " class=%c>%c", letter_of(finding->treatment),
                        letter_of(finding->treatment));
        else
            text_put_char(text, '>');
        is_empty &= !finding->treatment;
    }
    text_put_char(text, '\n');
    text->length = is_empty ? start : text->length;
}

static void put_names(Text *text, const char *heading, const char *const *names, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        text_put(text, i ? ", " : heading);
        put_escaped(text, names[i]);
    }
}

static void put_matrix(Page *page, const Findings *findings)
{
    Text *text = page->text;
    put_names(text, "<p>CPUs: ", findings->processor->cpus.items, findings->processor->cpus.count);
    if (!findings->types.count) {
        text_put(text, "<p>It lacks something that every program needs: "
                       "<code>isel-gen --check</code> says what.\n");
        return;
    }
    text_put(text, "<p class=\"legend\">");
    for (Treatment treatment = TREATMENT_NATIVE; treatment < TREATMENT_COUNT; treatment++)
        text_format(text, "<span class=%c><b>%c</b> %s: %u</span> ", letter_of(treatment),
                    letter_of(treatment), treatment_names[treatment], findings->counts[treatment]);
    text_put(text, "\n<div class=\"frame\"><table class=\"matrix\">\n<thead><tr><th>Operation");
    ARRAY_EACH(const TypeRef, type, &findings->types) {
        text_put(text, "<th>");
        type_put_short_name(text, *type);
    }
    text_put(text, "\n<tbody>\n");
    for (uint32_t row = 0; row < page->survey.operations.count; row++)
        put_matrix_row(page, findings, row);
    text_put(text, "</table></div>\n<details><summary>Library routines</summary>");
    put_names(text, "<p>", findings->routines.items, findings->routines.count);
    text_put(text, "</details>\n");
}

static void put_operations(Page *page)
{
    Text *text = page->text;
    text_put(text, "<h2 id=\"operations\">Operations</h2>\n"
                   "<label>Processor <select id=\"processor\">\n");
    ARRAY_EACH(const Findings, findings, &page->survey.processors) {
        text_put(text, "<option>");
        put_escaped(text, findings->processor->flags);
        text_put(text, "</option>\n");
    }
    text_put(text, "</select></label>\n");
    ARRAY_EACH(const Findings, findings, &page->survey.processors) {
        text_put(text,
                 findings == page->survey.processors.items ? "<section>" : "<section hidden>");
        put_matrix(page, findings);
        text_put(text, "</section>\n");
    }
}

static void end_cell(Page *page)
{
    text_put(page->text, "<td>");
    put_escaped(page->text, text_string(&page->cell).bytes);
    page->cell.length = 0;
}

static void spell_operands(Page *page, const InstructionInfo *info)
{
    static const char *const kinds[] = {[OPERAND_IMMEDIATE] = "imm",
                                        [OPERAND_SYMBOL] = "symbol",
                                        [OPERAND_LABEL] = "label",
                                        [OPERAND_LITERAL] = "literal",
                                        [OPERAND_LIST] = "registers"};
    const TargetTables *tables = page->tables;
    Text *cell = &page->cell;
    EACH_RECORD(OperandInfo, operand, tables->operands, info->operands) {
        const char *kind =
            operand->kind == OPERAND_CLASS   ? tables->classes.items[operand->source].name
            : operand->kind == OPERAND_FIXED ? tables->registers.items[operand->source].name
            : operand->kind == OPERAND_NONTERMINAL
                ? tables->nonterminals.items[operand->source].name
                : kinds[operand->kind];
        text_format(cell, "%s%s: %s", cell->length ? ", " : "", operand->name ? operand->name : "_",
                    kind);
        if (operand->kind == OPERAND_CLASS && operand->type &&
            operand->type != class_type(tables, operand->source)) {
            text_put_char(cell, '[');
            type_put_short_name(cell, operand->type);
            text_put_char(cell, ']');
        }
    }
}

static void spell_meaning(Page *page, const InstructionInfo *info, const Meaning *meaning)
{
    const OperandInfo *operands = &page->tables->operands.items[info->operands.first];
    Text *cell = &page->cell;
    ARRAY_EACH(const Outcome, outcome, &meaning->outcomes) {
        text_put(cell, cell->length ? "; " : "");
        for (uint32_t i = 0; i < outcome->result_count; i++)
            text_format(cell, "%s%s",
                        info->form_of ? page->tables->nonterminals.items[info->form_of].name
                                      : operands[outcome->first_result + i].name,
                        i + 1 < outcome->result_count ? ", " : " = ");
        if (outcome->steps)
            put_steps(cell, page->tables, outcome->steps, outcome->step_count, operands);
        else
            text_put(cell, "opaque");
    }
}

static void put_instruction(Page *page, uint32_t row)
{
    const TargetTables *tables = page->tables;
    const InstructionInfo *info = &tables->instructions.items[row];
    const Meaning *meaning = &page->description->meanings.items[row];
    Text *cell = &page->cell;
    text_put(page->text, "<tr>");
    put_instruction_syntax(cell, tables, info);
    end_cell(page);
    spell_operands(page, info);
    end_cell(page);
    spell_meaning(page, info, meaning);
    end_cell(page);
    put_expression(cell, tables, info->predicate, NULL);
    text_put(cell, info->predicate && info->condition ? "; " : "");
    put_expression(cell, tables, info->condition, &tables->operands.items[info->operands.first]);
    end_cell(page);
    text_format(page->text, "<td>%u<td>%u", info->cost, info->size);
    SourcePosition position = diagnostics_position(cell->arena->diagnostics, meaning->location);
    const char *slash = strrchr(position.name, '/');
    text_format(cell, "%s:%u %s", slash ? slash + 1 : position.name, position.line,
                info->name ? info->name : "");
    end_cell(page);
    text_put_char(page->text, '\n');
}

static void put_instructions(Page *page)
{
    const TargetTables *tables = page->tables;
    text_format(page->text,
                "<h2 id=\"instructions\">Instructions and operand forms: "
                "<span id=\"count\">%u</span></h2>\n<div class=\"frame\"><table class=\"list\">\n"
                "<thead><tr><th>Syntax<th>Operands<th>Meaning<th>When<th>Cost<th>Size<th>Declared\n"
                "<tbody>\n",
                tables->instructions.count - 1);
    for (uint32_t pass = 0; pass < 2; pass++) {
        for (uint32_t row = 1; row < tables->instructions.count; row++) {
            if (!tables->instructions.items[row].form_of == !pass)
                put_instruction(page, row);
        }
    }
    text_put(page->text, "</table></div>\n");
}

void write_html(Text *text, Description *description)
{
    Page page = {.text = text,
                 .cell.arena = &description->arena,
                 .description = description,
                 .tables = generate_tables(description)};
    page.survey = survey_target(page.tables, &description->arena);
    put_header(&page);
    put_operations(&page);
    put_instructions(&page);
    text_format(text, "</main>\n<script>\n%s</script>\n</body>\n</html>\n", script);
}
