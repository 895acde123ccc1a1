// Kernels and device functions: their headings, blocks, labels and source locations.
#include <string.h>

#include "sim/ptx/parser.h"

// Undoes the escapes of a quoted path: \\, \" and the octal ones that stand for bytes beyond ASCII.
static const char *unquote(Parser *parser, const PtxToken *string) {
    char *result = arena_string(parser->module->arena, string->start + 1, string->length - 2), *to = result;
    for (const char *from = result; *from;) {
        char c = *from++;
        if (c == '\\' && strspn(from, "01234567") >= 3) {
            c = (char)((from[0] - '0') << 6 | (from[1] - '0') << 3 | (from[2] - '0'));
            from += 3;
        } else if (c == '\\' && *from) {
            c = *from++;
        }
        *to++ = c;
    }
    *to = '\0';
    return result;
}

// file = ".file" integer [string] string {"," integer}
void parse_file(Parser *parser) {
    PtxFile file = {.number = parser->file_base + lexer_expect_integer(parser)};
    if (parser->token.kind != TOKEN_STRING) parser_expected(parser, "a quoted path");
    for (; parser->token.kind == TOKEN_STRING; lexer_advance(parser))
        file.path = unquote(parser, &parser->token);
    while (lexer_accept(parser, ',')) lexer_expect_integer(parser);
    *ARRAY_PUSH(parser->files, parser->file_count) = file;
}

// place = integer integer integer
static PtxLocation parse_place(Parser *parser) {
    PtxLocation place = {.file = parser->file_base + lexer_expect_integer(parser)};
    place.line = lexer_expect_integer(parser);
    place.column = lexer_expect_integer(parser);
    return place;
}

// The key starts with a NUL, so it is no word's symbol.
static const PtxLocation **latest_at(Parser *parser, const PtxLocation *place) {
    uint32_t key[] = {0, place->file, place->line, place->column};
    return &symbol_intern(parser, key, sizeof key)->location;
}

// location = ".loc" place ["," "function_name" name offset "," "inlined_at" place]
// `inlined_at` gives only the caller's place; the latest .loc at that place says where it was inlined in
// turn.
static void parse_location(Parser *parser) {
    PtxLocation place = parse_place(parser);
    while (lexer_accept(parser, ',')) {
        if (lexer_accept_text(parser, "inlined_at")) {
            PtxLocation caller = parse_place(parser);
            place.inlined_at = *latest_at(parser, &caller);
            if (!place.inlined_at) place.inlined_at = PARSER_KEEP(parser, &caller, 1);
        } else if (lexer_accept_text(parser, "function_name")) {
            lexer_advance(parser);
            parse_offset(parser);
        } else {
            parser_expected(parser, "`function_name` or `inlined_at`");
        }
    }
    const PtxLocation **latest = latest_at(parser, &place);
    if (!*latest || (*latest)->inlined_at != place.inlined_at) *latest = PARSER_KEEP(parser, &place, 1);
    parser->location = *latest;
}

// branch-targets = ".branchtargets" name {"," name} ";"
static PtxOperand parse_branch_targets(Parser *parser) {
    parser->target_count = 0;
    do {
        PtxOperand target = {.kind = PTX_LABEL, .count = 1, .name = lexer_expect_word(parser)->name};
        *ARRAY_PUSH(parser->targets, parser->target_count) = target;
    } while (lexer_accept(parser, ','));
    PtxOperand *items = PARSER_KEEP(parser, parser->targets, parser->target_count);
    for (size_t i = 0; i < parser->target_count; i++) symbol_refer_to_label(parser, &items[i]);
    lexer_expect(parser, ';');
    return (PtxOperand){.kind = PTX_LIST, .count = parser->target_count, .items = items};
}

// label = name ":" [branch-targets | (".callprototype" | ".calltargets") ... ";"]
static void parse_label(Parser *parser, Symbol *symbol) {
    PtxOperand meaning = {.kind = PTX_LABEL, .target = parser->instruction_count};
    if (lexer_accept_text(parser, ".branchtargets")) {
        meaning = parse_branch_targets(parser);
    } else if (lexer_at(parser, ".callprototype") || lexer_at(parser, ".calltargets")) {
        meaning = (PtxOperand){.kind = PTX_NAME, .name = symbol->name};
        lexer_skip_past(parser, ';');
    }
    symbol_bind(parser, symbol, meaning);
}

// directive = location | registers | [".extern"] variables | file | ".pragma" ... ";"
static void parse_directive(Parser *parser) {
    if (lexer_accept_text(parser, ".loc")) {
        parse_location(parser);
    } else if (lexer_at(parser, ".reg")) {
        parse_registers(parser);
    } else if (lexer_at(parser, ".pragma")) {
        lexer_skip_past(parser, ';');
    } else if (lexer_accept_text(parser, ".file")) {
        parse_file(parser);
    } else {
        bool external = lexer_accept_text(parser, ".extern");
        if (!parser_at_variable(parser)) parser_expected(parser, "a declaration or an instruction");
        parse_variables(parser, external);
    }
}

static void parse_block(Parser *parser);

// statement = block | directive | label | instruction | ";"
static void parse_statement(Parser *parser) {
    if (parser->token.kind == '{') {
        parse_block(parser);
    } else if (parser->token.kind == TOKEN_DIRECTIVE) {
        parse_directive(parser);
    } else if (!lexer_accept(parser, ';')) {
        uint32_t line = parser->token.line;
        const PtxOperand *guard = lexer_accept(parser, '@') ? parse_guard(parser) : NULL;
        if (parser->token.kind != TOKEN_WORD) parser_expected(parser, "an instruction");
        Symbol *word = lexer_expect_word(parser);
        if (!guard && lexer_accept(parser, ':'))
            parse_label(parser, word);
        else
            parse_instruction(parser, guard, word, line);
    }
}

// block = "{" {statement} "}"
static void parse_block(Parser *parser) {
    lexer_expect(parser, '{');
    scope_open(parser);
    while (!lexer_accept(parser, '}')) parse_statement(parser);
    scope_close(parser);
}

// parameters = ["(" [parameter {"," parameter}] ")"]
static size_t parse_parameters(Parser *parser) {
    size_t first = parser->local_count;
    if (!lexer_accept(parser, '(') || lexer_accept(parser, ')')) return 0;
    do parse_parameter(parser);
    while (lexer_accept(parser, ','));
    lexer_expect(parser, ')');
    return parser->local_count - first;
}

// extents = integer ["," integer ["," integer]]
static void parse_extents(Parser *parser, uint32_t extents[3]) {
    extents[0] = lexer_expect_integer(parser);
    for (int i = 1; i < 3; i++) extents[i] = lexer_accept(parser, ',') ? lexer_expect_integer(parser) : 1;
}

// tuning = (".maxntid" | ".reqntid" | ".reqnctapercluster") extents | ".pragma" ... ";" | directive [integer]
static void parse_tuning(Parser *parser, PtxFunction *function) {
    if (lexer_accept_text(parser, ".maxntid"))
        parse_extents(parser, function->max_threads);
    else if (lexer_accept_text(parser, ".reqntid"))
        parse_extents(parser, function->required_threads);
    else if (lexer_accept_text(parser, ".reqnctapercluster"))
        parse_extents(parser, function->cluster);
    else if (lexer_accept_text(parser, ".minnctapersm"))
        function->min_blocks = lexer_expect_integer(parser);
    else if (lexer_accept_text(parser, ".maxnreg"))
        function->max_registers = lexer_expect_integer(parser);
    else if (lexer_at(parser, ".pragma"))
        lexer_skip_past(parser, ';');
    else if (lexer_accept(parser, TOKEN_DIRECTIVE))
        lexer_accept(parser, TOKEN_NUMBER);
}

// A function may be declared several times, and stays the same function.
static PtxFunction *declare(Parser *parser, Symbol *symbol, Scope *module_scope) {
    const Binding *known = symbol_lookup(parser, symbol);
    if (known && known->scope != module_scope) parser_fail(parser, "`%s` is declared twice", symbol->name);
    if (known && known->meaning.kind == PTX_FUNCTION) return (PtxFunction *)known->meaning.function;
    PtxFunction *function = parser->linkage ? symbol->linked_function : NULL;
    if (!function) {
        function = arena_take(parser->module->arena, sizeof *function);
        *function = (PtxFunction){.name = symbol->name, .index = parser->function_count};
        *ARRAY_PUSH(parser->functions, parser->function_count) = function;
    }
    if (parser->linkage) symbol->linked_function = function;
    Scope *own_scope = parser->scope;
    parser->scope = module_scope;
    symbol_bind(parser, symbol, (PtxOperand){.kind = PTX_FUNCTION, .function = function});
    parser->scope = own_scope;
    return function;
}

// Moves what has been gathered into the function. A declaration after the definition changes nothing, and nor
// does a weak definition, which is a template's copy in another text.
static void finish(Parser *parser, PtxFunction *function, PtxFunction *draft) {
    if (parser->reference_count) {
        parser->token.line = parser->references[0].line;
        parser_fail(parser, "`%s` is not declared", parser->references[0].symbol->name);
    }
    if (function->defined && draft->defined && parser->linkage != LINKAGE_WEAK)
        parser_fail(parser, "`%s` is defined twice", function->name);
    if (function->defined) return;
    for (size_t i = 0; i < parser->local_count; i++) ((PtxVariable *)parser->locals[i])->owner = function;
    draft->name = function->name;
    draft->variables = PARSER_KEEP(parser, parser->locals, parser->local_count);
    draft->variable_count = parser->local_count;
    draft->registers = PARSER_KEEP(parser, parser->registers, parser->register_count);
    draft->register_count = parser->register_count;
    draft->instructions = PARSER_KEEP(parser, parser->instructions, parser->instruction_count);
    draft->instruction_count = parser->instruction_count;
    *function = *draft;
}

// function = (".entry" | ".func" parameters) name parameters {tuning} (block | ";")
void parse_function(Parser *parser) {
    PtxFunction *draft = parser->function = arena_take(parser->scratch, sizeof *draft);
    draft->kernel = lexer_at(parser, ".entry");
    lexer_advance(parser);
    parser->local_count = parser->register_count = parser->instruction_count = 0;
    parser->location = NULL;
    Scope *module_scope = parser->scope;
    scope_open(parser);
    if (!draft->kernel) draft->result_count = parse_parameters(parser);
    PtxFunction *function = declare(parser, lexer_expect_word(parser), module_scope);
    draft->index = function->index;
    draft->file_base = parser->file_base;
    draft->parameter_count = parse_parameters(parser);
    while (parser->token.kind == TOKEN_DIRECTIVE) parse_tuning(parser, draft);
    draft->version_line = parser->version_line;
    draft->defined = !lexer_accept(parser, ';');
    if (draft->defined) parse_block(parser);
    scope_close(parser);
    finish(parser, function, draft);
    parser->function = NULL;
}
